"""What the training classes look like, by which to notice new samples that differ from them.

A profile covers the panel's genes first, then further markers of the classes, then background genes. It holds
summaries only, no sample's values.
"""

from typing import NamedTuple

import numpy as np

from .fitting import State, evenly, number_by_appearance
from .preprocessing import class_centres, class_reach

_N_MARKERS, _N_BACKGROUND, _LEAST_BACKGROUND = 200, 300, 20
_N_FOLDS = 5
_MOST_Z = 3.0
_FAMILIAR_SHARE = 0.965
# Shifts in within-class standard deviations: of a whole cohort, and of one sample of the training study.
_HARMLESS_SHIFT, _LEAST_SAMPLE_SHIFT = 0.45, 1.45


class Shift(NamedTuple):
    """How far genes lie outside the training classes, as a multiple of what is allowed."""

    of_cohort: float
    of_samples: np.ndarray


def describe_classes(values: np.ndarray, codes: np.ndarray) -> State:
    """Give each class's `centres` and `spreads`, with outliers clipped and small spreads raised."""
    medians, deviations = class_centres(values, codes)
    reach = class_reach(medians, 3 * deviations.max(axis=0))
    values = np.clip(values, reach[0], reach[1])
    counts, centres, squares = np.zeros((3, *medians.shape))
    for code, median in enumerate(medians):
        own = values[codes == code]
        counts[code] = (~np.isnan(own)).sum(axis=0)
        centres[code] = median + np.nansum(own - median, axis=0) / np.maximum(counts[code], 1)
        squares[code] = np.nansum((own - centres[code]) ** 2, axis=0)
    freedom = np.maximum(counts - 1, 0)
    pooled = squares.sum(axis=0) / np.maximum(freedom.sum(axis=0), 1)
    typical = np.median(pooled[pooled > 0]) if pooled.any() else 1.0
    # A small class borrows from the others, and a gene that hardly varies from the other genes.
    variances = (squares + 10 * pooled) / (freedom + 10) + typical * (0.1 + 1 / np.maximum(freedom.sum(axis=0), 1))
    return {"centres": centres, "spreads": np.sqrt(variances)}


def fit_profile(values: np.ndarray, codes: np.ndarray, n_panel: int) -> tuple[np.ndarray, State]:
    """Choose the profile's columns, of which the first `n_panel` are given, and describe them.

    The limits of what is usual come from samples that were held out of the description.
    """
    columns, profile = _describe(values, codes, n_panel)
    sizes = np.bincount(codes)
    fold_of = np.empty(len(codes), int)
    fold_of[np.argsort(number_by_appearance(codes)[codes], kind="stable")] = np.arange(len(codes)) % _N_FOLDS
    distances, shifts = np.zeros((2, len(codes)))
    for fold in np.unique(fold_of):
        held = fold_of == fold
        chosen, others = _describe(values[~held], codes[~held], n_panel)
        distances[held] = _distances(others, values[held][:, chosen], codes[held])[0]
        shifts[held] = _root_mean_square(_excess(others, values[held][:, chosen]))
    usual = np.array([max(np.median(distances[codes == code]), 1e-3) for code in range(len(sizes))])
    ratios = np.sort(distances / usual[codes])
    # Too few samples to show the quantile get a margin beyond their largest value.
    place = _FAMILIAR_SHARE * (len(codes) + 1)
    furthest = ratios[min(int(np.ceil(place)), len(codes)) - 1] * max(1, place / len(codes)) ** 4
    return columns, {
        **profile,
        "n_samples": len(codes),
        "sample_shift": max(_LEAST_SAMPLE_SHIFT, 1.05 * np.quantile(shifts, 0.99)),
        "usual_distances": usual,
        "furthest": furthest,
    }


