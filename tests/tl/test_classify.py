import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import KFold, LeaveOneGroupOut, LeaveOneOut, cross_val_predict, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from toy_cohorts import cohort, study

import rsnr_scverse as rs
from rsnr_scverse._models import reading, trials

QUICK = {
    "methods": ["consensus", "pos"],
    "classifiers": ["svm", "rf", "knn"],
    "n_genes": [3, 6],
    "n_splits": 4,
}


def classified(adata, **options):
    return rs.tl.classify(adata, "label", copy=True, **{**QUICK, **options})


def scores(adata, **options):
    return rs.get.cv_predictions(classified(adata, **options), per="class")


def test_errors_and_areas_are_those_of_a_scikit_learn_pipeline():
    adata = cohort((20, 20), effect=0.8)
    # With classes of equal size, the F-test orders genes as Welch's test does.
    cv = [(np.flatnonzero(np.arange(40) % 4 != fold), np.arange(fold, 40, 4)) for fold in range(4)]
    done = classified(adata, methods="t_test", classifiers="svm", n_genes=5, cv=cv, preprocess=None)
    peer = make_pipeline(SelectKBest(k=5), StandardScaler(), SVC(kernel="linear"))
    expected = cross_validate(peer, adata.X, adata.obs["label"].cat.codes, cv=cv, scoring=["accuracy", "roc_auc"])
    results = rs.get.cv_results(done)
    np.testing.assert_allclose(1 - results["error"], expected["test_accuracy"])
    np.testing.assert_allclose(results["roc_auc"], expected["test_roc_auc"])


@pytest.mark.parametrize("sizes", [(12, 9), (8, 7, 6)])
def test_the_scikit_learn_steps_predict_the_same(sizes):
    adata = cohort(sizes, effect=0.7, missing=0.05)
    options = {"methods": "rsnr_mad", "classifiers": {"bayes": GaussianNB()}, "n_genes": 6}
    done = classified(adata, cv=LeaveOneOut(), **options)
    peer = make_pipeline(rs.RobustSelector("rsnr_mad", 6), rs.RobustPreprocessor(), GaussianNB())
    expected = cross_val_predict(peer, adata.X, adata.obs["label"].astype(str), cv=LeaveOneOut())
    assert rs.get.cv_predictions(done)["predicted"].tolist() == expected.tolist()


@pytest.mark.parametrize("n_genes", [5, "auto"])
@pytest.mark.parametrize("preprocess", ["robust", "standard", None])
def test_nothing_is_learned_from_test_samples(preprocess, n_genes):
    adata = cohort((15, 15), missing=0.05)
    test = np.array([0, 1, 2, 27, 28, 29])
    options = {"cv": [(np.arange(3, 27), test)], "preprocess": preprocess, "n_genes": n_genes}
    changed = adata.copy()
    changed.X[test[1:]] *= -50
    changed.obs["label"] = adata.obs["label"].array[np.r_[29, 28, 27, 3:27, 2, 1, 0]]
    before, after = (scores(data, **options).query("sample == 's0'") for data in (adata, changed))
    assert np.array_equal(before["score"], after["score"])


def test_the_shared_reference_carries_no_label_into_a_later_split():
    adata, rows = study((15, 15), effect=0.5), np.arange(30)
    # The samples that the second split tests helped to make the reference, as the first split trains on them.
    cv = [(rows % 3 != fold, rows % 3 == fold) for fold in (0, 1)]
    changed = adata.copy()
    changed.obs["label"] = adata.obs["label"].array[np.where(cv[1][1], 29 - rows, rows)]
    before, after = (scores(data, cv=cv).query("split == 1")["score"] for data in (adata, changed))
    assert len(before)
    assert np.array_equal(before, after)


@pytest.mark.parametrize("n_genes", [10, "auto"])
def test_noise_stays_at_chance(n_genes):
    options = {"methods": "robust_sam", "classifiers": "lda", "n_genes": n_genes, "n_splits": 3}
    runs = [classified(cohort((20, 20), 300, effect=0, seed=seed), **options) for seed in range(25)]
    accuracies = pd.concat(map(rs.get.cv_summary, runs))["balanced_accuracy"]
    assert abs(accuracies.mean() - 0.5) < 3 * accuracies.sem()


