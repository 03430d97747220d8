"""How good predictions are, and how sure one can be of that."""

import numpy as np

METRICS = ("error", "balanced_accuracy", "roc_auc", "tpr", "tnr", "fpr", "mcc")


def log_odds(scores: np.ndarray) -> np.ndarray:
    """Give each class's log-odds against the rest, which do not round to ties as shares near 1 do."""
    nothing = np.full((len(scores), 1), -np.inf)
    before = np.logaddexp.accumulate(np.hstack([nothing, scores[:, :-1]]), axis=1)
    after = np.logaddexp.accumulate(np.hstack([nothing, scores[:, :0:-1]]), axis=1)[:, ::-1]
    return np.clip(scores - np.logaddexp(before, after), -1e30, 1e30).astype(np.float32)


def confusion(truth: np.ndarray, predicted: np.ndarray, n_classes: int) -> np.ndarray:
    """Count samples by true class (rows) and predicted class (columns)."""
    return np.bincount(truth * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, n_classes)


def roc_auc(truth: np.ndarray, odds: np.ndarray) -> float:
    """Give the area under each class's ROC curve against the rest, averaged; NaN if a class is absent."""
    areas = []
    for code in range(odds.shape[1]) if odds.shape[1] > 2 else [1]:
        own, rest = np.sort(odds[truth == code, code]), np.sort(odds[truth != code, code])
        if not len(own) or not len(rest):
            return np.nan
        beaten = rest.searchsorted(own, "left").sum() + rest.searchsorted(own, "right").sum()
        areas.append(beaten / (2 * len(own) * len(rest)))
    return float(np.mean(areas))


def all_metrics(counts: np.ndarray, areas: np.ndarray, positive: int | None) -> dict[str, np.ndarray]:
    """Give all metrics of a stack of confusion matrices. Without a positive class, rates are averaged."""
    counts = counts.astype(np.float64)
    hits = np.einsum("...ii->...i", counts)
    true, called = counts.sum(axis=-1), counts.sum(axis=-2)
    total = true.sum(axis=-1)
    true_spread, called_spread = total**2 - (true**2).sum(axis=-1), total**2 - (called**2).sum(axis=-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        recalls = hits / true
        false_alarms = (called - hits) / (total[..., None] - true)
        mcc = (hits.sum(axis=-1) * total - (true * called).sum(axis=-1)) / np.sqrt(true_spread * called_spread)
    averaged = slice(None) if positive is None else [positive]
    fpr = false_alarms[..., averaged].mean(axis=-1)
    return {
        "error": (total - hits.sum(axis=-1)) / total,
        "balanced_accuracy": recalls.mean(axis=-1),
        "roc_auc": areas,
        "tpr": recalls[..., averaged].mean(axis=-1),
        "tnr": 1 - fpr,
        "fpr": fpr,
        "mcc": np.where((called_spread == 0) & (true_spread > 0), 0.0, mcc),
    }


def interval(
    mean: np.ndarray,
    sd: np.ndarray,
    *,
    n_splits: int,
    test_to_training: float,
    n_units: int,
    confidence: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Give Nadeau and Bengio's interval of a rate, which allows for the overlap of training parts.

    Splits that all agree, or a single one, show no spread. Wilson's interval for `n_units` tested
    samples stands in, so that no error in 40 samples does not read as certainty.
    """
    from scipy.special import ndtri, stdtrit

    tail = (1 + confidence) / 2
    reach = stdtrit(max(n_splits - 1, 1), tail) * sd * np.sqrt(1 / n_splits + test_to_training)
    pull = ndtri(tail) ** 2 / n_units
    varies = sd > 1e-12
    centre = np.where(varies, mean, (mean + pull / 2) / (1 + pull))
    reach = np.where(varies, reach, np.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull))
    return np.clip(centre - reach, 0, mean), np.clip(centre + reach, mean, 1)


def stability_index(times_chosen: np.ndarray, n_splits: int, n_candidates: int) -> float:
    """Give the index of Nogueira, Sechidis and Brown: 1 for equal selections, about 0 for random ones."""
    shares = times_chosen / n_splits
    by_chance = shares.sum() * (1 - shares.sum() / n_candidates)
    if n_splits < 2 or by_chance <= 0:
        return np.nan
    return float(1 - n_splits / (n_splits - 1) * (shares * (1 - shares)).sum() / by_chance)
