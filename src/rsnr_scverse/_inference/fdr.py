"""Benjamini–Hochberg adjustment."""

import numpy as np


def benjamini_hochberg(pvals: np.ndarray) -> np.ndarray:
    """Adjust a vector of p-values. SciPy's own would cost a second to import."""
    order = np.argsort(pvals)[::-1]
    adjusted = np.empty(len(pvals))
    adjusted[order] = np.minimum.accumulate(pvals[order] * len(pvals) / np.arange(len(pvals), 0, -1))
    return adjusted
