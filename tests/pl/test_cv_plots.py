"""The plots of a cross-validation show the getters' numbers."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneOut

import rsnr_scverse as rs


def test_boxplot_marks_each_settings_mean(crowded):
    ax = rs.pl.cv_boxplot(crowded, metric="mcc")
    summary = rs.get.cv_summary(crowded).query("n_genes == 4").sort_values("classifier", kind="stable")
    assert [line.get_xdata()[0] for line in ax.lines if line.get_marker() == "D"] == pytest.approx(list(summary["mcc"]))
    assert [text.get_text() for text in ax.get_yticklabels()] == [*summary["method"], "knn", "nb"]


def test_curve(two):
    ax = rs.pl.cv_curve(two, classifier="nb", intervals=True)
    rows = rs.get.cv_summary(two).query("classifier == 'nb' and method == 'pos'")
    (line,) = (line for line in ax.lines if line.get_label() == "pos")
    np.testing.assert_array_equal(line.get_xydata(), rows[["n_genes", "error"]])


def test_area_under_the_drawn_curve_equals_scikit_learns(crowded):
    line = rs.pl.roc(crowded, n_genes=8).lines[1]
    scores = rs.get.cv_predictions(crowded, method="robust_sam", classifier="knn", n_genes=8, per="class")
    parts = scores.groupby(["split", "group"], observed=True)
    area = np.mean([roc_auc_score(part["label"] == part["group"], part["score"]) for _, part in parts])
    assert line.get_label() == f"robust_sam (AUC {area:.3f})"
    assert np.trapezoid(line.get_ydata(), line.get_xdata()) == pytest.approx(area, abs=0.002)


def test_leave_one_out_pools_its_curve(two):
    adata = rs.tl.classify(two, "label", methods="t_test", classifiers="nb", n_genes=30, cv=LeaveOneOut(), copy=True)
    assert rs.pl.roc(adata).lines[1].get_label() == f"t_test (AUC {rs.get.cv_summary(adata)['roc_auc'].item():.3f})"
    with pytest.raises(ValueError, match="Use metric='error'"):
        rs.pl.cv_boxplot(adata, metric="roc_auc")


def test_tuned_number_of_genes(two):
    adata = rs.tl.classify(two, "label", methods="t_test", classifiers="nb", n_genes="auto", n_splits=2, copy=True)
    for plot in (rs.pl.cv_boxplot, rs.pl.roc, rs.pl.stability):
        assert "tuned" in plot(adata).get_title()
    with pytest.raises(ValueError, match="has no curve"):
        rs.pl.cv_curve(adata)


def test_stability(two):
    ax, table = rs.pl.stability(two, method="pos", n_genes=8), rs.get.stability(two, method="pos", n_genes=8)
    assert [bar.get_width() for bar in ax.patches] == list(table["frequency"])
    assert [text.get_text() for text in ax.get_yticklabels()] == list(table["names"])


@pytest.mark.parametrize("options", [{"n_genes": 5}, {"classifier": "rf"}, {"metric": "accuracy"}])
def test_unknown_setting_lists_the_choices(two, options):
    with pytest.raises(ValueError, match="Choose from"):
        rs.pl.cv_boxplot(two, **options)
