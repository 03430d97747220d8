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


def check_confidence(confidence: float) -> None:
    """Refuse what is no level of an interval."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence!r}.")


def interval(
    mean: np.ndarray,
    sd: np.ndarray,
    *,
    n_splits: int,
    test_to_training: float,
    n_units: int,
    confidence: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Give Wilson's interval of a rate, for as many independent samples as the splits are worth.

    Their worth follows from Nadeau and Bengio's variance, which allows for the overlap of training parts. It is at
    most the `n_units` that were tested, so that splits which all agree do not read as certainty.
    """
    from scipy.special import ndtri, stdtrit

    tail = (1 + confidence) / 2
    reach = stdtrit(max(n_splits - 1, 1), tail) * sd * np.sqrt(1 / n_splits + test_to_training)
    worth = mean * (1 - mean) * (ndtri(tail) / np.where(sd > 1e-12, reach, np.nan)) ** 2
    low, high = wilson_interval(mean, np.fmin(worth, n_units), confidence)
    return np.clip(low, 0, mean), np.clip(high, mean, 1)


def wilson_interval(rate: np.ndarray, n_samples: int | np.ndarray, confidence: float) -> np.ndarray:
    """Give the lower and upper ends of Wilson's interval of a rate."""
    from scipy.special import ndtri

    pull = ndtri((1 + confidence) / 2) ** 2 / n_samples
    reach = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    return np.clip(np.array([rate + pull / 2 - reach, rate + pull / 2 + reach]) / (1 + pull), 0, 1)


def area_interval(area: float, n_own: int, n_rest: int, confidence: float) -> tuple[float, float]:
    """Give Newcombe's score interval of a ROC area, which keeps its width where the area is 1."""
    from scipy.optimize import brentq
    from scipy.special import ndtri

    def beyond(true: float) -> float:
        overlap = ((n_own + n_rest) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        variance = true * (1 - true) * (1 + overlap) / (n_own * n_rest)
        return (area - true) ** 2 - ndtri((1 + confidence) / 2) ** 2 * variance

    inside = np.clip(area, 1e-12, 1 - 1e-12)
    return brentq(beyond, 0, inside) if area > 0 else 0.0, brentq(beyond, inside, 1) if area < 1 else 1.0


def stability_index(times_chosen: np.ndarray, n_splits: int, n_candidates: int) -> float:
    """Give the index of Nogueira, Sechidis and Brown: 1 for equal selections, about 0 for random ones."""
    shares = times_chosen / n_splits
    by_chance = shares.sum() * (1 - shares.sum() / n_candidates)
    if n_splits < 2 or by_chance <= 0:
        return np.nan
    return float(1 - n_splits / (n_splits - 1) * (shares * (1 - shares)).sum() / by_chance)
