"""Classes in plots: their colours, and the contrasts between them."""

import pandas as pd
from anndata import AnnData

from .._methods import METHODS
from .._results.ranking import RANKING, StoredRanking
from ._style import PALETTE, colors_of, shorten


def class_colors(adata: AnnData, groupby: str) -> dict[str, str]:
    """Take the colours of `uns["<groupby>_colors"]`, which has one per category, or else the palette's."""
    if groupby not in adata.obs:
        return {}
    names = [str(name) for name in pd.Categorical(adata.obs[groupby]).categories]
    chosen = adata.uns.get(f"{groupby}_colors", ())
    return dict(zip(names, chosen, strict=False)) if len(chosen) >= len(names) else colors_of(names)


def side_colors(adata: AnnData, key: str, row: pd.Series) -> tuple[str, str]:
    """Return the colours for "higher in the group" and "higher in the reference" of a ranking's row."""
    colors = class_colors(adata, RANKING.read(adata, key)["params"]["groupby"])
    return colors.get(row["group"], PALETTE[1]), colors.get(row["reference"], "#777777")


def contrast_names(table: pd.DataFrame) -> pd.Series:
    """Name each row's contrast, as in "tumor vs normal"."""
    pairs = zip(table["group"], table["reference"], strict=True)
    names = [f"{shorten(group)} vs {shorten(other)}" if other else group for group, other in pairs]
    return pd.Series(names, index=table.index)


def one_contrast(adata: AnnData, method: str | None, group: str | None, key: str) -> pd.DataFrame:
    """Return one method's ranking of one group; by default the first of each."""
    table = StoredRanking(adata, key).by_rank(method, group)
    return table[table["group"] == table["group"].iloc[0]]


def ranking_title(table: pd.DataFrame) -> str:
    """Name the method of a ranking, and its contrast if it has only one."""
    method = str(table["method"].iloc[0])
    return method if table["group"].nunique() > 1 else f"{method}: {contrast_names(table.head(1)).iloc[0]}"


def score_name(table: pd.DataFrame) -> str:
    """Say what a ranking's signed score is."""
    return METHODS[table["method"].iloc[0]].score_name
