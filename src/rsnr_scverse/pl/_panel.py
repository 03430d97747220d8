"""The genes of a panel, with their weights."""

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes

from .. import get
from .._checks import check_count
from ._groups import class_colors
from ._rows import Rows
from ._style import GREY, canvas, colors_of, shorten


def panel(
    adata: AnnData, *, n_top: int = 50, gene_symbols: str | None = None, key: str = "panel", ax: Axes | None = None
) -> Axes:
    """Draw each gene of a panel under the class that it marks, with its weight and how often it was chosen.

    Parameters
    ----------
    adata
        Holds a panel from :func:`~rsnr_scverse.tl.fit_panel`.
    n_top
        How many genes to show at most, in the order in which they were chosen.
    gene_symbols
        Column of `var` with the names to show.
    key
        Where in `uns` the panel is.
    ax
        Axes to draw on.

    Returns
    -------
    The Axes.

    See Also
    --------
    rsnr_scverse.get.panel : The same as a table, with what each figure means.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.fit_panel(adata, "label")
    >>> ax = rs.pl.panel(adata)
    """
    whole = get.panel(adata, gene_symbols=gene_symbols, key=key)
    if whole["weight"].isna().all():
        raise ValueError("Panels from release 0.1.0 hold no weights. Run rs.tl.fit_panel again.")
    table = whole.head(check_count(n_top, "n_top", 1)).sort_values(["group", "weight"], ascending=[True, False])
    colors = colors_of(table["group"].cat.categories) | class_colors(adata, whole.attrs["groupby"])
    words = np.where(table["direction"] == "down", " (lower)", "")
    headings = [f"Marks {shorten(group, 26)}" for group in table["group"]]
    rows = Rows([shorten(name, 24) + word for name, word in zip(table["names"], words, strict=True)], headings)
    title = f"A panel of {len(whole)} gene{'' if len(whole) == 1 else 's'}"
    if not rows.headings:
        title += f", marking {shorten(table['group'].iloc[0])}"
    if not np.isnan(whole.attrs["error"]):
        title += f": {whole.attrs['error']:.0%} wrong calls on held-out samples"
    with canvas(ax, 4.6, rows.inches, title) as ax:
        ax.barh(rows.positions, table["weight"], color=[colors[group] for group in table["group"]])
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.set_xlabel("Weight (log-odds for the class)")
        rows.write_names(ax)
        if table["frequency"].notna().all():
            rows.write_notes(ax, [f"{share:.0%}" for share in table["frequency"]], "Folds that chose it")
    return ax
