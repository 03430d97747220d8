"""Fold changes, from effects in the data's own units."""

import numpy as np
import pandas as pd

from .scale import ValueScale


def log_fold_changes(
    effects: pd.DataFrame, scale: ValueScale, smallest_value: float, n_smaller: int | None
) -> np.ndarray:
    """Return log2 ratios, or NaN where there is none. `n_smaller` is the size of the smaller of two classes, if any."""
    effect = effects["effect"].to_numpy()
    if scale.name is None or (scale.name == "linear" and n_smaller is None):
        return np.full(len(effect), np.nan)
    if scale.name not in ("linear", "log1p") or n_smaller is None:
        return effect * (1.0 if scale.name == "log2" else np.log2(scale.log_base))
    means = effects[["mean_group", "mean_reference"]].to_numpy()
    with np.errstate(all="ignore"):
        if scale.name == "log1p":  # As in scanpy.
            means, smallest_value = (
                np.expm1(np.maximum(x, 0) * np.log(scale.log_base)) for x in (means, smallest_value)
            )
        # A class without any signal is taken to hold half of the least that one sample could have shown.
        floor = (
            smallest_value / (2 * n_smaller)
            if np.isfinite(smallest_value)
            else means.max(axis=1, keepdims=True) / (2 * n_smaller)
        )
        logs = np.log2(np.where(means > -1e-9 * floor, np.maximum(means, floor), np.nan))
    return np.where(np.isfinite(effect), logs[:, 0] - logs[:, 1], np.nan)
