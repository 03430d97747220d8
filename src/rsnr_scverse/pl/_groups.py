"""Classes in plots: their colours, and the contrasts between them."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from anndata import AnnData

from .._methods import METHODS
from .._results.entries import Entry
from .._results.ranking import StoredRanking
from ._style import PALETTE, colors_of, shorten


class Side(NamedTuple):
    """How the genes that change in one direction are shown."""

    color: str
    meaning: str


def class_colors(adata: AnnData, groupby: str) -> dict[str, str]:
    """Take the colours of `uns["<groupby>_colors"]`, which has one per category, or else the palette's."""
    if groupby not in adata.obs:
        return {}
    names = [str(name) for name in pd.Categorical(adata.obs[groupby]).categories]
    chosen = adata.uns.get(f"{groupby}_colors", ())
    return dict(zip(names, chosen, strict=False)) if len(chosen) >= len(names) else colors_of(names)


def is_labelled(params: Entry) -> bool:
    """Tell whether a ranking's samples have classes. Those of a slope or an interaction are grouped only for show."""
    return bool(params.get("labelled", True))


def sample_colors(adata: AnnData, params: Entry, names: Sequence[str]) -> dict[str, str]:
    """Colour the groups into which a ranking puts its samples."""
    return colors_of(names) | (class_colors(adata, params["groupby"]) if is_labelled(params) else {})


def sides_of(adata: AnnData, stored: StoredRanking, row: pd.Series) -> tuple[Side, Side]:
    """Say what a positive and a negative score mean in the contrast of a ranking's row."""
    group, reference = shorten(row["group"], 24), shorten(row["reference"], 24)
    if stored.has_classes:
        colors = class_colors(adata, stored.params["groupby"])
        against = f"higher in {reference}" if row["reference"] in colors else f"lower in {group}"
        return (
            Side(colors.get(row["group"], PALETTE[1]), f"higher in {group}"),
            Side(colors.get(row["reference"], "#777777"), against),
        )
    if not stored.directed:
        return (Side(PALETTE[2], "changes"),) * 2
    if len(stored.params["tested_columns"]) > 1:
        return Side(PALETTE[1], "positive interaction"), Side(PALETTE[0], "negative interaction")
    return Side(PALETTE[1], f"rises with {group}"), Side(PALETTE[0], f"falls with {group}")


def contrast_columns(table: pd.DataFrame) -> list[str]:
    """Name the columns that tell a table's contrasts apart."""
    return ["within", "group"] if "within" in table else ["group"]


def contrast_names(table: pd.DataFrame) -> pd.Series:
    """Name each row's contrast, as in "tumor vs normal"; a slope or a joint test goes by its term."""
    pairs = zip(table["group"], table["reference"], strict=True)
    names = [f"{shorten(group)} vs {shorten(other)}" if other else shorten(group, 64) for group, other in pairs]
    if "within" in table:
        names = [f"{shorten(within)}: {name}" for within, name in zip(table["within"], names, strict=True)]
    return pd.Series(names, index=table.index)


def tested_genes(table: pd.DataFrame) -> pd.DataFrame:
    """Pass on a ranking's rows, if there are any to draw."""
    if table.empty:
        raise ValueError("No gene was tested, so there is nothing to draw. get.ranking gives each gene's status.")
    return table


def one_contrast(stored: StoredRanking, method: str | None, group: str | None) -> pd.DataFrame:
    """Return one method's ranking of one group; by default the first of each."""
    table = tested_genes(stored.by_rank(method, group))
    return table[table["group"] == table["group"].iloc[0]]


def ranking_title(table: pd.DataFrame) -> str:
    """Name the method of a ranking, and its contrast if it has only one."""
    method = METHODS[table["method"].iloc[0]].title
    contrasts = contrast_names(table.drop_duplicates(contrast_columns(table)))
    return method if len(contrasts) > 1 else f"{method}{',' if 'within' in table else ':'} {contrasts.iloc[0]}"


def score_name(table: pd.DataFrame) -> str:
    """Say what a ranking's signed score is."""
    return METHODS[table["method"].iloc[0]].score_name
