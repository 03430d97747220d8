"""Name points in a lane at either side of the data, where the names cannot collide."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from ._style import FONT_SIZE, GREY, label, size_in_inches

LINE_INCHES = 0.16
CHARACTER_INCHES = 0.08
MOST_CHARACTERS = 18
WIDEST_LANE = 0.27


def call_out(ax: Axes, x: np.ndarray, y: np.ndarray, names: Sequence[object]) -> None:
    """Widen the x axis and join each point to its name: on the left for x < 0. The first names go first."""
    width, height = size_in_inches(ax)
    step = LINE_INCHES / height
    texts = [label(name, MOST_CHARACTERS) for name in names]
    sides = [np.flatnonzero(side)[: int(1 / step)] for side in (x < 0, x >= 0)]
    lanes = np.array([max((len(texts[i]) + 1 for i in side), default=0) * CHARACTER_INCHES / width for side in sides])
    # Long names in narrow Axes get smaller letters, so that they neither leave their lane nor crowd the data.
    shrink = WIDEST_LANE / max(WIDEST_LANE, lanes.max())
    lanes *= shrink
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    span = (right - left) / (1 - sum(lanes))
    ax.set_xlim(left - lanes[0] * span, right + lanes[1] * span)
    for side, edge, inner_end in zip(sides, (lanes[0], 1 - lanes[1]), (1, 0), strict=True):
        # Of tied points the outermost gets the highest name, so that their lines do not cross.
        points = side[np.lexsort((np.abs(x[side]), y[side]))]
        for point, level in zip(points, _spread((y[points] - bottom) / (top - bottom), step), strict=True):
            ax.annotate(
                texts[point],
                (x[point], y[point]),
                (edge, level),
                textcoords="axes fraction",
                ha="right" if inner_end else "left",
                va="center",
                fontsize=(FONT_SIZE - 1) * max(shrink, 0.6),
                arrowprops={"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "relpos": (inner_end, 0.5)},
            )


def _spread(levels: np.ndarray, step: float) -> np.ndarray:
    """Move rising levels at least `step` apart, within 0 and 1."""
    offsets = step * np.arange(len(levels))
    lowest = np.maximum.accumulate(np.maximum(levels - offsets, step / 2))
    return np.minimum(lowest, 1 - step * (len(levels) - 0.5)) + offsets
