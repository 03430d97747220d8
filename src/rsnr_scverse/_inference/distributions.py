"""Tails of the t and F distributions."""

import numpy as np
from scipy.special import fdtrc, stdtr


def two_sided(t: np.ndarray, df: np.ndarray, tested_df: np.ndarray | None = None) -> np.ndarray:
    """Return the p-values of t or, with the degrees of freedom of a joint test, of the root of F."""
    return 2 * stdtr(df, -np.abs(t)) if tested_df is None else fdtrc(tested_df, df, t * t)


def half_squared_z(t: np.ndarray, df: np.ndarray) -> np.ndarray:
    """Return z² / 2 for the normal deviate as rare as t (Wallace 1959), which has an exponential tail."""
    return ((8 * df + 1) / (8 * df + 3)) ** 2 * df / 2 * np.log1p(t * t / df)


def exponential_tail(strength: np.ndarray, constants: object) -> np.ndarray:
    """Return the log tail of z² / 2, up to a slowly changing term."""
    return -strength
