"""Test one list of genes against one collection of gene sets."""

import pandas as pd

from .._inference.fdr import benjamini_hochberg
from .._inference.hypergeometric import over_representation


def score_sets(sets: pd.DataFrame, query: pd.Series, n_background: int) -> pd.DataFrame:
    """Return a row per set. All members lie in the background; `query` maps gene to spelling, best first."""
    table = sets.groupby("term", sort=False).agg(description=("description", "first"), set_size=("gene", "size"))
    hits = query.rename("spelling").rename_axis("gene").reset_index().merge(sets, on="gene")
    spellings = hits.groupby("term")["spelling"]
    table.insert(1, "overlap", spellings.size().reindex(table.index, fill_value=0))
    overlap, set_size = table["overlap"].to_numpy(), table["set_size"].to_numpy()
    pvals = over_representation(overlap, set_size, len(query), n_background)
    return table.assign(
        fold_enrichment=overlap * n_background / (set_size * len(query)),
        pvals=pvals,
        # Sets without a hit count too: leaving them out would choose the tests by their outcome.
        pvals_adj=benjamini_hochberg(pvals),
        genes=spellings.agg(";".join).reindex(table.index, fill_value=""),
        n_query=len(query),
        n_background=n_background,
    ).reset_index()
