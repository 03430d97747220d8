import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics as peer

from rsnr_scverse._models.metrics import all_metrics, confusion, interval, log_odds, roc_auc, stability_index


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("n_classes", "positive"), [(2, 0), (2, 1), (4, None)])
def test_metrics_are_scikit_learns(n_classes, positive, seed):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.arange(41) % n_classes)
    scores = (rng.normal(size=(41, n_classes)) + np.eye(n_classes)[truth]).round()
    predicted, odds = scores.argmax(axis=1), log_odds(scores)
    np.testing.assert_allclose(special.expit(odds), special.softmax(scores, axis=1), atol=1e-6)
    ours = all_metrics(confusion(truth, predicted, n_classes), roc_auc(truth, odds), positive)
    classes = range(n_classes) if positive is None else [positive]
    tnr = np.mean([peer.recall_score(truth != code, predicted != code) for code in classes])
    expected = {
        "error": 1 - peer.accuracy_score(truth, predicted),
        "balanced_accuracy": peer.balanced_accuracy_score(truth, predicted),
        "roc_auc": np.mean([peer.roc_auc_score(truth == code, odds[:, code]) for code in classes]),
        "tpr": peer.recall_score(truth, predicted, labels=classes, average="macro"),
        "tnr": tnr,
        "fpr": 1 - tnr,
        "mcc": peer.matthews_corrcoef(truth, predicted),
    }
    assert {name: float(value) for name, value in ours.items()} == pytest.approx(expected)


def test_what_an_absent_class_leaves_undefined_is_nan():
    truth = np.array([1, 1])
    ours = all_metrics(confusion(truth, np.array([1, 0]), 2), roc_auc(truth, np.eye(2)), 1)
    assert {name for name, value in ours.items() if not np.isnan(value)} == {"error", "tpr"}


def test_very_sure_scores_stay_apart():
    assert np.diff(log_odds(np.array([[0.0, 800], [0, 900]]))[:, 1]) == 100


def test_interval_is_wilsons_for_what_nadeau_and_bengios_variance_is_worth():
    as_of_20 = stats.norm.ppf(0.95) * np.sqrt(0.1 * 0.9 / 20) / stats.t.ppf(0.95, 49) / np.sqrt(1 / 50 + 0.25)
    means, sds = np.array([[0.1, 0.1, 0.1, 0], [as_of_20, 0.001, np.nan, 0]])
    ends = interval(means, sds, n_splits=50, test_to_training=0.25, n_units=40, confidence=0.9)
    expected = [stats.binomtest(*count).proportion_ci(0.9, "wilson") for count in [(2, 20), (4, 40), (4, 40), (0, 40)]]
    np.testing.assert_allclose(np.transpose(ends), expected, atol=1e-12)


def test_stability_is_the_mean_of_kunchevas_index_over_pairs():
    rng = np.random.default_rng(0)
    chosen = [set(rng.choice(15, 6, replace=False)) for _ in range(8)]
    shared = np.mean([len(a & b) for at, a in enumerate(chosen) for b in chosen[:at]])
    times = np.bincount([gene for genes in chosen for gene in genes])
    assert stability_index(times, 8, 50) == pytest.approx((shared * 50 - 36) / (6 * 44))
