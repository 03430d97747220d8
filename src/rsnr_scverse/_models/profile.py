"""What the training classes look like, by which to notice new samples that differ from them.

A profile covers the panel's genes first, then further markers of the classes, then background genes. It holds
summaries only, no sample's values.
"""

from typing import NamedTuple

import numpy as np

from .._blocks import evenly_spaced
from .fitting import State, number_by_appearance
from .preprocessing import class_centres, class_reach

_N_MARKERS, _N_BACKGROUND, _LEAST_BACKGROUND = 200, 300, 20
_N_FOLDS = 5
_PROFILED_SAMPLES, _LEAST_OF_A_CLASS = 2000, 20
_MOST_Z = 3.0
_FAMILIAR_SHARE = 0.955
# Shifts in within-class standard deviations: of a whole cohort, and of one sample of the training study.
_HARMLESS_SHIFT, _LEAST_SAMPLE_SHIFT = 0.45, 1.45


class Shift(NamedTuple):
    """How far genes lie outside the training classes, as a multiple of what is allowed."""

    of_cohort: float
    of_samples: np.ndarray
    foreign: np.ndarray
    """Which samples are beyond that, or have their genes' levels in another order."""

    @property
    def is_general(self) -> bool:
        """Whether the samples as a whole, and not just a few, differ from the training data."""
        return bool(self.of_cohort > 1 or self.foreign.mean() > 0.5)


class _Trend(NamedTuple):
    """For each sample, the line that its values follow against expected ones."""

    offsets: np.ndarray
    slopes: np.ndarray
    correlations: np.ndarray
    n_genes: np.ndarray


