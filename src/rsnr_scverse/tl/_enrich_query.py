"""Choose the features that an enrichment asks about."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd
from anndata import AnnData

from .._checks import listed, read_column
from .._genes.identifiers import clean_ids, matching_form
from .._genes.naming import gene_ids
from .._warn import warn


@dataclass(frozen=True)
class Query:
    """Names of the chosen features, best first, and the contrast that they come from."""

    chosen: pd.Index
    group: str = ""
    reference: str = ""


def ranked_queries(ranking: pd.DataFrame, n_genes: int | None, pval_cutoff: float, direction: str) -> list[Query]:
    """Take each group's top genes, or its significant ones, from a ranking in order of strength."""
    if n_genes is None and ranking["pvals_adj"].isna().all():
        raise ValueError(
            f"The ranking by {ranking['method'].iloc[0]} has no p-values. Pass n_genes to take the top genes."
        )
    queries = []
    for group, rows in ranking.groupby("group", sort=False, observed=True):
        if n_genes is not None and n_genes > len(rows):
            raise ValueError(f"n_genes={n_genes:,} is more than the {len(rows):,} genes that were tested.")
        scores = rows["signed_scores"]
        chosen = rows[{"both": scores != 0, "up": scores > 0, "down": scores < 0}[direction]]
        chosen = chosen[chosen["pvals_adj"] < pval_cutoff] if n_genes is None else chosen.head(n_genes)
        reference = str(rows["reference"].iloc[0])
        queries.append(Query(pd.Index(chosen["names"]), str(group), reference))
    if all(query.chosen.empty for query in queries):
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
    return Query(pd.Index(features.dropna()))
