"""SAM's plot of observed against expected scores."""

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes

from .. import get
from .._checks import check_count
from .._results.ranking import StoredRanking
from ._callouts import call_out
from ._gene_cloud import draw_cloud
from ._gene_names import display_names
from ._groups import ranking_title, sides_of, tested_genes
from ._style import GREY, add_legend, canvas


def sam(
    adata: AnnData,
    *,
    method: str | None = None,
    group: str | None = None,
    within: str | None = None,
    pval_cutoff: float = 0.05,
    n_labels: int = 10,
    gene_symbols: str | None = None,
    key: str = "rank_genes_robust",
    ax: Axes | None = None,
) -> Axes:
    """Draw the sorted SAM scores against those to expect by chance.

    Genes without an effect follow the diagonal.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust`.
    method
        ``"robust_sam"`` or ``"sam"`` with permutations; by default the first that was run.
    group
        The class to show; by default the first.
    within
        The cell type to show, of a ranking by type.
    pval_cutoff
        Colour the genes whose adjusted p-value is below this.
    n_labels
        How many of the strongest genes to name.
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
    rsnr_scverse.get.sam : Gives the numbers.

    References
    ----------
    Tusher, Tibshirani and Chu (2001), Significance analysis of microarrays applied to the ionizing radiation response,
    PNAS 98:5116–5121.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", methods="robust_sam", n_perms=50)
    >>> ax = rs.pl.sam(adata)
    """
    check_count(n_labels, "n_labels", 0)
    stored = StoredRanking(adata, key, within)
    stored.need_one_type()
    table = tested_genes(get.sam(adata, method=method, group=group, within=within, key=key))
    table = table[table["group"] == table["group"].iloc[0]].assign(signed_scores=lambda rows: rows["observed"])
    x, y = table["expected"].to_numpy(), table["observed"].to_numpy()
    top = np.argsort(-y if stored.raised_first else -np.abs(y), kind="stable")[:n_labels]
    names = display_names(adata, table["names"].iloc[top], gene_symbols)
    with canvas(ax, 5, 3.6, ranking_title(table)) as ax:
        ends = [x.min(), x.max()]
        diagonal = ax.plot(ends, ends, color=GREY, linestyle="--", linewidth=1, label="no effect")
        handles = draw_cloud(ax, x, y, table, sides_of(adata, stored, table.iloc[0]), pval_cutoff)
        ax.set(xlabel="Expected score", ylabel="Observed score")
        add_legend(ax, [*handles, *diagonal])
        call_out(ax, x[top], y[top], names)
    return ax
