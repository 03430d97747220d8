"""SAM's exchangeability factor s0 (Tusher et al. 2001), chosen as samr chooses it."""

import numpy as np

from .._engines.sorted_runs.difference import Difference

_FEWEST_GENES_TO_BIN = 500
_ALPHAS = np.arange(21) * 0.05


def fit_s0(difference: Difference) -> dict[str, float]:
    """Choose s0 from the genes that can be tested."""
    return {"s0": choose_s0(difference.effect[difference.testable], difference.pooled_error[difference.testable])}


def choose_s0(effect: np.ndarray, error: np.ndarray) -> float:
    """Find the quantile of the standard errors that makes the spread of d least dependent on them."""
    order = np.argsort(error)
    effect, error = effect[order], error[order]
    positive = error[error > 0]
    if not len(positive):
        return 0.0
    if len(error) < _FEWEST_GENES_TO_BIN:
        return float(_quantiles(error, 0.05) or _quantiles(positive, 0.05))
    added = _quantiles(error, _ALPHAS)
    added[0] = 0
    # A gene without error has no d at α = 0, and samr leaves it out at every α.
    percentiles = np.unique(_quantiles(error, np.arange(101) * 0.01))
    edges = np.unique([len(error) - len(positive), *np.searchsorted(error, percentiles[1:], side="right")])
    sizes = np.diff(edges)
    if len(sizes) < 2:
        return float(positive[0])
    spreads = []
    for size in np.unique(sizes):
        members = edges[:-1][sizes == size, None] + np.arange(size)
        d = effect[members] / (error[members] + added[:, None, None])
        d -= _sort_for_median(d)[..., None]
        spreads.append(_sort_for_median(np.abs(d, out=d)))
    spread = np.concatenate(spreads, axis=1)
    variation = spread.std(axis=1) / np.maximum(spread.mean(axis=1), np.finfo(float).tiny)
    return float(_quantiles(positive, _ALPHAS[np.argmin(variation)]))


def _quantiles(ordered: np.ndarray, shares: np.ndarray | float) -> np.ndarray:
    position = np.minimum(shares, 1) * (len(ordered) - 1)
    low, high = ordered[np.floor(position).astype(int)], ordered[np.ceil(position).astype(int)]
    return low + position % 1 * (high - low)


def _sort_for_median(rows: np.ndarray) -> np.ndarray:
    rows.sort()  # Several times faster than `np.median`.
    return (rows[..., (rows.shape[-1] - 1) // 2] + rows[..., rows.shape[-1] // 2]) / 2
