import anndata as ad
import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from toy_cohorts import CLASSES, cohort

import rsnr_scverse as rs
from rsnr_scverse._models.metrics import area_interval


@pytest.fixture(scope="module")
def trained():
    return rs.tl.fit_panel(cohort((30, 30, 30), effect=1.5), "label", n_genes=12, classifier="logistic", copy=True)


@pytest.fixture
def new(trained):
    return rs.tl.predict(cohort((40, 25, 15), effect=0.8, seed=1), trained, copy=True)


def test_panel_names_the_class_that_each_gene_marks(trained):
    table = rs.get.panel(trained)
    assert table["group"].tolist() == [CLASSES[int(name[1:]) % 3] for name in table["names"]]
    assert set(table["direction"]) == {"up"}
    assert (table["weight"] > 0).all()
    assert table["frequency"].between(0.5, 1).all()
    assert table.attrs["error"] == rs.get.cv_summary(trained, key="panel")["error"].item()


def test_a_shared_panel_reads_alike_and_names_no_sample(trained, tmp_path):
    named = trained.copy()
    named.obs_names = "patient_" + named.obs_names
    rs.tl.fit_panel(named, "label", n_genes=12, classifier="logistic")
    ad.AnnData(uns=named.uns).write_h5ad(tmp_path / "panel.h5ad")
    assert b"patient_" not in (tmp_path / "panel.h5ad").read_bytes()
    assert rs.get.panel(ad.read_h5ad(tmp_path / "panel.h5ad")).equals(rs.get.panel(trained))


def test_the_stored_error_of_noise_is_that_of_guessing():
    noise = rs.tl.fit_panel(cohort((30, 30), 150, effect=0), "label", classifier="logistic", copy=True)
    assert rs.get.panel(noise).attrs["error"] > 0.35


def test_too_few_samples_leave_the_error_unknown():
    with pytest.warns(UserWarning, match="error is unknown"):
        table = rs.get.panel(rs.tl.fit_panel(cohort((2, 8)), "label", copy=True))
    assert np.isnan(table.attrs["error"])
    assert table["frequency"].isna().all()


def test_validation_agrees_with_scipy_and_scikit_learn(new):
    table = rs.get.validation(new, "label", confidence=0.9)
    for code, row in table.iterrows():
        own, called = (new.obs[column] == row["group"] for column in ("label", "predicted"))
        for name, hits in (("sensitivity", called[own]), ("specificity", ~called[~own])):
            ends = stats.binomtest(hits.sum(), len(hits)).proportion_ci(0.9, "wilson")
            assert row[[name, f"{name}_low", f"{name}_high"]].tolist() == pytest.approx([hits.mean(), *ends])
        assert row["roc_auc"] == pytest.approx(roc_auc_score(own, new.obsm["predicted_probabilities"][:, code]))
    assert table.attrs["balanced_error"] == pytest.approx(
        1 - balanced_accuracy_score(new.obs["label"], new.obs["predicted"])
    )


@pytest.mark.parametrize("distance", [0.5, 2.5])
def test_the_interval_of_the_roc_area_covers_the_truth(distance):
    rng, truth = np.random.default_rng(0), stats.norm.cdf(distance / np.sqrt(2))
    areas = (rng.normal(distance, 1, (400, 15, 1)) > rng.normal(size=(400, 1, 25))).mean(axis=(1, 2))
    low, high = np.transpose([area_interval(area, 15, 25, 0.95) for area in areas])
    assert 0.93 < np.mean((low <= truth) & (truth <= high)) < 1


def test_unknown_and_missing_labels_are_left_out(new):
    new.obs["truth"] = ["T-ALL", None, *new.obs["label"][2:]]
    with pytest.warns(UserWarning, match="Left out 2 of 80 .* 'T-ALL'"):
        assert rs.get.validation(new, "truth")["n"].tolist() == [38, 25, 15]
    with pytest.raises(ValueError, match="same names"):
        rs.get.validation(new, "batch")


def test_a_cohort_of_one_class_has_no_area(new):
    table = rs.get.validation(new[:40], "label")
    assert table["sensitivity"].notna().tolist() == [True, False, False]
    assert table["roc_auc"].isna().all()
