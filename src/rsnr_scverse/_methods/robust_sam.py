"""Robust SAM (Shahjaman et al.): SAM's d from minimum β-divergence estimates."""

import numpy as np

from .._engines.sorted_runs.measures import ROBUST
from .._engines.sorted_runs.summary import Summary
from .._inference.statistic import Constants
from ._method import Method
from ._orders import BY_PVALUE
from ._s0 import fit_s0


def _d(summary: Summary, fitted: Constants) -> np.ndarray:
    return summary.robust.over((summary.robust.pooled_error + fitted["s0"]) * summary.robust.welch_factor)


METHOD = Method(needs=ROBUST, fit=lambda summary: fit_s0(summary.robust), score=_d, order=BY_PVALUE, has_sam_plot=True)
