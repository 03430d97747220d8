"""Fold changes, and how the scale is recognised."""

import numpy as np
import pytest
import scanpy as sc
from plain_statistics import labelled
from support import microarray

import rsnr_scverse as rs
from rsnr_scverse._results.recorded_scale import record_scale


def intensities():
    """Linear values whose first gene is four times as high in the second class, but for one wild value."""
    rng = np.random.default_rng(0)
    values = 2 ** (rng.normal(8, 1.5, 200) + rng.normal(0, 0.02, (20, 200)))
    values[10:, 0] *= 4
    values[0, 0] *= 50
    return labelled(values, (10, 10))


def scale_and_first_change(adata, **options):
    rs.tl.rank_genes_robust(adata, "label", n_perms=0, **options)
    changes = rs.get.ranking(adata).set_index("names")["logfoldchanges"]
    return adata.uns["rank_genes_robust"]["params"]["scale"], changes[adata.var_names[0]]


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize(
    ("transform", "scale"),
    [
        (lambda adata: None, "linear"),
        (lambda adata: setattr(adata, "X", np.log2(adata.X)), "log2"),
        (sc.pp.log1p, "log1p"),
        (lambda adata: sc.pp.log1p(adata, base=10), "log1p"),
    ],
)
def test_the_fold_change_is_the_same_on_every_scale(transform, scale, recorded):
    adata = intensities()
    if recorded:
        record_scale(adata, "linear")
    transform(adata)
    assert scale_and_first_change(adata) == (scale, pytest.approx(2, abs=0.04))


def test_a_few_wild_values_do_not_make_logarithms_linear():
    adata = intensities()
    adata.X = np.log2(adata.X)
    adata.X[3, 5:9] = 900
    assert scale_and_first_change(adata) == ("log2", pytest.approx(2, abs=0.04))


def test_centred_data_has_no_fold_change():
    adata = intensities()
    sc.pp.log1p(adata)
    sc.pp.scale(adata)
    with pytest.warns(UserWarning, match="Fold changes are NaN because the genes are centred"):
        scale, change = scale_and_first_change(adata)
    assert scale is None
    assert np.isnan(change)


def test_small_ratios_are_in_doubt_until_the_scale_is_stated():
    adata = microarray("srbct")
    with pytest.warns(UserWarning, match="linear or logarithms"):
        assert np.isnan(scale_and_first_change(adata)[1])
    assert np.isfinite(scale_and_first_change(adata, scale="linear")[1])


@pytest.mark.parametrize(
    ("name", "scale"), [("colon", "linear"), ("leukemia", "linear"), ("prostate", "linear"), ("p53", "log2")]
)
def test_real_scales_are_recognised(name, scale):
    adata = microarray(name)
    assert scale_and_first_change(adata)[0] == scale
    assert rs.get.ranking(adata)["logfoldchanges"].isna().any() == (scale == "linear" and adata.X.min() < 0)


def test_counts_of_equal_depth_are_linear():
    counts = np.random.default_rng(0).poisson(np.linspace(1, 40, 300), (12, 300))
    assert scale_and_first_change(labelled(counts, (6, 6)))[0] == "linear"


@pytest.mark.parametrize("kind", ["dominant genes", "estimated"])
def test_counts_are_recognised_in_disguise(kind):
    rng = np.random.default_rng(0)
    means = rng.lognormal(3, 2, 2000) * rng.gamma(20, 0.05, (12, 2000))
    if kind == "dominant genes":
        means[:, :2] = means[0].sum() / 2 * rng.lognormal(0, 0.5, (12, 2))
    counts = rng.poisson(means * np.repeat([1, 1.5], 6)[:, None]).astype(float)
    if kind == "estimated":
        counts[:, ::2] *= rng.uniform(0.9, 1, (12, 1000))
    with pytest.raises(ValueError, match="raw counts"):
        rs.tl.rank_genes_robust(labelled(counts, (6, 6)), "label")


def test_values_changed_after_normalising_are_in_doubt():
    adata = intensities()
    adata.X = adata.X.round()
    rs.pp.normalize_counts(adata)
    adata.X /= np.log(2)
    with pytest.warns(UserWarning, match="changed since they were normalised"):
        assert scale_and_first_change(adata)[0] is None
