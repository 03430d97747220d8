"""Effect against evidence."""

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes

from .._checks import check_choice, check_count
from ._callouts import call_out
from ._gene_cloud import draw_cloud, mark_greedy
from ._gene_names import display_names
from ._groups import one_contrast, ranking_title, score_name, side_colors
from ._style import add_legend, canvas, minus_log10

LEAST_SHARE_WITH_RATIO = 0.9
# A class of zeros gives a ratio near 2³⁰, which would squeeze all other genes together.
LARGEST_LOG_RATIO = 10


def volcano(
    adata: AnnData,
    *,
    method: str | None = None,
    group: str | None = None,
    effect: str = "auto",
    pval_cutoff: float = 0.05,
    n_labels: int = 10,
    gene_symbols: str | None = None,
    key: str = "rank_genes_robust",
    ax: Axes | None = None,
) -> Axes:
    """Draw each gene's p-value against its fold change; without p-values, its absolute score.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust`.
    method, group
        The ranking to show; by default the first method and the first group.
    effect
        ``"logfoldchanges"`` or ``"scores"``. ``"auto"`` takes the fold change unless over a tenth of the
        genes with a score lack one. The axis label counts the genes that cannot be shown.
    pval_cutoff
        Colour the genes whose adjusted p-value is below this.
    n_labels
        How many of the highest genes to name.
    gene_symbols
        Column of `var` with the names to show.
    key
        Where in `uns` the ranking is.
    ax
        Axes to draw on.

    Returns
    -------
    The Axes.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", methods="robust_t")
    >>> ax = rs.pl.volcano(adata)
    """
    check_choice(effect, ("auto", "logfoldchanges", "scores"), "effect")
    check_count(n_labels, "n_labels", 0)
    table = one_contrast(adata, method, group, key)
    has_ratio = np.isfinite(table["logfoldchanges"])
    if effect == "auto":
        enough = has_ratio[table["signed_scores"] != 0].mean() >= LEAST_SHARE_WITH_RATIO
        effect = "logfoldchanges" if enough else "scores"
    if effect == "logfoldchanges":
        if not has_ratio.any():
            raise ValueError("No gene has a fold change. Pass effect='scores', or rank with an explicit scale.")
        table = table[has_ratio]
        x, x_name = table[effect].clip(-LARGEST_LOG_RATIO, LARGEST_LOG_RATIO).to_numpy(), "log2 fold change"
        x_name += f", cut at ±{LARGEST_LOG_RATIO}" if (x != table[effect]).any() else ""
        x_name += "" if has_ratio.all() else f" ({(~has_ratio).sum():,} genes have none)"
    else:
        x, x_name = table["signed_scores"].to_numpy(), score_name(table)
    strength = table["signed_scores"].abs().to_numpy()
    has_pvals = table["pvals"].notna().any()
    y = minus_log10(table["pvals"].fillna(1)) if has_pvals else strength
    top = np.lexsort((-strength, -y))[:n_labels]
    names = display_names(adata, table["names"].iloc[top], gene_symbols)
    with canvas(ax, 5, 3.6, ranking_title(table)) as ax:
        handles = draw_cloud(ax, x, y, table, side_colors(adata, key, table.iloc[0]), pval_cutoff)
        handles += mark_greedy(ax, x, y, table)
        ax.set(xlabel=x_name, ylabel="−log10 p" if has_pvals else "Absolute score")
        call_out(ax, x[top], y[top], names)
        add_legend(ax, handles)
    return ax
