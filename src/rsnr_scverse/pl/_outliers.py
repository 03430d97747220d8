"""Where the outliers are."""

from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from .. import get
from .._checks import check_choice, check_count
from .._results.ranking import StoredRanking
from ._gene_names import display_names
from ._groups import sample_colors
from ._rows import Rows
from ._style import DARK, PALETTE, add_legend, canvas, label


def outliers(
    adata: AnnData,
    *,
    by: str = "sample",
    within: str | None = None,
    n_top: int = 25,
    gene_symbols: str | None = None,
    key: str = "rank_genes_robust",
    ax: Axes | None = None,
) -> Axes:
    """Draw the samples or genes with most outlying values. A sample far above the rest may be a bad array.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust`.
    by
        Count per ``"sample"`` or per ``"gene"``.
    within
        The cell type to show, of a ranking by type.
    n_top
        How many to show at most.
    gene_symbols
        Column of `var` with the names to show.
    key
        Where in `uns` the ranking is.
    ax
        Axes to draw on.

    Returns
    -------
    The Axes.

    See Also
    --------
    rsnr_scverse.get.outliers : Gives the numbers, and each outlying value.
    rsnr_scverse.pl.samples : Shows the suspect samples among the others.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", n_perms=0)
    >>> ax = rs.pl.outliers(adata)
    """
    check_choice(by, ("sample", "gene"), "by")
    stored = StoredRanking(adata, key, within)
    stored.need_one_type()
    table = get.outliers(adata, within=within, by="sample" if by == "sample" else "gene", key=key)
    n_with_outliers = (table["n_outliers"] > 0).sum()
    top = table.sort_values("n_outliers", ascending=False, kind="stable").head(
        min(check_count(n_top, "n_top", 1), max(n_with_outliers, 1))
    )
    if by == "sample":
        rows, known = Rows(top["sample"]), sample_colors(adata, stored.params, [*stored.names.values()])
        colors = [known[name] for name in top["group"]]
        handles = [Patch(color=known[name], label=label(name)) for name in top["group"].drop_duplicates().sort_values()]
    else:
        rows, colors, handles = Rows(display_names(adata, top["names"], gene_symbols)), [PALETTE[0]], []
    where = "" if stored.type is None else f" in {stored.type}"
    with canvas(ax, 3.6, rows.inches, f"Most outliers{where}: {len(top):,} of {len(table):,} {by}s") as ax:
        ax.barh(rows.positions, top["n_outliers"], color=colors)
        typical = table["n_outliers"].median()
        median = ax.axvline(typical, color=DARK, ls="--", lw=1, label=f"median of all: {typical:g}")
        ax.set(xlabel="Outlying values", xlim=(0, 1.05 * max(1, top["n_outliers"].max())))
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        add_legend(ax, [*handles, median])
        rows.write_names(ax)
    return ax