def _describe(values: np.ndarray, codes: np.ndarray, n_panel: int) -> tuple[np.ndarray, State]:
    classes = describe_classes(values, codes)
    effects = classes["centres"].var(axis=0) / (classes["spreads"] ** 2).mean(axis=0)
    others = n_panel + np.argsort(-effects[n_panel:].round(9), kind="stable")
    n_markers = min(_N_MARKERS, len(others) // 4)
    background = np.sort(others[n_markers:])[evenly(len(others) - n_markers, _N_BACKGROUND)]
    columns = np.concatenate([np.arange(n_panel), others[:n_markers], background])
    return columns, {**{name: part[:, columns] for name, part in classes.items()}, "n_markers": n_panel + n_markers}


def measure_shift(profile: State, values: np.ndarray) -> Shift:
    """Measure whether samples differ from the training data gene by gene, together and each alone."""
    excess = _excess(profile, values)
    n_values = (~np.isnan(excess)).sum(axis=0)
    n_genes = np.maximum((~np.isnan(excess)).sum(axis=1), 1)
    means = np.where(n_values > 0, np.nansum(excess, axis=0) / np.maximum(n_values, 1), np.nan)

    def allowed(n_samples: int, n_genes: np.ndarray) -> np.ndarray:
        lasting = _HARMLESS_SHIFT**2 + 2 / profile["n_samples"]
        by_chance = max(profile["sample_shift"] ** 2 - lasting, 0) / n_samples
        return np.sqrt(lasting + by_chance) * (1 + 1 / np.sqrt(n_genes))

    together = _root_mean_square(means[None])[0] / allowed(len(values), n_genes.max())
    return Shift(float(together), _root_mean_square(excess) / allowed(1, n_genes))


def _excess(profile: State, values: np.ndarray) -> np.ndarray:
    """Give how far each value lies outside the range of the class centres: of background genes, if there are some."""
    n_markers = int(profile["n_markers"])
    first = n_markers if (~np.isnan(values[:, n_markers:])).any(axis=0).sum() >= _LEAST_BACKGROUND else 0
    values, centres, spreads = values[:, first:], profile["centres"][:, first:], profile["spreads"][:, first:]
    outside = values - np.clip(values, centres.min(axis=0), centres.max(axis=0))
    return np.clip(outside / np.sqrt((spreads**2).mean(axis=0)), -_MOST_Z, _MOST_Z)


def find_unfamiliar(profile: State, values: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Mark the samples whose markers lie further from their predicted class than held-out samples' did."""
    distances, n_genes = _distances(profile, values, predicted)
    # Fewer genes give noisier distances.
    limits = 1 + (profile["furthest"] - 1) * np.sqrt(profile["n_markers"] / np.maximum(n_genes, 1))
    return distances > limits * profile["usual_distances"][predicted]


def move_profile(profile: State, values: np.ndarray, predicted: np.ndarray) -> State:
    """Give the profile as another platform shows it, from a cohort and its predicted classes."""
    found, codes = np.unique(predicted, return_inverse=True)
    moved = dict(profile)
    for name, part in describe_classes(values, codes).items():
        moved[name] = part[np.minimum(found.searchsorted(np.arange(len(profile[name]))), len(found) - 1)]
    usual = np.median(_distances(moved, values, predicted)[0])
    return {**moved, "usual_distances": np.full(len(profile["centres"]), usual)}


def _distances(profile: State, values: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each sample's distance from a class over the markers, and the number of those that it has."""
    markers = slice(int(profile["n_markers"]))
    z_scores = (values[:, markers] - profile["centres"][codes, markers]) / profile["spreads"][codes, markers]
    return _root_mean_square(np.clip(z_scores, -2 * _MOST_Z, 2 * _MOST_Z)), (~np.isnan(z_scores)).sum(axis=1)


def _root_mean_square(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.nansum(rows**2, axis=1) / np.maximum((~np.isnan(rows)).sum(axis=1), 1))


def score_markers(profile: State, values: np.ndarray) -> np.ndarray:
    """Score samples by the sum of their leading genes, each signed as it marks a class.

    A classifier leans on fine differences that another platform does not keep; this does not. A typical sample of
    one of two classes gets log-odds of 2, which is about as sure as such calls turn out to be.
    """
    centres, spreads = (profile[name][:, : values.shape[1]] for name in ("centres", "spreads"))
    middle = centres.mean(axis=0)
    signs = np.sign(centres - middle)
    reach = class_reach(centres, spreads)
    sums = np.nan_to_num(np.clip(values, reach[0], reach[1]) - middle) @ signs.T
    typical = np.abs(centres - middle).sum(axis=1)
    return (sums - typical / 2) / max(typical.mean(), 1e-12)
