"""The most enriched gene sets, or the categories that hold most genes."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from .. import get
from .._checks import check_choice, check_count
from ._groups import contrast_columns, contrast_names
from ._rows import Rows, rows_per_block
from ._style import DARK, GREY, LIGHT, PALETTE, add_legend, canvas, colors_of, dot, label, minus_log10

SOURCE_NAMES = {
    "custom": "",
    "kegg": "KEGG",
    "go_bp": "GO biological process",
    "go_cc": "GO cellular component",
    "go_mf": "GO molecular function",
}
COLORS = {"up": PALETTE[1], "down": PALETTE[0], "both": PALETTE[2]}
DOT_AREAS = (14, 130)


def enrichment(
    adata: AnnData,
    *,
    kind: str = "dots",
    group: str | None = None,
    within: str | None = None,
    source: str | None = None,
    direction: str | None = None,
    n_terms: int | None = None,
    pval_cutoff: float = 0.05,
    key: str = "enrich",
    ax: Axes | None = None,
) -> Axes:
    """Draw the most enriched gene sets with their direction, in a block per group and collection.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.enrich`.
    kind
        ``"dots"`` places each set by its adjusted p-value, with its number of selected genes as the size.
        ``"significance"`` draws the plain p-values as bars. ``"counts"`` shows the sets that hold most of the
        selected genes, as in a summary of GO categories.
    group, within, source, direction
        Show only this class, cell type, collection or direction.
    n_terms
        Sets per block; by default 15, or fewer if there are many blocks.
    pval_cutoff
        Fill in the sets whose adjusted p-value is below this.
    key
        Where in `uns` the result is.
    ax
        Axes to draw on.

    Returns
    -------
    The Axes.

    See Also
    --------
    rsnr_scverse.get.enrichment : Gives all sets, with their genes.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", n_perms=0)
    >>> rs.tl.enrich(adata, {"ABL1 probes": ["1635_at", "1636_g_at", "39730_at"]}, n_genes=20)
    >>> ax = rs.pl.enrichment(adata)
    """
    check_choice(kind, ("dots", "significance", "counts"), "kind")
    table = get.enrichment(adata, group=group, within=within, source=source, direction=direction, key=key)
    table = table.query("overlap > 0").copy()
    if table.empty:
        raise ValueError("No gene set holds a selected gene. Run tl.enrich with more genes or other sets.")
    prefixes = table.groupby("source")["term"].transform(_shared_prefix)
    table["term"] = [term.removeprefix(prefix) for term, prefix in zip(table["term"], prefixes, strict=True)]
    sources = table["source"].replace(SOURCE_NAMES).where(prefixes == "", prefixes.str.rstrip("_"))
    sources = sources if sources.nunique() == table["source"].nunique() else table["source"] + ", " + sources
    parts = pd.DataFrame({"group": contrast_names(table), "source": sources})
    varies = parts.nunique() > 1
    table["block"] = _joined(parts.loc[:, varies])
    table["order"] = (
        table.groupby(contrast_columns(table), sort=False).ngroup() * len(table)
        + np.unique(table["source"], return_inverse=True)[1]
    )
    n_terms = rows_per_block(table["block"].nunique(), 15) if n_terms is None else n_terms
    table = _best_of_each_block(table, kind, check_count(n_terms, "n_terms", 1), pval_cutoff)
    # A bare ID, such as hsa03030 or GO:0006260, tells a reader nothing.
    is_id = table["term"].str.fullmatch(r"[A-Za-z:_-]*\d{3,}") & ~table["description"].str.match(r"$|https?:|(na|NA)$")
    rows = Rows(table["description"].where(is_id, table["term"]), table["block"])
    with canvas(ax, 3.4, rows.inches, _joined(parts.loc[:, ~varies]).iloc[0]) as ax:
        if kind == "counts":
            _draw_counts(ax, table, rows)
        elif kind == "dots":
            _draw_dots(ax, table, rows, pval_cutoff)
        else:
            _draw_significance(ax, table, rows, pval_cutoff)
        rows.write_names(ax, most=52)
    return ax


def _shared_prefix(terms: pd.Series) -> str:
    """Find the word that begins all names of a collection, such as HALLMARK_. It is then written once, above them."""
    words = terms.str.extract(r"^([A-Z]{2,}_)\D", expand=False).fillna("")
    return words.iloc[0] if words.nunique() == 1 and terms.nunique() > 1 else ""


def _joined(parts: pd.DataFrame) -> pd.Series:
    return pd.Series([", ".join(filter(None, row)) for row in parts.to_numpy()], index=parts.index)


def _best_of_each_block(table: pd.DataFrame, kind: str, n_terms: int, cutoff: float) -> pd.DataFrame:
    """Share the rows between the directions, significant sets first. Against the rest, raised sets get more."""
    table = table.assign(
        weakness=-table["overlap"] if kind == "counts" else table["pvals"],
        lowered=table["direction"] == "down",
        doubtful=(table["pvals_adj"] >= cutoff) & (kind != "counts"),
    )
    place = table.groupby(["order", "lowered"])["weakness"].rank(method="first")
    table["turn"] = place * np.where(table["lowered"] & (table["reference"] == "rest"), 3, 1)
    best = table.sort_values(["doubtful", "turn", "lowered"]).groupby("order").head(n_terms)
    return best.sort_values(["order", "lowered", "turn"])


def _direction_keys(table: pd.DataFrame) -> dict[str, str]:
    """Say what each colour means."""
    groups = table["group"].unique()
    if (table["reference"] == "").any():
        meanings = {"up": "up", "down": "down"}
    else:
        where = label(groups[0], 20) if len(groups) == 1 else "the class"
        meanings = {"up": f"higher in {where}", "down": f"lower in {where}"}
    return {COLORS[side]: text for side, text in meanings.items() if (table["direction"] == side).any()}


def _draw_dots(ax: Axes, table: pd.DataFrame, rows: Rows, cutoff: float) -> None:
    strength, colors = minus_log10(table["pvals_adj"]), table["direction"].map(COLORS)
    significant, most = table["pvals_adj"] < cutoff, table["overlap"].max()
    areas = np.interp(table["overlap"], [0, most], DOT_AREAS)
    faces = list(colors.where(significant, "white"))
    ax.hlines(rows.positions, 0, strength, color=LIGHT, linewidth=0.6, zorder=1)
    ax.scatter(strength, rows.positions, areas, faces, edgecolors=list(colors), zorder=3, clip_on=False)
    threshold = float(minus_log10(cutoff))
    line = ax.axvline(threshold, color=GREY, linestyle="--", linewidth=0.8, label=f"adjusted p = {cutoff:g}")
    reach = max(strength.max(), threshold, 1)
    ax.set(xlabel="−log10 adjusted p", xlim=(-0.04 * reach, 1.08 * reach))
    keys: list[Artist] = [dot(color, text) for color, text in _direction_keys(table).items()]
    for count in np.unique(np.linspace(table["overlap"].min(), most, 3).round().astype(int)):
        size, text = np.sqrt(np.interp(count, [0, most], DOT_AREAS)), f"{count} gene{'s' * int(count != 1)}"
        keys.append(Line2D([], [], color=DARK, marker="o", markersize=size, linestyle="", label=text))
    add_legend(ax, [*keys, line])


def _draw_counts(ax: Axes, table: pd.DataFrame, rows: Rows) -> None:
    keys = _direction_keys(table)
    colors = table["direction"].map(COLORS) if keys else table["block"].map(colors_of(table["block"].unique()))
    ax.barh(rows.positions, table["overlap"], color=list(colors))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    ax.set_xlabel("Selected genes in the set")
    add_legend(ax, [Patch(color=color, label=text) for color, text in keys.items()])
    rows.write_notes(ax, [f"{row.overlap}/{row.n_query}" for row in table.itertuples()], "Of all selected")


def _draw_significance(ax: Axes, table: pd.DataFrame, rows: Rows, cutoff: float) -> None:
    significant = table["pvals_adj"] < cutoff
    colors = list(table["direction"].map(COLORS))
    faces = [color if filled else "white" for color, filled in zip(colors, significant, strict=True)]
    ax.barh(rows.positions, minus_log10(table["pvals"]), color=faces, edgecolor=colors)
    notes = [f"{row.pvals_adj:.2g} ({row.overlap}/{row.set_size})" for row in table.itertuples()]
    ax.set(xlabel="−log10 p", xlim=(0, None))
    keys = [Patch(color=color, label=text) for color, text in _direction_keys(table).items()]
    if not significant.all():
        keys.append(Patch(facecolor="white", edgecolor=DARK, label=f"adjusted p ≥ {cutoff:g}"))
    add_legend(ax, keys)
    rows.write_notes(ax, notes, "Adjusted p\n(hits/size)")
