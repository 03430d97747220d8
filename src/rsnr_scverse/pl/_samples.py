"""A check of the samples."""

import re

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from .. import get
from .._blocks import open_genes
from .._checks import check_count, read_column
from .._results.entries import Entry
from .._results.normalization import read_normalization
from .._results.ranking import StoredRanking
from ._callouts import call_out
from ._components import principal_components, read_overview
from ._groups import tested_genes
from ._style import DARK, FONT_SIZE, MARKERS, add_legend, canvas, dot, label, shorten
from ._values import ShownValues

# In widths of the main panel.
GAP, SIDE_WIDTH = 0.24, 0.5
RINGS = {"many outliers": "o", "resembles the other class": "s"}


def samples(
    adata: AnnData,
    *,
    within: str | None = None,
    batch_key: str | None = None,
    n_labels: int = 10,
    key: str = "rank_genes_robust",
    ax: Axes | None = None,
) -> Axes:
    """Draw the samples' first two principal components, and beside them each sample's depth and share of outliers.

    Colour shows the class and shape the batch. The suspect samples of :func:`~rsnr_scverse.get.outliers` are ringed
    and named. The components are those of the 500 most variable tested genes, as measured, so batches show in them.
    For values that are not counts, a sample's mean stands in for its depth.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust`.
    within
        Of a ranking by cell type, the one type to show. By default all are shown, with the type as the shape.
    batch_key
        A column of `obs` with at most 13 batches. By default the first such column that the ranking allowed for.
    n_labels
        How many suspect samples to name at most.
    key
        Where in `uns` the ranking is.
    ax
        Axes to draw on. Both panels stay within their place, which should be about twice as wide as high.

    Returns
    -------
    The Axes of the components. The second panel is their `child_axes[0]`.

    See Also
    --------
    rsnr_scverse.pl.outliers : Names the samples with most outliers, suspect or not.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", methods="robust_t", n_perms=0)
    >>> ax = rs.pl.samples(adata, batch_key="sex")
    """
    check_count(n_labels, "n_labels", 0)
    stored, shown = StoredRanking(adata, key, within), ShownValues(adata, key, None, None, None)
    if not adata.obs_names.is_unique:
        raise ValueError("obs_names are not unique. Call adata.obs_names_make_unique(), and rank again.")
    labels = shown.labels.keep_rows(
        shown.labels.rows[adata.obs_names[shown.labels.rows].isin(stored.entry["samples"].index)]
    )
    if not len(labels.rows):
        raise ValueError("None of the ranked samples is in obs_names. Run tl.rank_genes_robust again.")
    ranked = stored.gather(None, lambda part, _: part.by_rank(None, None))
    tested = shown.var_names.isin(tested_genes(ranked)["names"])
    source = open_genes(shown.matrix, labels.rows, np.flatnonzero(tested))
    values = read_overview(source, linear=stored.params.get("scale") == "linear")
    scores, shares = principal_components(values)
    counts = read_normalization(adata) if stored.params.get("counts") else None
    batch_key = _batch_of(adata.obs.iloc[labels.rows], stored.params) if batch_key is None else batch_key
    table = (
        get.outliers(adata, by="sample", within=within, key=key)
        .set_index("sample")
        .reindex(adata.obs_names[labels.rows])
    )
    table = table.assign(
        first=scores[:, 0],
        second=scores[:, 1],
        depth=values.mean(axis=1).to_numpy() if counts is None else np.ravel(counts[0].sum(axis=1))[labels.rows],
        color=np.array(shown.colors, object)[labels.codes].tolist(),
        batch=_read_batches(adata.obs.iloc[labels.rows], batch_key),
    )
    suspects = table[table["suspect"].isin(RINGS)].sort_values("share", ascending=False).head(n_labels)
    with canvas(ax, 7.4, 3.4, f"{len(table):,} samples" + (f" of {shorten(stored.type)}" if stored.type else "")) as ax:
        side = _add_side_panel(ax)
        _draw_points(side, table, "depth", "share")
        side.set_xlabel("Mean expression" if counts is None else "Depth (total counts)", fontsize=FONT_SIZE)
        if counts is not None:
            side.xaxis.set_major_formatter(EngFormatter(sep=""))
            side.set_xlim(left=0)
        rings = _draw_points(ax, table, "first", "second")
        ax.set(xlabel=f"Component 1 ({shares[0]:.0%} of the variance)", ylabel=f"Component 2 ({shares[1]:.0%})")
        handles = [dot(shown.colors[code], label(labels.names[code])) for code in np.unique(labels.codes)]
        if batch_key is not None:
            batches = zip(table["batch"].cat.categories, MARKERS, strict=False)
            handles += [dot(DARK, f"{label(batch_key, 14)} {label(name, 20)}", marker) for name, marker in batches]
        add_legend(ax, [*handles, *rings], shown.grouped_by, span=1 + GAP + SIDE_WIDTH)
        call_out(ax, suspects["first"].to_numpy(), suspects["second"].to_numpy(), list(suspects.index))
    return ax