def profiled_rows(codes: np.ndarray) -> np.ndarray:
    """Give the positions of enough samples of each class to describe it."""
    of_class = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    quota = max(_PROFILED_SAMPLES // len(of_class), _LEAST_OF_A_CLASS)
    return np.sort(np.concatenate([members[evenly_spaced(len(members), quota)] for members in of_class]))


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
    fold_of = np.empty(len(codes), int)
    fold_of[np.argsort(number_by_appearance(codes)[codes], kind="stable")] = np.arange(len(codes)) % _N_FOLDS
    distances, (shifts, agreements) = np.zeros((len(codes), 2)), np.zeros((2, len(codes)))
    for fold in np.unique(fold_of):
        held = fold_of == fold
        chosen, others = _describe(values[~held], codes[~held], n_panel)
        distances[held] = _distances(others, values[held][:, chosen], codes[held])
        shifts[held] = _root_mean_square(_excess(others, values[held][:, chosen]))
        agreements[held] = np.arctanh(_follow_background(others, values[held][:, chosen]).correlations)
    low, typical = np.quantile(np.nan_to_num(agreements), [0.05, 0.5])
    usual = np.array([np.median(distances[codes == code], axis=0) for code in range(codes.max() + 1)])
    ratios = np.sort(distances / usual[codes], axis=0)
    # Too few samples to show the quantile get a margin beyond their largest value.
    place = _FAMILIAR_SHARE * (len(codes) + 1)
    furthest = ratios[min(int(np.ceil(place)), len(codes)) - 1] * max(1, place / len(codes)) ** 4
    return columns, {
        **profile,
        "n_samples": len(codes),
        "sample_shift": max(_LEAST_SAMPLE_SHIFT, 1.05 * np.quantile(shifts, 0.99)),
        "agreement": np.array([typical, 2 * (typical - low)]),
        "usual_distances": usual,
        "furthest": furthest,
    }


def _describe(values: np.ndarray, codes: np.ndarray, n_panel: int) -> tuple[np.ndarray, State]:
    classes = describe_classes(values, codes)
    effects = classes["centres"].var(axis=0) / (classes["spreads"] ** 2).mean(axis=0)
    others = n_panel + np.argsort(-effects[n_panel:].round(9), kind="stable")
    n_markers = min(_N_MARKERS, len(others) // 4)
    background = np.sort(others[n_markers:])[evenly_spaced(len(others) - n_markers, _N_BACKGROUND)]
    columns = np.concatenate([np.arange(n_panel), others[:n_markers], background])
    described = {name: part[:, columns] for name, part in classes.items()}
    return columns, {**described, "n_panel": n_panel, "n_markers": n_panel + n_markers}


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
    # Where genes vary widely between samples, another platform shows only in the order of their levels.
    trend, (typical, drop) = _follow_background(profile, values), profile["agreement"]
    disorder = (typical - np.arctanh(trend.correlations)) / np.hypot(drop, 3 / np.sqrt(np.maximum(trend.n_genes, 1)))
    alone = _root_mean_square(excess) / allowed(1, n_genes)
    return Shift(float(together), alone, np.fmax(alone, disorder) > 1)


def _excess(profile: State, values: np.ndarray) -> np.ndarray:
    """Give how far each value lies outside the range of the class centres: of background genes, if there are some."""
    n_markers = int(profile["n_markers"])
    first = n_markers if (~np.isnan(values[:, n_markers:])).any(axis=0).sum() >= _LEAST_BACKGROUND else 0
    values, centres, spreads = values[:, first:], profile["centres"][:, first:], profile["spreads"][:, first:]
    outside = values - np.clip(values, centres.min(axis=0), centres.max(axis=0))
    return np.clip(outside / np.sqrt((spreads**2).mean(axis=0)), -_MOST_Z, _MOST_Z)


def find_unfamiliar(profile: State, values: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Mark the samples that lie further from their predicted class than held-out samples did."""
    beyond = _distances(profile, values, predicted) > profile["furthest"] * profile["usual_distances"][predicted]
    has_most_markers = np.isnan(values[:, : int(profile["n_markers"])]).mean(axis=1) < 0.5
    return np.where(has_most_markers, *beyond.T)


def move_profile(profile: State, values: np.ndarray, predicted: np.ndarray) -> State:
    """Give the profile as another platform shows it, from a cohort and its predicted classes."""
    found, codes = np.unique(predicted, return_inverse=True)
    moved = dict(profile)
    for name, part in describe_classes(values, codes).items():
        moved[name] = part[np.minimum(found.searchsorted(np.arange(len(profile[name]))), len(found) - 1)]
    usual = np.median(_distances(moved, values, predicted), axis=0)
    return {**moved, "usual_distances": np.tile(usual, (len(profile["centres"]), 1))}


def _distances(profile: State, values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Give each sample's distance from a class, in two columns: over all markers, and over the panel's genes.

    The distance is that between two patterns, the sample's and the class's, both measured from the middle of all
    classes. It ignores the strength of a pattern, which in single cells follows the depth.
    """
    sizes = int(profile["n_markers"]), int(profile["n_panel"])
    centres, spreads = (profile[name][:, : sizes[0]] for name in ("centres", "spreads"))
    middle, unit = centres.mean(axis=0), np.sqrt((spreads**2).mean(axis=0))
    own = (np.clip(values[:, : sizes[0]], *class_reach(centres, _MOST_Z * spreads)) - middle) / unit
    expected = ((centres - middle) / unit)[codes]
    return np.column_stack([np.sqrt(1 - _regress(own[:, :size], expected[:, :size]).correlations) for size in sizes])


def _follow_background(profile: State, values: np.ndarray) -> _Trend:
    """Regress each sample's background genes on their training levels. With too few, take them to be the same."""
    background = slice(int(profile["n_markers"]), None)
    trend = _regress(values[:, background], profile["centres"][:, background].mean(axis=0))
    enough = trend.n_genes >= _LEAST_BACKGROUND
    return _Trend(*(np.where(enough, part, same) for part, same in zip(trend, (0, 1, np.nan, 0), strict=True)))


def _regress(rows: np.ndarray, expected: np.ndarray) -> _Trend:
    """Fit a line to each row, without its missing values."""
    present = ~np.isnan(rows)
    n_genes = present.sum(axis=1)
    both = np.where(present, np.broadcast_arrays(expected, rows), 0)
    means = both.sum(axis=2) / np.maximum(n_genes, 1)
    x, y = (both - means[..., None]) * present
    xx, xy, yy = (np.einsum("ij,ij->i", *pair) for pair in ((x, x), (x, y), (y, y)))
    slopes = xy / np.maximum(xx, 1e-300)
    correlations = np.clip(xy / np.maximum(np.sqrt(xx) * np.sqrt(yy), 1e-300), -0.999, 0.999)
    return _Trend(means[1] - slopes * means[0], slopes, correlations, n_genes)


def _root_mean_square(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.nansum(rows**2, axis=1) / np.maximum((~np.isnan(rows)).sum(axis=1), 1))


def score_markers(profile: State, places: np.ndarray) -> np.ndarray:
    """Score samples by the sum of the panel's genes, each signed as it marks a class.

    A classifier leans on fine differences that another platform does not keep; this does not. Each gene is measured
    from where the sample's background puts a gene of its level. A typical sample of one of two classes gets
    log-odds of 2, which is about as sure as such calls turn out to be.
    """
    n_panel = int(profile["n_panel"])
    centres, spreads = (profile[name][:, :n_panel] for name in ("centres", "spreads"))
    middle, trend = centres.mean(axis=0), _follow_background(profile, places)
    deviations = places[:, :n_panel] - trend.offsets[:, None] - np.outer(trend.slopes, middle)
    lowest, highest = class_reach(centres - middle, spreads)
    sums = np.nan_to_num(np.clip(deviations, lowest, highest)) @ np.sign(centres - middle).T
    typical = np.abs(centres - middle).sum(axis=1)
    return (sums - typical / 2) / max(typical.mean(), 1e-12)
