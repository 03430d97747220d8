"""Undo another level or unit in samples that hold too few genes to be aligned by their places."""

import numpy as np

from .._blocks import GeneSource
from .fitting import pieces
from .profile import describe_classes, profiled_rows
from .reading import some_samples

_LEAST_GENES = 5
_ROUNDS = 10
_TAIL_DF = 4
# The scale of the t distribution that best fits normal values. With a wider one, ordinary samples would be stretched.
_T_SCALE = 0.83
# Among marker genes, the level can be the signal itself. So a sample is moved only if that fits far better.
_LEAST_GAIN = 5.0


def fit_level_and_unit(values: np.ndarray, centres: np.ndarray, spreads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shift and stretch each sample onto the class that it then fits best, and mark those that plainly need it.

    Centres and spreads are classes × genes.
    """
    parts = [_fit(values[rows], centres, _T_SCALE * spreads) for rows in pieces(len(values), centres.size, 2_000_000)]
    return np.vstack([moved for moved, _ in parts]), np.concatenate([needed for _, needed in parts])


def level_test_part(
    source: GeneSource, codes: np.ndarray, genes: np.ndarray, training: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """Give some genes of a split's test samples, levelled as by a panel that was fitted to its training samples."""
    everything, rows = np.arange(source.shape[1]), np.flatnonzero(training)[profiled_rows(codes[training])]
    classes = describe_classes(some_samples(source, everything, rows), codes[rows])
    values = some_samples(source, everything, np.flatnonzero(test))
    moved, needed = fit_level_and_unit(values, classes["centres"], classes["spreads"])
    return np.where(needed[:, None], moved, values)[:, genes]


def _fit(values: np.ndarray, centres: np.ndarray, spreads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit samples × classes × genes by Student's t likelihood, so that outliers count little."""
    present = ~np.isnan(values)[:, None]
    given, n_genes = np.nan_to_num(values)[:, None], present.sum(axis=2, keepdims=True)

    def total(terms: np.ndarray) -> np.ndarray:
        return (terms * present).sum(axis=2, keepdims=True)

    def surprise(moved: np.ndarray) -> np.ndarray:
        return 1 + ((moved - centres) / spreads) ** 2 / _TAIL_DF

    def misfit(moved: np.ndarray) -> np.ndarray:
        return ((_TAIL_DF + 1) / 2 * np.log(surprise(moved)) + np.log(spreads)) * present

    with np.errstate(all="ignore"):
        moved = np.broadcast_to(centres, (len(values), *centres.shape))
        for _ in range(_ROUNDS):
            weights = (1 + 1 / _TAIL_DF) / surprise(moved) / spreads**2
            target = total(weights * centres) / total(weights)
            centred = given - total(weights * given) / total(weights)
            products, squares = total(weights * centred * centres), total(weights * centred**2)
            stretch = (products + np.sqrt(products**2 + 4 * n_genes * squares)) / (2 * squares)
            moved = target + stretch * centred
        before, after = misfit(given), np.nan_to_num(misfit(moved) - np.log(stretch) * present, nan=np.inf)
        samples, best = np.arange(len(values)), after.sum(axis=2).argmin(axis=1)
        gains = before[samples, before.sum(axis=2).argmin(axis=1)] - after[samples, best]
        # Another level shows in most genes. A few outliers would gain much from any shrinking.
        ceilings = np.sort(gains)[samples, values.shape[1] - 1 - n_genes.ravel() // 5]
        gain = np.minimum(gains, ceilings[:, None]).sum(axis=1)
    possible = np.isfinite(gain) & (n_genes.ravel() >= _LEAST_GENES)
    return np.where(possible[:, None] & present[:, 0], moved[samples, best], values), possible & (gain > _LEAST_GAIN)
