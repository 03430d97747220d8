"""Fold changes, and how the scale is recognised."""

import anndata as ad
import numpy as np
import pytest
import scanpy as sc
from plain_statistics import labelled
from scipy import sparse
from support import microarray, shared_path

import rsnr_scverse as rs
from rsnr_scverse._inputs.expression import read_expression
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


def test_values_changed_after_normalising_are_judged_anew():
    adata = intensities()
    adata.X = adata.X.round()
    rs.pp.normalize_counts(adata)
    adata.X /= np.log(2)
    assert scale_and_first_change(adata) == ("log1p", pytest.approx(2, abs=0.04))
    adata.X += np.random.default_rng(0).uniform(0, 0.1, adata.shape)
    with pytest.warns(UserWarning, match="changed since they were normalised"):
        assert scale_and_first_change(adata)[0] is None


def counts():
    """Draw counts of unequal depth whose first gene is four times as high in the second class."""
    rng = np.random.default_rng(0)
    means = np.tile(rng.lognormal(3, 2, 2000), (20, 1))
    means[:, 0] = np.repeat([500, 2000], 10)
    return rng.poisson(means * np.tile(np.linspace(1, 3, 10), 2)[:, None]).astype(float)


def per_million(values):
    return values / values.sum(axis=1, keepdims=True) * 1e6


def found(adata, **options):
    scale = read_expression(adata, **options).value_scale
    return scale.name, scale.log_base


@pytest.mark.parametrize(("name", "base"), [("log2", 2), ("ln", np.e), ("log10", 10)])
@pytest.mark.parametrize("kind", ["some genes", "estimated", "rounded", "pseudocount", "stated"])
def test_the_values_settle_the_base(kind, name, base):
    linear = per_million(counts()) + 1
    if kind == "estimated":
        linear = per_million(counts() * np.random.default_rng(1).uniform(0.9, 1.1, (20, 2000))) + 1
    if kind == "pseudocount":
        linear = per_million(counts() + 0.5)
    logs = (np.log(linear) / np.log(base)).astype(np.float32)
    logs = {"some genes": logs[:, :500], "rounded": logs.round(2)}.get(kind, logs)
    adata, options = labelled(logs, (10, 10)), {"scale": name} if kind == "stated" else {}
    assert found(adata, **options) == (name if kind in ("pseudocount", "stated") else "log1p", base)
    assert scale_and_first_change(adata, **options)[1] == pytest.approx(2, abs=0.08)


def test_layers_and_raw_are_judged_by_their_own_values():
    adata = labelled(per_million(counts()), (10, 10))
    adata.layers["log2"] = np.log2(adata.X + 1)
    adata.layers["array"] = np.log2(np.tile(intensities().X, 10))
    adata.raw = ad.AnnData(np.log10(adata.X + 1), var=adata.var)
    sc.pp.log1p(adata)
    for options in ({"layer": "log2"}, {"layer": "log2", "scale": "log1p"}, {"layer": "array"}, {"use_raw": True}):
        assert scale_and_first_change(adata, **options)[1] == pytest.approx(2, abs=0.08)


def test_a_wrong_note_of_log2_on_logcounts_is_not_believed():
    adata = labelled(np.log1p(per_million(counts())), (10, 10))
    record_scale(adata, "log2")
    assert found(adata) == ("log1p", np.e)
    adata.X *= np.random.default_rng(0).uniform(0.8, 1, adata.shape)
    assert found(adata)[0] is None


@pytest.mark.parametrize("base", [np.e, 10])
@pytest.mark.parametrize("level", [1, 2**16], ids=["array", "mass spectrometry"])
def test_intensities_on_another_base_get_no_guess(base, level):
    logs = np.log(intensities().X * level)
    assert found(labelled(logs / np.log(2), (10, 10))) == ("log2", 2)
    with pytest.warns(UserWarning, match="scale='log2', 'ln', 'log10'"):
        assert np.isnan(scale_and_first_change(labelled(logs / np.log(base), (10, 10)))[1])


@pytest.mark.parametrize("options", [{}, {"max_value": 2}, {"zero_center": False}])
def test_scaled_values_lead_to_raw(options):
    adata = labelled(per_million(counts()), (10, 10))
    sc.pp.log1p(adata)
    adata.raw = adata.copy()
    sc.pp.scale(adata, **options)
    with pytest.warns(UserWarning, match="use_raw=True"):
        assert scale_and_first_change(adata)[0] is None
    assert scale_and_first_change(adata, use_raw=True) == ("log1p", pytest.approx(2, abs=0.08))


@pytest.mark.parametrize("name", ["counts/airway", "counts/yeast_snf2", "singlecell/kang_muscat"])
def test_real_counts_on_every_base(name):
    values = sparse.csr_array(ad.read_h5ad(shared_path(f"{name}.h5ad")).X).toarray()
    assert found(ad.AnnData(per_million(values)))[0] == "linear"
    for base in (2, np.e, 10):
        assert found(ad.AnnData(np.log1p(per_million(values))[:, ::3] / np.log(base))) == ("log1p", base)


@pytest.mark.parametrize(
    ("name", "scales"),
    [
        ("breast_er", {"EXPO": "log2", "VDX": "log2", "NKI": None}),
        ("prostate_array_rnaseq", {"Yu": "log2", "TCGA_RNAseq": "log2", "Lapointe": None, "Tomlins": None}),
    ],
)
def test_real_cohorts_are_log2_or_in_doubt(name, scales):
    adata = ad.read_h5ad(shared_path(f"cohorts/{name}.h5ad"))
    assert {each: found(adata, rows=np.flatnonzero(adata.obs["cohort"] == each))[0] for each in scales} == scales


@pytest.mark.parametrize(
    ("path", "assay", "scale"),
    [("pbmc_sce.rds", "logcounts", "log1p"), ("hbr_uhr_voom_elist.rds", None, "log2")],
)
def test_r_files_are_settled_without_a_note(path, assay, scale):
    adata = rs.io.read(shared_path(f"files/r/{path}"), assay=assay)
    adata.uns.clear()
    assert found(adata) == (scale, 2)
