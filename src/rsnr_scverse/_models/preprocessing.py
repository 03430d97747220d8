"""What happens to the chosen genes before a classifier sees them, learned on training samples only."""

from typing import Literal

import numpy as np

from .fitting import State

Preprocess = Literal["robust", "standard"] | None
MODES = ("robust", "standard", None)

OUTLIER_MADS = 5.0
CLIP_MADS = 1.0
_MAD_TO_SD = 1.4826


def column_medians(values: np.ndarray) -> np.ndarray:
    """Give each column's median without its missing values, and NaN if there are no others."""
    ordered = np.sort(values, axis=0)
    count = (~np.isnan(ordered)).sum(axis=0)
    columns = np.arange(values.shape[1])
    return ordered[(count - 1) // 2, columns] / 2 + ordered[count // 2, columns] / 2


def class_centres(values: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give medians and scaled MADs, as classes × genes. Where a class has no value, the others stand in."""
    medians, spreads = [], []
    for code in range(codes.max() + 1):
        own = values[codes == code]
        medians.append(column_medians(own))
        deviations = np.abs(own - medians[-1])
        spread = _MAD_TO_SD * column_medians(deviations)
        if (tied := spread == 0).any():
            # Mostly equal values, such as the zeros of single cells, must not make outliers of the rest.
            others = deviations[:, tied]
            spread[tied] = column_medians(np.where(others > 0, others, np.nan))
        spreads.append(spread)
    centres = np.array(medians)
    centres = np.where(np.isnan(centres), np.nan_to_num(column_medians(centres)), centres)
    return centres, np.nan_to_num(spreads)


def fit_cleaning(
    values: np.ndarray,
    codes: np.ndarray,
    mode: Preprocess,
    outlier_mads: float = OUTLIER_MADS,
    clip_mads: float = CLIP_MADS,
) -> State:
    """Learn, for each gene, which values to replace and by what, where to clip, and how to standardise."""
    if mode == "robust":
        medians, spreads = class_centres(values, codes)
        # Classes without any spread are as far apart as they can be; that distance is the only unit left.
        spreads = np.where(spreads.any(axis=0), spreads, np.ptp(medians, axis=0))
        state = {
            "fill": medians.min(axis=0) / 2 + medians.max(axis=0) / 2,
            "fences": class_reach(medians, outlier_mads * spreads),
            "limits": class_reach(medians, clip_mads * spreads),
        }
    else:
        present = np.maximum((~np.isnan(values)).sum(axis=0), 1)
        state = {"fill": np.nansum(values, axis=0) / present}
    cleaned = clean(state, values, standardise=False)
    spread = cleaned.std(axis=0, ddof=1)
    centre = cleaned.mean(axis=0)
    varies = spread > 1e-12 * np.abs(centre)
    return {**state, "centre": centre, "spread": np.where(varies, spread, 1.0)}


def clean(state: State, values: np.ndarray, *, standardise: bool) -> np.ndarray:
    """Apply what `fit_cleaning` learned. Each sample is treated alone, and without its label."""
    if "fences" in state:
        informative = (values >= state["fences"][0]) & (values <= state["fences"][1])
        values = np.clip(np.where(informative, values, state["fill"]), *state["limits"])
    else:
        values = np.where(np.isnan(values), state["fill"], values)
    return (values - state["centre"]) / state["spread"] if standardise else values


def class_reach(medians: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Give each gene's lowest and highest value within some distance of a class's median."""
    return np.array([(medians - distances).min(axis=0), (medians + distances).max(axis=0)])
