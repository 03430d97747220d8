"""Choose the features that an enrichment asks about."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd
from anndata import AnnData

from .._checks import listed, read_column
from .._genes.identifiers import clean_ids, matching_form
from .._genes.naming import gene_ids
from .._inputs.ranked_genes import RankedGenes
from .._warn import warn

DIRECTIONS = {"separate": ("up", "down"), "up": ("up",), "down": ("down",), "both": ("both",)}


@dataclass(frozen=True)
class Query:
    """For each direction the chosen features, best first; those they were chosen from; and their contrast."""

    chosen: dict[str, pd.Index]
    tested: pd.Index
    group: str = ""
    reference: str = ""
    within: str | None = None


def ranked_queries(ranking: RankedGenes, n_genes: int | None, pval_cutoff: float, direction: str) -> list[Query]:
    """Take each group's top genes, or its significant ones, in each direction."""
    if n_genes is None and all(each.table["pvals_adj"].isna().all() for each in ranking.lists):
        raise ValueError(f"The ranking by {ranking.method} has no p-values. Pass n_genes to take the top genes.")
    if n_genes is not None and n_genes > (n_tested := max(len(each.tested) for each in ranking.lists)):
        raise ValueError(f"n_genes={n_genes:,} is more than the {n_tested:,} genes that were tested.")
    if not ranking.directed and direction in ("up", "down"):
        raise ValueError(f"The ranking is a joint test, so no gene is {direction!r} in it. Leave out direction.")
    queries = []
    for each in ranking.lists:
        rows = each.table[each.table["pvals_adj"] < pval_cutoff] if n_genes is None else each.table
        scores = rows["signed_scores"]
        sides = {"both": scores != 0, "up": scores > 0, "down": scores < 0}
        wanted = DIRECTIONS[direction if ranking.directed else "both"]
        chosen = {side: pd.Index(rows["names"][sides[side]])[:n_genes] for side in wanted}
        queries.append(Query(chosen, each.tested, each.group, each.reference, each.within))
    if all(features.empty for query in queries for features in query.chosen.values()):
        remedy = f"has an adjusted p-value below {pval_cutoff}. Pass n_genes to take the top genes"
        raise ValueError(
            f"With direction={direction!r}, no gene "
            f"{remedy if n_genes is None else 'has an effect. Try another method or direction'}."
        )
    return queries


def given_query(adata: AnnData, genes: str | Iterable[str], tested: pd.Index, gene_symbols: str | None) -> Query:
    """Find the features that a boolean column of `var` marks, or that a list names by name or by symbol."""
    if isinstance(genes, str):
        marks = read_column(adata.var, genes, "var")
        if not pd.api.types.is_bool_dtype(marks):
            raise TypeError(f"genes={genes!r} must name a boolean column of var, not one of {marks.dtype}.")
        genes = marks.index[marks.fillna(False).to_numpy(bool)]
    wanted = clean_ids(pd.Series(list(genes), dtype=object)).drop_duplicates()
    symbols = matching_form(gene_ids(adata, tested, gene_symbols))
    by_symbol = pd.Series(symbols.index, index=symbols.to_numpy())[~symbols.duplicated().to_numpy()]
    features = wanted.where(wanted.isin(tested), matching_form(wanted).map(by_symbol))
    absent = wanted[features.isna()]
    if len(absent) == len(wanted):
        raise ValueError(
            f"None of the given genes ({listed(wanted, 3)}) is among those tested ({listed(tested, 3)}). "
            "Give var_names, or IDs from the column passed as gene_symbols."
        )
    if len(absent):
        warn(f"Left out {len(absent):,} genes that were not tested: {listed(absent, 5)}.")
    return Query({"both": pd.Index(features.dropna())}, tested)
