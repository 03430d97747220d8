"""The genes that methods share."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from .. import get
from .._methods import METHODS
from .._results.ranking import StoredRanking
from ._groups import contrast_names, tested_genes
from ._rows import Rows
from ._style import DARK, FONT_SIZE, LIGHT, canvas, colors_of

MOST_COMBINATIONS = 20
# Centres of unit circles.
VENN_CENTRES = {2: [(-0.55, 0), (0.55, 0)], 3: [(-0.55, 0.32), (0.55, 0.32), (0, -0.635)]}


def overlap(
    adata: AnnData,
    *,
    methods: Sequence[str] | None = None,
    group: str | None = None,
    within: str | None = None,
    n_genes: int = 200,
    key: str = "rank_genes_robust",
    ax: Axes | None = None,
) -> Axes:
    """Draw how the methods' top genes overlap: a Venn diagram, or for over three methods an UpSet plot.

    There, a bar counts the genes that exactly the marked methods select.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust`.
    methods
        The methods to compare; by default all that were run.
    group
        The class whose ranking to use; by default the first.
    within
        The cell type to show, of a ranking by type.
    n_genes
        How many genes to take from the top of each method's ranking.
    key
        Where in `uns` the ranking is.
    ax
        Axes to draw on.

    Returns
    -------
    The Axes.

    See Also
    --------
    rsnr_scverse.get.overlap : Lists the genes.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", methods=("t_test", "sam", "robust_sam"), n_perms=0)
    >>> ax = rs.pl.overlap(adata)
    """
    stored = StoredRanking(adata, key, within)
    stored.need_one_type()
    table = tested_genes(get.overlap(adata, methods=methods, group=group, within=within, n_genes=n_genes, key=key))
    table = table[table["group"] == table["group"].iloc[0]]
    chosen = table.select_dtypes(bool)
    colors = colors_of(stored.methods)
    colors = {METHODS[method].title: colors[method] for method in chosen}
    title = f"Top {chosen.sum().max():,} genes: {contrast_names(table.head(1)).iloc[0]}"
    counts = chosen.value_counts()
    if len(colors) in VENN_CENTRES:
        with canvas(ax, 3.6, 4 if len(colors) == 3 else 2.7, title) as ax:
            _draw_venn(ax, counts, colors)
    else:
        rows = Rows([""] * min(len(counts), MOST_COMBINATIONS))
        with canvas(ax, 3 + 0.22 * len(colors), rows.inches, title) as ax:
            _draw_upset(ax, counts, colors, rows)
    return ax


def _draw_venn(ax: Axes, counts: pd.Series, colors: dict[str, str]) -> None:
    centres = np.array(VENN_CENTRES[len(colors)])
    for (x, y), (method, color) in zip(centres, colors.items(), strict=True):
        ax.add_patch(Circle((x, y), 1, facecolor=(color, 0.25), edgecolor=color, linewidth=1.5))
        ax.text(1.4 * x, y + (1.14 if y >= 0 else -1.16), method, ha="center", va="center", fontsize=FONT_SIZE)
    for region in product((False, True), repeat=len(colors)):
        if any(region):
            x, y = centres[list(region)].mean(axis=0) * (1.7 if sum(region) == 1 else 2.1)
            ax.text(x, y, f"{counts.get(region, 0):,}", ha="center", va="center", fontsize=FONT_SIZE + 2)
    ax.update_datalim([(0, 1.3 + centres[0, 1]), (0, centres[-1, 1] - (1.3 if len(colors) == 3 else 1))])
    ax.autoscale()
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()


def _draw_upset(ax: Axes, counts: pd.Series, colors: dict[str, str], rows: Rows) -> None:
    shown = counts.head(len(rows.names))
    ax.bar_label(ax.barh(rows.positions, shown, color=DARK), padding=3, fontsize=FONT_SIZE)
    # The matrix of dots stands left of the bars, on their axis.
    step = shown.max() / 12
    columns = step * np.arange(-len(colors), 0)
    for level, members in zip(rows.positions, shown.index, strict=True):
        marked = columns[list(members)]
        ax.plot(marked[[0, -1]], [level, level], color=DARK, linewidth=1, zorder=1.5)
        ax.scatter(columns, np.full(len(columns), level), s=12, color=LIGHT, linewidths=0)
        ax.scatter(marked, np.full(len(marked), level), s=42, c=np.array([*colors.values()])[list(members)], zorder=2)
    ax.set_xticks(columns, list(colors), rotation=90)
    ax.set(yticks=[], ylim=rows.limits, xlim=(columns[0] - step / 2, 1.15 * shown.max()))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    if len(shown) < len(counts):
        ax.set_xlabel(f"The {len(shown)} largest of {len(counts)} combinations")
