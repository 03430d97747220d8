import subprocess
import sys

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special
from support import microarray
from toy_cohorts import cohort

import rsnr_scverse as rs
from rsnr_scverse._models.classifiers import CLASSIFIERS


def shares(new, trained, **options):
    return rs.tl.predict(new, trained, copy=True, **options).obsm["predicted_probabilities"]


@pytest.fixture(scope="module")
def trained():
    return rs.tl.fit_panel(cohort((20, 20)), "label", n_genes=10, copy=True)


def test_panel_holds_true_genes_and_classifies_new_samples(trained):
    assert set(trained.var_names[trained.var["panel"]]) == set(trained.uns["panel"]["genes"])
    assert trained.var["panel"].iloc[:12].sum() >= 9
    new = cohort(seed=1)
    rs.tl.predict(new, trained)
    pd.testing.assert_series_equal(new.obs["predicted"], new.obs["label"], check_names=False)
    assert np.array_equal(new.obs["predicted_confidence"], new.obsm["predicted_probabilities"].max(axis=1))


def test_a_panel_predicts_what_cross_validation_measured():
    adata, test = cohort((15, 15, 15), effect=1, missing=0.03), np.arange(45) % 3 == 1
    options = {"methods": "consensus", "classifiers": "logistic", "n_genes": 20}
    rs.tl.classify(adata, "label", cv=[(~test, test)], **options)
    odds = rs.get.cv_predictions(adata, per="class")["score"].to_numpy().reshape(-1, 3)
    panel = rs.tl.fit_panel(adata[~test], "label", classifier="logistic", cv=None, copy=True)
    np.testing.assert_allclose(shares(adata[test], panel), special.expit(odds), atol=1e-6)


def test_gene_order_storage_and_other_samples_do_not_matter(trained):
    new = cohort(seed=1, missing=0.02)
    expected = shares(new, trained)
    assert np.array_equal(shares(new[:, ::-1], trained), expected)
    assert np.array_equal(shares(ad.AnnData(sparse.csr_matrix(new.X), var=new.var), trained), expected)
    np.testing.assert_allclose(np.vstack([shares(new[row], trained) for row in range(24)]), expected)