def test_duplicated_patients_leak_unless_split_by_keeps_them_together():
    options = {"methods": "robust_sam", "classifiers": "lda", "n_genes": "auto", "n_splits": 2}
    apart, together = [], []
    for seed in range(20):
        adata = cohort((15, 15), 300, effect=0, seed=seed)
        twice = ad.concat([adata, adata], index_unique="-")
        twice.obs["patient"] = np.tile(adata.obs_names, 2)
        apart.append(rs.get.cv_summary(classified(twice, independent=True, **options)))
        together.append(rs.get.cv_summary(classified(twice, split_by="patient", **options)))
    accuracies = pd.concat(together)["balanced_accuracy"]
    assert abs(accuracies.mean() - 0.5) < 3 * accuracies.sem()
    leaky = pd.concat(apart)["balanced_accuracy"]
    assert leaky.mean() - 0.5 > 6 * leaky.sem()


@pytest.mark.parametrize(("n_informative", "effect", "fewest", "most"), [(4, 5, 5, 5), (150, 0.45, 20, 50)])
def test_auto_takes_as_many_genes_as_help(n_informative, effect, fewest, most):
    adata = cohort((40, 40), 150, n_informative=n_informative, effect=effect)
    done = classified(adata, methods="t_test", classifiers="nb", n_genes="auto")
    assert rs.get.cv_results(done)["n_genes_chosen"].between(fewest, most).all()


@pytest.mark.parametrize("sizes", [(10, 10), (8, 8, 8)])
def test_reordering_the_classes_changes_no_prediction(sizes):
    adata = cohort(sizes, effect=0.7)
    swapped = adata.copy()
    swapped.obs["label"] = adata.obs["label"].cat.reorder_categories(adata.obs["label"].cat.categories[::-1])
    one, other = (rs.get.cv_predictions(classified(data), per="split") for data in (adata, swapped))
    pd.testing.assert_frame_equal(one.astype(str), other.astype(str))


def test_threads_batches_and_storage_change_nothing(monkeypatch):
    adata = cohort((12, 10, 9), missing=0.02)
    adata.X[adata.X < 0] = 0
    expected = scores(adata, n_jobs=1)
    for storage in (sparse.csr_matrix, sparse.csc_array, np.asfortranarray):
        pd.testing.assert_frame_equal(scores(ad.AnnData(storage(adata.X), adata.obs, adata.var)), expected)
    for module, limit in (
        (reading, "MOST_VALUES_AT_ONCE"),
        (trials, "WORK_IN_A_BATCH"),
        (trials, "LARGE_TRIAL"),
    ):
        monkeypatch.setattr(module, limit, 1)
        pd.testing.assert_frame_equal(scores(adata, n_jobs=2), expected, check_exact=True)


def test_a_row_does_not_depend_on_what_else_is_asked_for():
    alone = scores(cohort(), methods="pos", classifiers="rf", n_genes=3)
    among = scores(cohort()).query("method == 'pos' and classifier == 'rf' and n_genes == 3")
    assert np.array_equal(alone["score"], among["score"])


