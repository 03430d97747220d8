"""The most enriched gene sets, or the categories that hold most genes."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from .. import get
from .._checks import check_choice, check_count
from ._groups import contrast_names
from ._rows import Rows, rows_per_block
from ._style import LIGHT, PALETTE, add_legend, canvas, colors_of, minus_log10

SOURCE_NAMES = {
    "custom": "",
    "kegg": "KEGG",
    "go_bp": "GO biological process",
    "go_cc": "GO cellular component",
    "go_mf": "GO molecular function",
}


def enrichment(
    adata: AnnData,
    *,
    kind: str = "significance",
    group: str | None = None,
    source: str | None = None,
    n_terms: int | None = None,
    pval_cutoff: float = 0.05,
    key: str = "enrich",
    ax: Axes | None = None,
) -> Axes:
    """Draw a bar per gene set, in a block per group and collection.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.enrich`.
    kind
        ``"significance"`` shows the smallest p-values. ``"counts"`` shows the sets that hold most of the
        selected genes, as in a summary of GO categories.
    group, source
        Show only this class, or this collection.
    n_terms
        Sets per block; by default 15, or fewer if there are many blocks.
    pval_cutoff
        Colour the sets whose adjusted p-value is below this.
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
    >>> rs.tl.rank_genes_robust(adata, "label", n_perms=0)
    >>> rs.tl.enrich(adata, {"ABL1 probes": ["1635_at", "1636_g_at", "39730_at"]}, n_genes=20)
    >>> ax = rs.pl.enrichment(adata)
    """
    check_choice(kind, ("significance", "counts"), "kind")
    table = get.enrichment(adata, group=group, source=source, key=key).query("overlap > 0")
    if table.empty:
        raise ValueError("No gene set holds a selected gene. Run tl.enrich with more genes or other sets.")
    parts = pd.DataFrame({"group": contrast_names(table), "source": table["source"].replace(SOURCE_NAMES)})
    varies = parts.nunique() > 1
    table["block"] = _joined(parts.loc[:, varies])
    table["order"] = pd.factorize(table["group"])[0] * len(table) + np.unique(table["source"], return_inverse=True)[1]
    n_terms = rows_per_block(table["block"].nunique(), 15) if n_terms is None else n_terms
    table["weakness"] = -table["overlap"] if kind == "counts" else table["pvals"]
    table = table.sort_values(["order", "weakness"]).groupby("order").head(check_count(n_terms, "n_terms", 1))
    # A bare ID, such as hsa03030 or GO:0006260, tells a reader nothing.
    is_id = table["term"].str.fullmatch(r"[A-Za-z:_-]*\d{3,}") & ~table["description"].str.match(r"$|https?:|(na|NA)$")
    rows = Rows(table["description"].where(is_id, table["term"]), table["block"])
    with canvas(ax, 3, rows.inches, _joined(parts.loc[:, ~varies]).iloc[0]) as ax:
        rows.write_names(ax, most=52)
        if kind == "counts":
            colors = table["block"].map(colors_of(table["block"].unique()))
            ax.barh(rows.positions, table["overlap"], color=list(colors))
            rows.write_notes(ax, [f"{row.overlap}/{row.n_query}" for row in table.itertuples()], "Of all selected")
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
            ax.set_xlabel("Selected genes in the set")
        else:
            _draw_significance(ax, table, rows, pval_cutoff)
    return ax


def _joined(parts: pd.DataFrame) -> pd.Series:
    return pd.Series([", ".join(filter(None, row)) for row in parts.to_numpy()], index=parts.index)


def _draw_significance(ax: Axes, table: pd.DataFrame, rows: Rows, cutoff: float) -> None:
    colors = np.where(table["pvals_adj"] < cutoff, PALETTE[0], LIGHT)
    ax.barh(rows.positions, minus_log10(table["pvals"]), color=list(colors))
    notes = [f"{row.pvals_adj:.2g} ({row.overlap}/{row.set_size})" for row in table.itertuples()]
    notes_inches = rows.write_notes(ax, notes, "Adjusted p\n(hits/size)")
    ax.set(xlabel="−log10 p", xlim=(0, None))
    meanings = {PALETTE[0]: f"adjusted p < {cutoff:g}", LIGHT: "not significant"}
    add_legend(ax, [Patch(color=color, label=meanings[color]) for color in meanings if color in colors], notes_inches)
