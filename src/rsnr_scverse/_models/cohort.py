"""Classify a whole cohort from another platform, trusting only the order of its samples within each gene."""

import numpy as np
from scipy.special import ndtri

from .._blocks import evenly_spaced
from .fitting import State, softmax
from .profile import score_markers

LEAST_COHORT = 10
ROUNDS = 3
# The training data count as this many samples of each class in the new cohort.
PRIOR_SAMPLES = 4.0
_LEAST_MINORITY = 0.1
# Within one class, further markers follow the panel about as closely as other genes do.
_CLOSER_THAN_BACKGROUND, _LEAST_FOLLOWERS = 1.5, 20
# A class is taken to be absent if the others alone keep this share of the fit.
_NEARLY_AS_GOOD = 0.98
_MOST_TRIED = 500
# A mixture finds its own groups further apart than the true classes are. On public cohorts, this makes up for it.
_SHARPNESS = 1 / 3


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Replace each gene's values by the normal quantiles of their ranks, and missing ones by 0."""
    scores = np.zeros(values.shape)
    for gene, column in enumerate(values.T):
        present = ~np.isnan(column)
        ordered, own = np.sort(column[present]), column[present]
        scores[present, gene] = ndtri((ordered.searchsorted(own) + ordered.searchsorted(own, "right")) / 2 / len(own))
    return scores


def class_patterns(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Give each class's mean normal scores, centred as if the classes were equally frequent."""
    scores = normal_scores(values)
    means = np.array([scores[codes == code].mean(axis=0) for code in range(codes.max() + 1)])
    return means - means.mean(axis=0)


def score_cohort(
    patterns: np.ndarray, scores: np.ndarray, *, rounds: int = ROUNDS, prior_samples: float = PRIOR_SAMPLES
) -> np.ndarray:
    """Give class scores from a normal mixture that starts at the training patterns and adapts to the cohort.

    Each round of EM learns the class shares, and which genes tell the classes apart on this platform.
    """
    present = _find_present(patterns, scores[evenly_spaced(len(scores), _MOST_TRIED)])
    return _SHARPNESS * _adapt(patterns, scores, _match(patterns, scores, present), rounds, prior_samples)


def _find_present(patterns: np.ndarray, scores: np.ndarray) -> list[int]:
    """Drop classes in turn while the rest explain the cohort, as an absent one would take half of a large one."""

    def fit(classes: list[int]) -> float:
        own = patterns[classes]
        fits = _adapt(own, scores, _match(own, scores, list(range(len(own)))), ROUNDS, PRIOR_SAMPLES)
        expected = own[fits.argmax(axis=1)]
        expected -= expected.mean(axis=0)
        return float((expected * scores).sum() / max(np.linalg.norm(expected), 1e-9))

    present = list(range(len(patterns)))
    while len(present) > 2:
        fewer = max(([code for code in present if code != dropped] for dropped in present), key=fit)
        if fit(fewer) < _NEARLY_AS_GOOD * fit(present):
            break
        present = fewer
    return present


def _match(patterns: np.ndarray, scores: np.ndarray, present: list[int]) -> np.ndarray:
    """Score samples as if the present classes were equally frequent."""
    centred = patterns[present] - patterns[present].mean(axis=0)
    fits = np.full((len(scores), len(patterns)), -np.inf)
    fits[:, present] = scores @ centred.T - (centred**2).sum(axis=1) / 2
    return fits


def _adapt(patterns: np.ndarray, scores: np.ndarray, fits: np.ndarray, rounds: int, prior_samples: float) -> np.ndarray:
    n_classes = len(patterns)
    members = np.eye(n_classes)[fits.argmax(axis=1)]
    for _ in range(rounds):
        sizes = members.sum(axis=0)
        shares = (sizes + 1) / (sizes + 1).sum()
        means = (members.T @ scores + prior_samples * (patterns - shares @ patterns)) / (sizes + prior_samples)[:, None]
        # Genes vary together, so the noise is measured along the axes on which the classes differ.
        axes = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[2][: n_classes - 1]
        along = scores @ axes.T
        distances = np.column_stack([((along - mean) ** 2).sum(axis=1) for mean in means @ axes.T])
        variance = max((members * distances).sum() / (len(scores) * len(axes)), 1e-9)
        fits = np.log(shares) - distances / (2 * variance)
        members = softmax(fits)
    return fits


def holds_several_classes(
    patterns: np.ndarray, scores: np.ndarray, predicted: np.ndarray, profile: State, places: np.ndarray | None
) -> bool:
    """Look for a sign that a cohort's two largest predicted classes are not one class cut in two.

    Either the samples fall into two clear groups along the panel's genes, or these genes rise and fall together.
    They do that a little within a class too, so the `places` of the profile's genes, if known, must bear it out: the
    samples get several classes when taken alone, or, as a platform can push them all to one, further markers follow.
    """
    first, second = np.argsort(-np.bincount(predicted, minlength=len(patterns)), kind="stable")[:2]
    terms = scores * (patterns[first] - patterns[second])
    sums = terms.sum(axis=1)
    if not sums.any():
        return False
    some = np.sort(sums)[evenly_spaced(len(sums), 100)]
    one_class = np.random.default_rng(0).normal(size=(1000, len(some)))
    if _best_split(some[None])[0] > np.quantile(_best_split(np.sort(one_class)), 0.99):
        return True
    # For independent genes, the ratio of these variances is 1 with a standard deviation of √(2 / samples).
    if sums.var() / terms.var(axis=0).sum() <= 1 + 3 * np.sqrt(2 / len(sums)):
        return False
    alone = predicted if places is None else score_markers(profile, places).argmax(axis=1)
    if np.bincount(alone).max() <= (1 - _LEAST_MINORITY) * len(alone):
        return True
    return places is not None and _markers_follow(profile, places, sums, first, second)


def _markers_follow(profile: State, places: np.ndarray, sums: np.ndarray, first: int, second: int) -> bool:
    """Tell whether markers outside the panel follow its sums, each its own way, more than background genes do."""
    tried = evenly_spaced(len(sums), _MOST_TRIED)
    scores = normal_scores(places[tried])
    links = (
        scores.T @ (sums[tried] - sums[tried].mean()) * np.sign(profile["centres"][first] - profile["centres"][second])
    )
    kinds = np.searchsorted([profile["n_panel"], profile["n_markers"]], np.arange(len(links)), "right")
    markers, background = (links[(kinds == kind) & scores.any(axis=0)] for kind in (1, 2))
    enough = min(len(markers), len(background)) >= _LEAST_FOLLOWERS
    return bool(enough and markers.mean() > _CLOSER_THAN_BACKGROUND * np.sqrt(np.mean(background**2)))


def _best_split(rows: np.ndarray) -> np.ndarray:
    """Give the share of each sorted row's variance that cutting it in two can explain."""
    below = np.arange(1, rows.shape[1])
    sums = np.cumsum(rows - rows.mean(axis=1, keepdims=True), axis=1)[:, :-1]
    return (sums**2 / (below * below[::-1])).max(axis=1) / np.maximum(rows.var(axis=1), 1e-300)
