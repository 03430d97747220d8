"""Panels on samples from elsewhere: other units, other platforms, absent genes and unknown classes."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import special
from support import shared_path
from toy_cohorts import on_another_platform, study, with_values

import rsnr_scverse as rs


def predicted(new, trained, **options):
    return rs.tl.predict(new, trained, copy=True, **options).obs


def error(new, trained, **options):
    obs = predicted(new, trained, **options)
    return np.mean(obs["predicted"].astype(str) != obs["label"].astype(str))


@pytest.fixture(scope="module")
def trained():
    return rs.tl.fit_panel(study((25, 25)), "label", copy=True)


@pytest.fixture(scope="module")
def of_three():
    return rs.tl.fit_panel(study((20, 20, 20)), "label", classifier="logistic", cv=None, copy=True)


@pytest.fixture
def new():
    return study((20, 20), seed=1)


UNITS = {"plus one": lambda values: values + 1, "ln": lambda values: values * np.log(2), "linear": np.exp2}


@pytest.mark.parametrize("change", UNITS)
def test_level_unit_and_base_change_nothing(trained, new, change):
    pd.testing.assert_frame_equal(predicted(with_values(new, UNITS[change](new.X)), trained), predicted(new, trained))


@pytest.mark.parametrize(("scale", "base"), [("ln", np.e), ("log10", 10)])
def test_other_logarithms_can_be_stated(trained, new, scale, base):
    logged = with_values(new, new.X / np.log2(base))
    assert error(logged, trained, scale=scale) == 0
    rs.tl.fit_panel(logged, "label", classifier="lda", cv=None, scale=scale)
    rs.tl.classify(logged, "label", methods="t_test", classifiers="lda", n_splits=2, scale=scale)
    assert logged.uns["panel"]["params"]["scale"] == logged.uns["classify"]["params"]["scale"] == scale


def test_each_sample_is_classified_on_its_own(trained, new):
    singly = pd.concat(predicted(new[row], trained) for row in range(0, 40, 5))
    pd.testing.assert_frame_equal(singly.astype({"label": str}), predicted(new, trained)[::5].astype({"label": str}))


@pytest.mark.parametrize("n_genes", [60, 400])
def test_classify_aligns_as_predict_does(n_genes):
    adata, test = study((20, 20), n_genes, effect=0.7), np.arange(40) % 4 == 0
    adata.X[test] *= np.random.default_rng(0).uniform(0.5, 2, (10, 1))
    rs.tl.classify(adata, "label", methods="consensus", classifiers="logistic", n_genes=20, cv=[(~test, test)])
    panel = rs.tl.fit_panel(adata[~test], "label", classifier="logistic", cv=None, copy=True)
    shares = rs.tl.predict(adata[test], panel, copy=True).obsm["predicted_probabilities"]
    np.testing.assert_allclose(shares.ravel(), special.expit(rs.get.cv_predictions(adata, per="class")["score"]), 1e-5)


@pytest.mark.parametrize("change", [lambda values: values, lambda values: values + 4, lambda values: values * 0.3])
def test_the_panels_genes_alone_are_enough(trained, new, change):
    only = new[:, trained.var["panel"]]
    assert error(with_values(only, change(only.X)), trained) == 0


def test_a_level_that_cannot_be_told_from_the_class_is_refused():
    known, new = (study((30, 30), 20, effect=0, seed=seed) for seed in (0, 1))
    for adata in (known, new):
        adata.X[30:] += 0.6
    rs.tl.fit_panel(known, "label", classifier="logistic", cv=None)
    assert error(new, known) == 0
    with pytest.raises(ValueError, match="level cannot be told"):
        predicted(with_values(new, new.X + 0.6), known)


@pytest.mark.parametrize("align", ["sample", "cohort"])
def test_ct_values_are_refused_until_they_are_negated(trained, new, align):
    only = new[:, trained.var["panel"]]
    with pytest.raises(ValueError, match="Ct values"):
        predicted(with_values(only, 35 - only.X), trained, align=align)
    assert error(with_values(only, only.X - 35), trained, align=align) == 0


def test_scaled_genes_are_refused_with_their_cause(trained, new):
    scaled = with_values(new, (new.X - new.X.mean(axis=0)) / new.X.std(axis=0))
    with pytest.raises(ValueError, match=r"sc\.pp\.scale"):
        rs.tl.predict(scaled, trained)
    assert "predicted" not in scaled.obs
    assert error(scaled, trained, align="cohort") == 0


def test_another_platform_is_refused_and_the_remedies_work(trained, new):
    foreign = on_another_platform(new)
    for part in (foreign, foreign[0]):
        with pytest.raises(ValueError, match="align='cohort'"):
            predicted(part, trained)
    assert error(foreign, trained, align="cohort") == 0
    assert predicted(foreign, trained, check_scale=False)["predicted_unfamiliar"].all()


def test_single_log_ratios_are_measured_against_their_background(trained, new):
    ratios = with_values(new, new.X - new.X.mean(axis=0))
    assert error(ratios, trained, check_scale=False) <= 0.05


@pytest.mark.parametrize("sizes", [(5, 45), (45, 5)])
def test_a_cohort_may_have_other_class_shares(trained, sizes):
    assert error(on_another_platform(study(sizes, seed=2)), trained, align="cohort") == 0


@pytest.mark.parametrize("sizes", [(50, 0, 10), (0, 20, 20), (30, 30, 2)])
def test_a_cohort_may_lack_a_class(of_three, sizes):
    assert error(on_another_platform(study(sizes, seed=2)), of_three, align="cohort") <= 0.02


def test_a_small_cohort_and_one_of_one_class_are_refused(trained):
    foreign = on_another_platform(study((30, 30), seed=3))
    with pytest.raises(ValueError, match="at least 10, not 6"):
        predicted(foreign[::10], trained, align="cohort")
    for part in (foreign[:30], foreign[30:]):
        with pytest.raises(ValueError, match="no sign of holding more than one class"):
            predicted(part, trained, align="cohort")


def test_a_mixed_cohort_is_accepted_though_its_platform_pushes_all_to_one_class():
    known, new = study((40, 40), 1000, effect=0), study((30, 10), 1000, effect=0, seed=1)
    signs = np.resize([1, -1], 240)
    for adata in (known, new):
        adata.X[:, :240] += 0.35 * np.outer(adata.obs["label"].cat.codes, signs)
    # Disease is graded here, so that the cohort does not fall into two clear groups.
    new.X[:, :240] += np.outer(np.random.default_rng(0).normal(0, 0.15, 40), signs) + 1.5 * signs
    new.X[:, 240:] += np.random.default_rng(1).normal(0, 1, 760)
    rs.tl.fit_panel(known, "label", classifier="lda", cv=None)
    assert predicted(new, known, check_scale=False)["predicted"].nunique() == 1
    assert error(new, known, align="cohort") <= 0.3
    others = ~known.var["panel"].to_numpy()
    new.X[:, others] = np.random.default_rng(2).permuted(new.X[:, others], axis=0)
    with pytest.raises(ValueError, match="no sign of holding more than one class"):
        predicted(new, known, align="cohort")


def test_one_class_of_the_training_study_is_not_cut_along_its_subtypes(trained):
    new = study((30, 30), seed=1)[:30].copy()
    new.X[:15, :30] += 0.4 * np.resize([-1, 1], 30)
    new.X[15:, :30] -= 0.4 * np.resize([-1, 1], 30)
    assert error(new, trained, align="cohort", check_scale=False) > 0.4
    with pytest.raises(ValueError, match="each can be classified on its own"):
        predicted(new, trained, align="cohort")
    assert error(new, trained) == 0


def test_the_remedies_for_a_refused_cohort_work(trained):
    foreign = on_another_platform(study((30, 30), seed=3))
    for part in (foreign[:30], foreign[::10]):
        with pytest.raises(ValueError, match=r"align='sample'\. Samples from another .* need check_scale=False"):
            predicted(part[:, part.var_names != trained.uns["panel"]["genes"][0]], trained, align="cohort")
        assert predicted(part, trained, check_scale=False)["predicted"].notna().all()


@pytest.mark.parametrize("getter", [rs.get.cv_summary, rs.get.stability, lambda text: rs.get.validation(text, "label")])
def test_getters_name_what_is_no_anndata(getter):
    with pytest.raises(TypeError, match="must be an AnnData"):
        getter("patients.h5ad")


@pytest.mark.parametrize("align", ["sample", "cohort"])
def test_absent_genes_are_counted_until_too_few_are_left(trained, new, align):
    genes = trained.uns["panel"]["genes"]
    with pytest.warns(UserWarning, match="4 of the panel's 20 genes"):
        assert error(new[:, ~new.var_names.isin(genes[:4])], trained, align=align) == 0
    with pytest.raises(KeyError, match=r"11 of the panel's 20 genes .* Too few are left"):
        predicted(new[:, ~new.var_names.isin(genes[:11])], trained, align=align)


def test_a_class_without_any_marker_is_refused(of_three, new):
    lost = rs.get.panel(of_three).query("group == 'other'")["names"]
    with pytest.raises(KeyError, match="No marker of 'other'"):
        predicted(new[:, ~new.var_names.isin(lost)], of_three)


def test_a_class_never_seen_is_marked():
    known, new = study((60, 60, 0)), study((50, 50, 20), seed=1)
    marked = predicted(new, rs.tl.fit_panel(known, "label", classifier="lda", cv=None, copy=True))[
        "predicted_unfamiliar"
    ]
    assert marked[100:].mean() >= 0.9
    assert marked[:100].mean() <= 0.1


def test_probabilities_are_borne_out_by_new_samples():
    known, new = study((60, 60), effect=0.3), study((500, 500), effect=0.3, seed=1)
    obs = predicted(new, rs.tl.fit_panel(known, "label", classifier="nb", copy=True))
    raw = predicted(new, rs.tl.fit_panel(known, "label", classifier="nb", cv=None, copy=True))
    accuracy = np.mean(obs["predicted"] == obs["label"])
    assert obs["predicted"].equals(raw["predicted"])
    assert abs(obs["predicted_confidence"].mean() - accuracy) < 0.05 < raw["predicted_confidence"].mean() - accuracy


def test_genes_that_cannot_be_tested_stay_out():
    adata = study((10, 10), 300)
    adata.X[:, 0], adata.X[:, 1] = 0, 7
    adata.X[np.arange(20) % 10 > 2, 2] = np.nan
    with pytest.warns(UserWarning, match="Only 7 genes are used in place of 10"):
        rs.tl.fit_panel(adata, "label", n_genes=10, classifier="lda", mask_var=np.arange(300) < 10)
    assert adata.var_names[adata.var["panel"]].tolist() == [f"g{gene}" for gene in range(3, 10)]


def test_leukemia_in_another_laboratory():
    both = ad.read_h5ad(shared_path("cohorts/leukemia_all_aml.h5ad"))
    known, new = (both[both.obs["cohort"] == name].copy() for name in ("Golub", "Armstrong"))
    rs.tl.fit_panel(known, "label", cv=None)
    with pytest.raises(ValueError, match="align='cohort'"):
        predicted(new, known)
    assert error(new, known, align="cohort") < 0.13
    assert error(new, known, check_scale=False) < 0.2
