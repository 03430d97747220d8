"""One labelled row per item, under a heading per block: names stay level and never collide."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes

from ._style import FONT_SIZE, label, size_in_inches

ROW_INCHES = 0.19
MOST_ROWS = 300


class Rows:
    """Positions for `names`, top down. Equal neighbours in `blocks` share a heading, unless all do."""

    def __init__(self, names: Iterable[object], blocks: Iterable[object] = ()) -> None:
        self.names = list(names)
        if len(self.names) > MOST_ROWS:
            raise ValueError(f"{len(self.names):,} rows do not fit a figure. Ask for at most {MOST_ROWS}.")
        blocks = list(blocks)
        starts = [i for i, block in enumerate(blocks) if i == 0 or block != blocks[i - 1]]
        starts = starts if len(starts) > 1 else []
        rows = np.arange(len(self.names))
        self.positions = rows + 1.4 * np.searchsorted(starts, rows, side="right")
        self.headings = {self.positions[start] - 1: blocks[start] for start in starts}
        self.limits = (self.positions[-1] + 0.7, -0.7)
        self.inches = max(1.0, ROW_INCHES * (self.limits[0] - self.limits[1]))

    def write_names(self, ax: Axes, most: int = 32) -> None:
        """Label the rows on the left."""
        texts = [label(name, most) for name in self.names] + [label(text, 52) for text in self.headings.values()]
        ax.set_yticks([*self.positions, *self.headings], texts, fontsize=self._font_size(ax))
        for heading in ax.get_yticklabels()[len(self.names) :]:
            heading.set_fontweight("bold")
        ax.set_ylim(*self.limits)
        ax.tick_params(axis="y", length=0)

    def write_notes(self, ax: Axes, notes: Sequence[str], title: str) -> None:
        """Add a column of figures on the right."""
        side = ax.secondary_yaxis("right")
        side.set_yticks(self.positions, notes, fontsize=self._font_size(ax))
        side.set_ylabel(title, fontsize=FONT_SIZE, labelpad=8)
        side.tick_params(length=0)
        side.spines["right"].set_visible(False)

    def _font_size(self, ax: Axes) -> float:
        # A user's Axes may be lower than the rows need.
        return FONT_SIZE * min(1, 1.15 * size_in_inches(ax)[1] / self.inches)


def rows_per_block(n_blocks: int, alone: int) -> int:
    """Choose how many rows each block shows by default."""
    return min(alone, max(3, 30 // n_blocks))
