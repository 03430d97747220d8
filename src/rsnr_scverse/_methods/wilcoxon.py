"""Wilcoxon's rank-sum test, or for pairs the signed-rank test."""

import numpy as np
from scipy.special import ndtr

from .._engines.sorted_runs.difference import divide
from .._engines.sorted_runs.summary import RANK_SUM, Summary
from .._inference.statistic import Constants
from ._method import Method
from ._orders import BY_PVALUE


def _z(summary: Summary, constants: Constants) -> np.ndarray:
    return divide(summary[RANK_SUM][..., 0], summary[RANK_SUM][..., 1], 0) * summary.classical.testable


def _pvalue(summary: Summary, constants: Constants) -> np.ndarray:
    # SciPy's defaults: a continuity correction for the rank-sum test, none for the signed-rank test.
    correction = 0 if summary.paired else divide(np.array(0.5), summary[RANK_SUM][..., 1], 0)
    return np.minimum(2 * ndtr(correction - np.abs(_z(summary, constants))), 1)


METHOD = Method(
    needs=(RANK_SUM,), score=_z, pvalue=_pvalue, order=BY_PVALUE, permutes="within batches", recentres=False
)
