"""All genes of one contrast as points, the significant ones in their class's colour."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ._groups import Side
from ._style import LIGHT, dot, label


def draw_cloud(
    ax: Axes, x: np.ndarray, y: np.ndarray, table: pd.DataFrame, sides: tuple[Side, Side], cutoff: float
) -> list[Artist]:
    """Draw the rows of a ranking at `x` and `y`, and return the legend entries."""
    significant, up = (table["pvals_adj"] < cutoff).to_numpy(), (table["signed_scores"] >= 0).to_numpy()
    kinds = [(~significant, LIGHT, "no p-value" if table["pvals_adj"].isna().all() else f"adjusted p ≥ {cutoff:g}")]
    kinds += [(significant & up, *sides[0]), (significant & ~up, *sides[1])]
    handles: list[Artist] = []
    for chosen, color, meaning in kinds:
        if chosen.any():
            # As vectors, tens of thousands of points make a PDF slow to open.
            ax.scatter(x[chosen], y[chosen], s=8, color=color, linewidths=0, rasterized=True)
            handles.append(dot(color, f"{label(meaning, 40)} ({chosen.sum():,})"))
    return handles


def mark_greedy(ax: Axes, x: np.ndarray, y: np.ndarray, table: pd.DataFrame) -> list[Artist]:
    """Ring the members of the greedy subset, and return the legend entry if there are any."""
    greedy = table["greedy"].to_numpy(bool)
    if not greedy.any():
        return []
    return [*ax.plot(x[greedy], y[greedy], "o", color="black", fillstyle="none", label="greedy subset")]
