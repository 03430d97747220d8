"""How often each gene was chosen."""

from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from .. import get
from .._checks import check_count
from ._cv_choices import method_title, panel_size, pick
from ._gene_names import display_names
from ._rows import Rows
from ._style import canvas, colors_of


def stability(
    adata: AnnData,
    *,
    method: str | None = None,
    n_genes: int | str | None = None,
    n_top: int = 25,
    gene_symbols: str | None = None,
    key: str = "classify",
    ax: Axes | None = None,
) -> Axes:
    """Draw the share of splits in which a method chose each gene.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.classify`.
    method
        One of the methods that were tried; by default the first.
    n_genes
        One of the numbers of genes that were tried; by default the middle one.
    n_top
        How many of the most frequent genes to show.
    gene_symbols
        Column of `var` with the names to show.
    key
        Where in `uns` the result is.
    ax
        Axes to draw on.

    Returns
    -------
    The Axes.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.classify(adata, "label", classifiers="lda", n_splits=10)
    >>> ax = rs.pl.stability(adata)
    """
    table = get.stability(adata, key=key)
    colors = colors_of(table["method"].unique())
    table = pick(pick(table, "method", method), "n_genes", n_genes).head(check_count(n_top, "n_top", 1))
    first = table.iloc[0]
    rows = Rows(display_names(adata, table["names"], gene_symbols))
    title = f"{method_title(first['method'])}, {panel_size(table)}: stability {first['stability']:.2f}"
    with canvas(ax, 3.6, rows.inches, title) as ax:
        ax.barh(rows.positions, table["frequency"], color=colors[first["method"]])
        rows.write_names(ax)
        ax.set(xlim=(0, 1), xlabel="Splits that chose the gene")
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax
