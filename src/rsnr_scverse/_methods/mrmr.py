"""Minimum redundancy, maximum relevance, as in R's mRMRe."""

import numpy as np

from .._engines.sorted_runs.difference import divide
from .._engines.sorted_runs.measures import MOMENTS
from .._engines.sorted_runs.summary import Summary
from .._inference.statistic import Constants
from ._method import Method
from ._orders import Contrast, Order

_MOST_CANDIDATE_VALUES = 1 << 24


def unit_columns(values: np.ndarray) -> np.ndarray:
    """Centre columns and scale them to length 1, so that products are correlations. Missing values become 0."""
    present = ~np.isnan(values)
    centred = np.where(present, values, 0)
    centred -= centred[present.argmax(axis=0), np.arange(values.shape[1])]  # Constants become exact zeros.
    centred *= present
    centred -= centred.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    centred *= present
    norm = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    centred /= np.where(norm > 0, norm, 1)
    return centred


def _information(correlation: np.ndarray) -> np.ndarray:
    return -0.5 * np.log1p(-np.minimum(correlation**2, 1 - 1e-12))


def mrmr(values: np.ndarray, correlation: np.ndarray, depth: int) -> np.ndarray:
    """Order `depth` columns by information on the class less mean information on those already taken."""
    unit = unit_columns(values)
    relevance = _information(correlation)
    redundancy = np.zeros(len(relevance))
    taken: list[int] = []
    for step in range(min(depth, len(relevance))):
        best = int(np.argmax(relevance - redundancy / max(step, 1)))
        taken.append(best)
        relevance[best] = -np.inf
        redundancy += _information(unit[:, best] @ unit)
    return np.array(taken, int)


def class_correlation(summary: Summary, constants: Constants) -> np.ndarray:
    """Return each gene's correlation with the class."""
    difference = summary.classical
    return divide(difference.effect, np.hypot(difference.effect, np.sqrt(difference.df) * difference.pooled_error), 0)


def _order(contrast: Contrast, strength: np.ndarray, pvals: np.ndarray | None) -> np.ndarray:
    """Take the top genes by mRMR, and the rest by their correlation with the class."""
    depth = contrast.depth or 200
    room = max(_MOST_CANDIDATE_VALUES // contrast.n_samples, 2 * depth)
    relevant = np.flatnonzero(strength > 0)
    candidates = relevant if len(relevant) <= room else np.sort(contrast.best(-strength, depth=room)[:room])
    if len(candidates):
        candidates = candidates[mrmr(contrast.values(candidates), strength[candidates], depth)]
    return contrast.after(candidates, contrast.best(-strength))


METHOD = Method(needs=MOMENTS, score=class_correlation, order=Order(_order), permutes="never")
