"""The look that all plots share: colours, figure size, legends and safe labels."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import BboxTransformFrom, offset_copy
from numpy.typing import ArrayLike

# Okabe and Ito's colours, then Paul Tol's muted ones: both are made for colour-blind readers.
PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#332288"),
    *("#882255", "#999933", "#44AA99", "#117733", "#AA4499", "#661100"),
)
LINE_STYLES = ("-", "--", "-.", ":")
MARKERS = "osD^vPX<>ph*d"
DARK, GREY, LIGHT = "#333333", "#888888", "#CCCCCC"
FONT_SIZE = 9
CHARACTERS_PER_INCH = 12
MARGIN_INCHES = 0.15
_OWN_AXES = "plot"


def colors_of(names: Iterable[object]) -> dict[str, str]:
    """Give each name a colour of the palette, in order."""
    return dict(zip(map(str, names), cycle(PALETTE)))


def shorten(text: object, most: int = 32) -> str:
    """Cut a long name in the middle, as names often differ only at their end."""
    line = " ".join(str(text).split())
    return line if len(line) <= most else f"{line[: most - most // 3 - 1]}…{line[-(most // 3) :]}"


def label(text: object, most: int = 32) -> str:
    """Make a user's text fit, and keep matplotlib from reading it as a formula."""
    return shorten(text, most).replace("$", r"\$")


@contextmanager
def canvas(ax: Axes | None, width: float, height: float, title: str) -> Iterator[Axes]:
    """Yield the user's Axes, or new ones of this size in inches, in a figure that fits their labels."""
    if ax is not None and not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes or None, not {type(ax).__name__}.")
    is_new = ax is None
    if ax is None:
        import matplotlib.pyplot as plt

        whole = {"left": 0, "right": 1, "bottom": 0, "top": 1}
        ax = plt.subplots(figsize=(width, height), gridspec_kw=whole, subplot_kw={"gid": _OWN_AXES}, layout="none")[1]
    lines = textwrap.wrap(title, max(20, int(size_in_inches(ax)[0] * CHARACTERS_PER_INCH)))
    ax.set_title("\n".join(label(line, len(line)) for line in lines), fontsize=FONT_SIZE + 1)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(False)
    ax.tick_params(labelsize=FONT_SIZE)
    for axis in (ax.xaxis, ax.yaxis):
        axis.offsetText.set_fontsize(FONT_SIZE)
        axis.label.set_fontsize(FONT_SIZE)
    yield ax
    figure = ax.get_figure(root=True)
    if is_new and figure is not None and (box := ax.get_tightbbox()) is not None:
        box = box.padded(MARGIN_INCHES * figure.dpi)
        place = ax.bbox.transformed(BboxTransformFrom(box)).frozen()
        figure.set_size_inches(box.width / figure.dpi, box.height / figure.dpi)
        ax.set_position(place)
        ax.set_in_layout(True)
        # This keeps making room when the user changes labels or size.
        figure.set_layout_engine("constrained", w_pad=MARGIN_INCHES, h_pad=MARGIN_INCHES)


def size_in_inches(ax: Axes) -> tuple[float, float]:
    """Return the width and height of the data area."""
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def dot(color: str, text: str, marker: str = "o") -> Line2D:
    """Make a legend entry for points."""
    return Line2D([], [], color=color, marker=marker, markersize=5, linestyle="", label=text)


def add_legend(ax: Axes, handles: Sequence[Artist], title: str = "", *, span: float = 1) -> None:
    """Put the legend under the labelled x axis, in as few rows as fit: there it takes no width from the data."""
    if not handles:
        return
    figure, dpi = ax.get_figure(root=True), ax.figure.dpi
    labels = ax.xaxis.get_tightbbox() if ax.axison else None
    under_labels = offset_copy(ax.transAxes, figure, y=0 if labels is None else (labels.y0 - ax.bbox.y0) / dpi)
    for n_columns in sorted({-(-len(handles) // n_rows) for n_rows in range(1, len(handles) + 1)}, reverse=True):
        legend = ax.legend(
            handles=handles,
            title=title,
            title_fontsize=FONT_SIZE,
            loc="upper center",
            bbox_to_anchor=(span / 2, 0),
            bbox_transform=under_labels,
            ncols=n_columns,
            frameon=False,
            fontsize=FONT_SIZE,
            borderaxespad=0.2,
            columnspacing=1.2,
            handlelength=1.5,
            handletextpad=0.4,
        )
        if (box := legend.get_window_extent()).width <= span * ax.bbox.width:
            break
    if ax.get_gid() != _OWN_AXES:
        # As with a colour bar, the room comes out of the user's Axes, so that their neighbours are left alone.
        place, in_layout = ax.get_position(original=True), ax.get_in_layout()
        taken = place.height * min(box.height / ax.bbox.height, 0.5)
        ax.set_position((place.x0, place.y0 + taken, place.width, place.height - taken))
        ax.set_in_layout(in_layout)


def minus_log10(pvals: ArrayLike) -> np.ndarray:
    """Put p-values on a plot's scale; one that underflowed to zero stays on it."""
    return -np.log10(np.maximum(np.asarray(pvals, float), np.finfo(float).tiny))
