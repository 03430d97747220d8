"""How many genes change in each cell type."""

from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from .. import get
from .._methods import METHODS
from .._results.ranking import StoredRanking
from ._groups import Side, contrast_names, sides_of
from ._rows import Rows
from ._style import DARK, FONT_SIZE, GREY, PALETTE, add_legend, canvas, label


def overview(
    adata: AnnData,
    *,
    method: str | None = None,
    pval_cutoff: float = 0.05,
    key: str = "rank_genes_robust",
    ax: Axes | None = None,
) -> Axes:
    """Draw the numbers of raised and lowered genes in each cell type or class, beside the numbers of samples.

    A type with more cells or samples has more power, so a longer bar need not mean a stronger response.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust`.
    method
        One of the methods that were run; by default the first.
    pval_cutoff
        Count the genes whose adjusted p-value is below this.
    key
        Where in `uns` the ranking is.
    ax
        Axes to draw on.

    Returns
    -------
    The Axes.

    See Also
    --------
    rsnr_scverse.get.overview : Gives the numbers, and why a type was not tested.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", n_perms=0)
    >>> ax = rs.pl.overview(adata)
    """
    table, stored = get.overview(adata, method=method, pval_cutoff=pval_cutoff, key=key), StoredRanking(adata, key)
    is_tested = table["n_tested"].notna().to_numpy()
    tested, contrasts = table[is_tested], contrast_names(table[["group", "reference"]])
    title, is_one_contrast = METHODS[stored.choose_method(method)].title, contrasts[is_tested].nunique() == 1
    if stored.within is None:
        rows = Rows(contrasts)
    elif is_one_contrast:
        rows, title = Rows(table["within"]), f"{title}: {contrasts[is_tested].iloc[0]}"
    else:
        rows = Rows(contrasts, table["within"])
    sides = (Side(PALETTE[1], "higher in the class"), Side(PALETTE[0], "lower in the class"))
    if is_one_contrast or not stored.has_classes:
        sides = sides_of(adata, stored, tested.iloc[0])
    lengths = [tested["n_up"], -tested["n_down"]] if stored.directed else [tested["n_significant"]]
    reach = 1.4 * max(1, *(abs(each).max() for each in lengths))
    with canvas(ax, 4, rows.inches, title) as ax:
        for side, sign, counts in zip(sides, (1, -1), lengths, strict=False):
            ax.barh(rows.positions[is_tested], counts.to_numpy(int), color=side.color)
            for level, count in zip(rows.positions[is_tested], counts, strict=True):
                _write(ax, f"{abs(count):,}", count, level, sign, DARK)
        for level in rows.positions[~is_tested]:
            _write(ax, "not tested", 0, level, 1, GREY)
        ax.axvline(0, color=DARK, linewidth=0.8)
        ax.set(xlabel=f"Genes with adjusted p < {pval_cutoff:g}", xlim=(-reach * stored.directed, reach))
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        ax.xaxis.set_major_formatter(lambda value, _: f"{abs(value):,.0f}")
        if stored.directed:
            add_legend(ax, [Patch(color=color, label=label(meaning, 40)) for color, meaning in sides[::-1]])
        rows.write_names(ax, most=44)
        form = "{0.n_group:,} vs {0.n_reference:,}" if stored.has_classes else "{0.n_group:,}"
        notes = [form.format(row) if known else "" for row, known in zip(table.itertuples(), is_tested, strict=True)]
        rows.write_notes(ax, notes, "Samples")
    return ax


def _write(ax: Axes, text: str, x: float, y: float, sign: int, color: str) -> None:
    place = {"xytext": (3 * sign, 0), "textcoords": "offset points", "ha": "left" if sign > 0 else "right"}
    ax.annotate(text, (x, y), va="center", fontsize=FONT_SIZE, color=color, **place)  # type: ignore[arg-type]