def _batch_of(obs: pd.DataFrame, params: Entry) -> str | None:
    """Find a term besides the tested one that has few enough levels to be told apart by shape."""
    in_design = [name for name in obs if re.search(rf"(?<!\w){re.escape(str(name))}(?!\w)", params.get("design") or "")]
    for name in (params.get("within"), params.get("batch_key"), *in_design, params.get("paired_by")):
        if name in obs and name not in params["tested_columns"] and 1 < obs[name].nunique(dropna=False) <= len(MARKERS):
            return name
    return None


def _read_batches(obs: pd.DataFrame, batch_key: str | None) -> pd.Categorical:
    column = pd.Series("", obs.index) if batch_key is None else read_column(obs, batch_key, "obs")
    batches = pd.Categorical(column).remove_unused_categories().rename_categories(str)
    if batches.isna().any():
        batches = batches.set_categories(batches.categories.union(["unknown"], sort=False)).fillna("unknown")
    if len(batches.categories) > len(MARKERS):
        raise ValueError(
            f"adata.obs[{batch_key!r}] has {len(batches.categories):,} values, but shapes can tell only "
            f"{len(MARKERS)} apart. Choose another batch_key."
        )
    return batches


def _add_side_panel(ax: Axes) -> Axes:
    """Give up the right part of the Axes to a second panel."""
    place, in_layout = ax.get_position(original=True), ax.get_in_layout()
    ax.set_position((place.x0, place.y0, place.width / (1 + GAP + SIDE_WIDTH), place.height))
    ax.set_in_layout(in_layout)
    side = ax.inset_axes((1 + GAP, 0, SIDE_WIDTH, 1))
    side.spines[["top", "right"]].set_visible(False)
    side.grid(False)
    side.tick_params(labelsize=FONT_SIZE)
    side.set_ylabel("Genes in which it is an outlier", fontsize=FONT_SIZE)
    side.yaxis.set_major_formatter(PercentFormatter(1))
    side.xaxis.set_major_locator(MaxNLocator(3))
    side.margins(0.08)
    side.update_datalim([(0, 0), (0, 0.001)], updatex=False)
    return side


def _draw_points(ax: Axes, table: pd.DataFrame, x: str, y: str) -> list[Artist]:
    """Draw the samples, and return the rings around the suspect ones."""
    size = float(np.clip(4000 / len(table), 3, 32))
    for name, marker in zip(table["batch"].cat.categories, MARKERS, strict=False):
        own = table[table["batch"] == name]
        ax.scatter(own[x], own[y], size, list(own["color"]), marker=marker, linewidths=0, rasterized=len(table) > 1000)
    rings: list[Artist] = []
    for reason, marker in RINGS.items():
        if len(own := table[table["suspect"] == reason]):
            rings += ax.plot(own[x], own[y], marker, color="black", fillstyle="none", markersize=10, label=reason)
    return rings