@pytest.mark.filterwarnings("ignore:.*zarr:UserWarning", "ignore:Consolidated metadata")
def test_every_classifier_predicts_the_same_in_a_new_process(tmp_path):
    adata, new = cohort((9, 9, 9)), cohort((3, 3, 3), seed=1)
    for name, preprocess in zip(CLASSIFIERS, ["robust", "standard", None] * 3, strict=False):
        rs.tl.fit_panel(adata, "label", classifier=name, preprocess=preprocess, key_added=name)
    # The samples are not needed.
    ad.AnnData(uns=adata.uns).write_h5ad(tmp_path / "panel.h5ad")
    ad.AnnData(uns={"ensemble": adata.uns["ensemble"]}).write_zarr(tmp_path / "panel.zarr")
    new.write_h5ad(tmp_path / "new.h5ad")
    script = """
import anndata as ad, rsnr_scverse as rs
new = ad.read_h5ad("new.h5ad")
for kind, trained in (("h5ad", ad.read_h5ad("panel.h5ad")), ("zarr", ad.read_zarr("panel.zarr"))):
    for key in trained.uns:
        rs.tl.predict(new, trained, key=key, key_added=f"{kind}_{key}")
new.write_h5ad("done.h5ad")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    done = ad.read_h5ad(tmp_path / "done.h5ad")
    for kind, names in (("h5ad", CLASSIFIERS), ("zarr", ["ensemble"])):
        for name in names:
            np.testing.assert_allclose(done.obsm[f"{kind}_{name}_probabilities"], shares(new, adata, key=name), 1e-12)


def test_the_stored_format_keeps_its_meaning():
    """Users keep panels, so this literal one must go on predicting these shares."""
    tree = {"gene": np.int32([1, -1, -1]), "threshold": np.array([0.25, 0, 0]), "link": np.int32([1, 0, 1])}
    model = {
        "cleaning": {
            "fences": np.array([[-10.0, -10], [10, 10]]),
            "limits": np.array([[-3.0, -3], [3, 3]]),
            "fill": np.ones(2),
            "centre": np.ones(2),
            "spread": np.array([2.0, 2]),
        },
        "standardise": True,
        "class_numbers": np.array([1, 0]),
        "fitted": {
            "forest": {"n_classes": 2, "roots": np.int32([0]), **tree},
            "logistic": {"weights": np.array([[-0.5, 0], [0.5, 0]]), "intercepts": np.zeros(2)},
        },
    }
    panel = {
        "params": {"schema": 1, "tool": "fit_panel", "groupby": "label", "classifier": "ensemble"},
        "genes": np.array(["a", "b"]),
        "classes": np.array(["x", "y"]),
        "model": model,
        "profile": {
            "log_sizes": np.ones((2, 2)),
            "typical_log_size": np.ones(2),
            "negative": np.zeros(2),
            "whole": 0.0,
            "usual": np.zeros((2, 2)),
        },
    }
    new = ad.AnnData(np.array([[2.0, 8], [-3.5, 11]]), var=pd.DataFrame(index=["b", "a"]))
    expected = [(1 + special.expit(1)) / 2, 0.25]
    np.testing.assert_allclose(shares(new, ad.AnnData(uns={"panel": panel}))[:, 0], expected, atol=1e-5)


def test_leukemias_original_test_samples():
    adata = microarray("leukemia")
    known, new = (adata[adata.obs["split"] == part].copy() for part in ("train", "test"))
    rs.tl.fit_panel(known, "label")
    rs.tl.predict(new, known)
    assert (new.obs["predicted"] != new.obs["label"]).sum() <= 4


@pytest.mark.parametrize("name", ["colon", "srbct"])
def test_logged_and_linear_values_get_the_same_probabilities(name):
    linear = microarray(name)
    logged = ad.AnnData(np.log2(linear.X.astype(float)), linear.obs, linear.var)
    for own, other in ((linear, logged), (logged, linear)):
        panel = rs.tl.fit_panel(own[::2], "label", classifier="lda", cv=None, copy=True)
        assert np.array_equal(shares(other[1::2], panel), shares(own[1::2], panel))


@pytest.mark.parametrize("seed", range(5))
def test_outliers_and_cohorts_of_one_class_are_not_another_scale(seed):
    known, new = cohort((30, 6), seed=seed), cohort((20, 20), seed=seed + 5)
    known.X, new.X = np.exp(known.X), np.exp(new.X)
    rs.tl.fit_panel(known, "label", n_genes=10)
    dirty = rs.datasets.contaminate(new)
    # A sample that is wild in 30% of the panel or more may be named in a warning.
    dirty = dirty[dirty.layers["outlier"][:, known.var["panel"]].sum(axis=1) < 3]
    for part in (new[:20], new[20:], dirty):
        obs = rs.tl.predict(part, known, copy=True).obs.astype(str)
        assert (obs["predicted"] == obs["label"]).mean() > 0.8


def test_a_few_samples_that_differ_gene_by_gene_are_named():
    known, new, levels = cohort((20, 20), 300), cohort((12, 12), 300, seed=1), np.linspace(0, 20, 300)
    known.X, new.X = known.X + levels, new.X + levels
    new.X[3] = new.X[3, ::-1]
    trained = rs.tl.fit_panel(known, "label", copy=True)
    with pytest.warns(UserWarning, match="1 of 24 samples .* 's3'"):
        rs.tl.predict(new, trained)


def test_raw_counts_are_refused_in_training_and_aligned_in_prediction():
    rng = np.random.default_rng(0)
    counts = cohort((20, 20), 300)
    counts.X = rng.poisson(np.exp(counts.X / 2 + 1) * rng.uniform(1, 3, (40, 1)))
    logged = ad.AnnData(np.log1p(counts.X / counts.X.mean(axis=1, keepdims=True) * 6), counts.obs, counts.var)
    rs.tl.fit_panel(logged, "label")
    with pytest.raises(ValueError, match="raw counts"):
        rs.tl.fit_panel(counts, "label")
    assert np.array_equal(shares(counts, logged), shares(logged, logged))


def test_absent_genes_are_named(trained):
    gene = trained.uns["panel"]["genes"][4]
    with pytest.warns(UserWarning, match=f"1 of the panel's 10 genes .* '{gene}'"):
        rs.tl.predict(cohort()[:, trained.var_names != gene].copy(), trained)


def test_a_sample_without_values_gets_no_prediction(trained):
    new = cohort(seed=1)
    new.X[2] = np.nan
    with pytest.warns(UserWarning, match="missing in the samples 's2'"):
        rs.tl.predict(new, trained)
    assert new.obs_names[new.obs["predicted"].isna()].tolist() == ["s2"]


def test_raw_genes_are_matched_to_var_by_name():
    adata = cohort()
    adata.raw = adata.copy()
    adata = adata[:, :5:-1].copy()
    rs.tl.fit_panel(adata, "label", n_genes="auto", split_by="batch", use_raw=True)
    genes = set(adata.uns["panel"]["genes"])
    assert genes - set(adata.var_names)
    assert set(adata.var_names[adata.var["panel"]]) == genes & set(adata.var_names)
    rs.tl.predict(adata, adata, use_raw=True)
    assert adata.obs["predicted"].tolist() == adata.obs["label"].tolist()


def test_renamed_classes_are_noticed(trained):
    renamed = trained.copy()
    renamed.obs["label"] = renamed.obs["label"].cat.rename_categories(["healthy", "ill"])
    with pytest.warns(UserWarning, match="when rs.tl.fit_panel ran, but the labels .* have changed"):
        rs.tl.predict(cohort(), renamed)


@pytest.mark.parametrize("dtype", [int, bool, "Int64", "category"])
def test_predictions_compare_with_labels_that_are_not_text(dtype, tmp_path):
    adata = cohort()
    adata.obs["label"] = adata.obs["label"].cat.codes.astype(dtype)
    rs.tl.fit_panel(adata, "label", classifier="lda", copy=True).write_h5ad(tmp_path / "panel.h5ad")
    rs.tl.predict(adata, ad.read_h5ad(tmp_path / "panel.h5ad"))
    assert (adata.obs["predicted"] == adata.obs["label"]).all()
    adata.write_h5ad(tmp_path / "done.h5ad")


def test_misuse_is_named(trained):
    with pytest.raises(KeyError, match="new samples first"):
        rs.tl.predict(trained, cohort())
    with pytest.raises(ValueError, match="not from a panel"):
        rs.tl.predict(cohort(), trained, key_added="label")
    with pytest.raises(ValueError, match="no samples"):
        rs.tl.predict(cohort()[:0], trained)
    own = cohort()
    own.var["panel"] = "mine"
    with pytest.raises(ValueError, match="not from a panel"):
        rs.tl.fit_panel(own, "label")
    with pytest.raises(TypeError, match="without pickle"):
        rs.tl.fit_panel(cohort(), "label", classifier=rs.RobustSelector())
    with pytest.raises(TypeError, match="one n_genes"):
        rs.tl.fit_panel(cohort(), "label", n_genes=[5, 10])
