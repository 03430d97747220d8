"""Notice samples on plainly another scale than a panel's training data, from the panel's genes alone.

Each sign is a median or a share over the genes of one sample, so that a single sample can be judged
and some outliers do not count. The profile holds summaries only, no sample's values.
"""

import numpy as np

from .fitting import State
from .preprocessing import class_centres, column_medians

_GREATEST_LOG = 30
_LEAST_GENES = 5


def describe_scale(values: np.ndarray, codes: np.ndarray) -> State:
    """Sum up the training values of a panel."""
    medians, spreads = class_centres(values, codes)
    widest = np.maximum(spreads.max(axis=0), np.ptp(medians, axis=0))
    magnitudes = _magnitudes(values)
    magnitudes = magnitudes[~np.isnan(magnitudes)]
    non_zero = np.abs(values) > 0
    return {
        "magnitudes": np.quantile(magnitudes, [0.05, 0.95]) if len(magnitudes) else np.array([0, np.inf]),
        "negative": np.quantile(_share(values < 0, non_zero), [0.05, 0.95]),
        "whole": float(_share(values == np.round(values), non_zero).mean()),
        "usual": np.array([medians.min(axis=0) - 3 * widest, medians.max(axis=0) + 3 * widest]),
    }


def find_other_scale(profile: State, values: np.ndarray) -> dict[str, np.ndarray]:
    """Give, for each sign of another scale, a description and the samples that show it."""
    present, non_zero = ~np.isnan(values), np.abs(values) > 0
    enough = non_zero.sum(axis=1) >= _LEAST_GENES
    magnitudes, (least, most) = _magnitudes(values), profile["magnitudes"]
    slack = np.where(enough, 3, 20)
    negative, (few, many) = _share(values < 0, non_zero), profile["negative"]
    unusual = _share((values < profile["usual"][0]) | (values > profile["usual"][1]), present)
    counts = (_share(values == np.round(values), non_zero) == 1) & enough
    sized = f"values of a size far from the training data's {least:.3g} to {most:.3g}"
    signed = f"a share of negative values far from the training data's {few:.0%} to {many:.0%}"
    return {
        sized: (magnitudes < least / slack) | (magnitudes > most * slack),
        signed: enough & ((negative > many + 0.4) | ((negative == 0) & (few > 0.2))),
        "most genes far outside their range in training": (unusual > 0.6)
        & (present.sum(axis=1) >= _LEAST_GENES),
        "whole numbers, like counts, unlike the training data": counts
        & (profile["whole"] < 0.1)
        & (most < _GREATEST_LOG),
    }


def _magnitudes(values: np.ndarray) -> np.ndarray:
    return column_medians(np.where(values != 0, np.abs(values), np.nan).T)


def _share(marked: np.ndarray, among: np.ndarray) -> np.ndarray:
    return (marked & among).sum(axis=1) / np.maximum(among.sum(axis=1), 1)
