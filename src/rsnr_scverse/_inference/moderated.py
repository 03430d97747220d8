"""The moderated t-statistic (Smyth 2004), with Welch's allowance for unequal variances."""

import numpy as np
from scipy.special import digamma, polygamma, stdtr

from .._engines.sorted_runs.difference import Difference

_MOST_DF = 1e6


def fit_variance_prior(variance: np.ndarray, df: np.ndarray) -> tuple[float, float]:
    """Return the prior's variance and degrees of freedom, by matching the moments of the log variances."""
    variance, df = variance[variance > 0], df[variance > 0]
    if len(variance) < 3:
        return 0.0, 0.0
    halves, which = np.unique(df / 2, return_inverse=True)
    logs = np.log(np.maximum(variance, 1e-5 * np.median(variance))) + (np.log(halves) - digamma(halves))[which]
    excess = logs.var(ddof=1) - polygamma(1, halves)[which].mean()
    half_df = _invert_trigamma(excess) if excess > 2 / _MOST_DF else _MOST_DF / 2
    return float(np.exp(logs.mean() + digamma(half_df) - np.log(half_df))), 2 * half_df


def _invert_trigamma(value: float) -> float:
    # Trigamma falls steadily and is nearly straight on log axes.
    grid = np.geomspace(_MOST_DF, 1e-3, 2000)
    return float(np.exp(np.interp(np.log(value), np.log(polygamma(1, grid)), np.log(grid))))


def moderated_t(difference: Difference, prior_variance: np.ndarray, prior_df: np.ndarray) -> np.ndarray:
    """Return t, which is limma's for classes of equal size."""
    squares = prior_df * prior_variance + difference.df * difference.pooled_variance
    error = np.sqrt(squares / (prior_df + difference.df) * difference.leverage)
    return difference.over(error * difference.welch_factor)


def moderated_df(difference: Difference, prior_df: np.ndarray) -> np.ndarray:
    """Return t's degrees of freedom. The prior steadies the pooled variance, but not Welch's factor."""
    factor_noise = np.maximum(1 / difference.welch_df(equal_variances=True) - 1 / difference.df, 0)
    return 1 / (factor_noise + 1 / (prior_df + difference.df))


def two_sided(t: np.ndarray, df: np.ndarray) -> np.ndarray:
    """Return the p-values of t."""
    return 2 * stdtr(df, -np.abs(t))


def half_squared_z(t: np.ndarray, df: np.ndarray) -> np.ndarray:
    """Return z² / 2 for the normal deviate as rare as t (Wallace 1959), which has an exponential tail."""
    return ((8 * df + 1) / (8 * df + 3)) ** 2 * df / 2 * np.log1p(t * t / df)