def test_unseeded_estimators_and_splitters_follow_rng_and_stay_untouched():
    trees, cv = ExtraTreesClassifier(5), KFold(3, shuffle=True)
    options = {"methods": "pos", "classifiers": {"trees": trees, "ridge": RidgeClassifier()}, "cv": cv}
    first, again, other = (scores(cohort(), rng=rng, **options) for rng in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert (trees.random_state, cv.random_state, hasattr(trees, "classes_")) == (None, None, False)


def test_estimators_see_classes_in_category_order_and_positive_picks_the_rate():
    adata = cohort()[::-1].copy()
    second = {"second": DummyClassifier(strategy="constant", constant=1)}
    for positive, tpr in ((None, 1), ("NEG", 0)):
        assert (rs.get.cv_results(classified(adata, classifiers=second, positive=positive))["tpr"] == tpr).all()


def test_leave_one_batch_out_tests_whole_batches():
    adata = cohort()
    done = classified(adata, cv=LeaveOneGroupOut(), split_by="batch")
    predictions = rs.get.cv_predictions(done, per="split")
    batches = adata.obs["batch"].loc[predictions["sample"]].groupby(predictions["split"].to_numpy())
    assert batches.nunique().tolist() == [1, 1, 1]


def test_groups_layer_mask_and_missing_labels_select_the_data():
    adata = cohort((10, 10, 10))
    adata.obs.loc["s0", "label"] = np.nan
    adata.var["kept"] = np.arange(adata.n_vars) % 2 == 0
    expected = scores(adata[1:20, ::2].copy(), align=None)  # Alignment would compare with the masked genes too.
    adata.layers["logged"], adata.X = adata.X, np.zeros_like(adata.X)
    with pytest.warns(UserWarning, match="label"):
        found = scores(adata, groups=["NEG", "BCR/ABL"], layer="logged", mask_var="kept", align=None)
    pd.testing.assert_frame_equal(found, expected)


def test_an_interrupted_call_keeps_the_earlier_result():
    class Interrupted(DummyClassifier):
        def fit(self, X, y):
            raise KeyboardInterrupt

    adata = classified(cohort())
    earlier = adata.uns["classify"]
    with pytest.raises(KeyboardInterrupt):
        rs.tl.classify(adata, "label", classifiers={"stop": Interrupted()}, n_splits=5)
    assert adata.uns["classify"] is earlier


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"methods": "best"}, ValueError, "'best'.*rsnr_mad"),
        ({"classifiers": ["svn"]}, ValueError, "'svn'.*svm_rbf"),
        ({"classifiers": []}, ValueError, "empty"),
        ({"classifiers": [SVC()]}, TypeError, "need names"),
        ({"classifiers": {"a": SVC}}, TypeError, "instance"),
        ({"classifiers": {"a": LinearRegression()}}, TypeError, "classifier"),
        ({"n_genes": 61}, ValueError, "only 60 exist"),
        ({"n_genes": [0]}, ValueError, "at least 1"),
        ({"n_genes": 2.5}, TypeError, "whole number"),
        ({"n_genes": "all"}, ValueError, "'auto'"),
        ({"n_splits": 10**9}, ValueError, "between 1 and 100,000"),
        ({"test_size": 30}, ValueError, "share"),
        ({"positive": "sick"}, ValueError, "'sick'.*NEG"),
        ({"preprocess": "none"}, ValueError, "robust"),
        ({"key_added": "a/b"}, ValueError, "slashes"),
        ({"split_by": "donor"}, KeyError, "batch"),
        ({"split_by": "label"}, ValueError, "both trained on and tested"),
        ({"split_by": "batch", "cv": KFold(4)}, ValueError, "on both sides"),
        ({"cv": LeaveOneGroupOut()}, ValueError, "split_by"),
        ({"cv": KFold(2)}, ValueError, "fewer than 2 samples of 'NEG'"),
        ({"cv": [(range(24), [0])]}, ValueError, "tests samples that it trains on"),
        ({"cv": [(range(20), [99])]}, ValueError, "below 24"),
        ({"cv": "loo"}, TypeError, "LeaveOneOut"),
    ],
)
def test_bad_input_is_named_and_leaves_no_trace(options, error, message):
    adata = cohort()
    with pytest.raises(error, match=message):
        rs.tl.classify(adata, "label", **{**QUICK, **options})
    assert not adata.uns


def test_three_samples_a_class_are_the_fewest():
    assert rs.get.cv_summary(classified(cohort((3, 3), effect=9)))["error"].median() == 0
    with pytest.raises(ValueError, match="'BCR/ABL' has 2 samples, too few to cross-validate"):
        classified(cohort((9, 2)))
    with pytest.raises(ValueError, match="too few for that"):
        rs.tl.fit_panel(cohort((2, 2)), "label", n_genes="auto")


def test_a_split_by_that_joins_nothing_is_named():
    adata = rs.datasets.all_bcrabl()[:, :20].copy()
    adata.obs["patient"] = adata.obs_names
    with pytest.warns(UserWarning, match="keeps none together"):
        rs.tl.classify(adata, "label", methods="t_test", classifiers="lda", n_genes=2, n_splits=2, split_by="patient")
