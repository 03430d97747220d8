"""The ranked genes as a table."""

from collections.abc import Sequence

import pandas as pd
from anndata import AnnData

from .._checks import check_count
from .._results.ranking import StoredRanking


def ranking(
    adata: AnnData,
    *,
    method: str | Sequence[str] | None = None,
    group: str | Sequence[str] | None = None,
    n_genes: int | None = None,
    gene_symbols: str | None = None,
    pval_cutoff: float | None = None,
    log2fc_min: float | None = None,
    log2fc_max: float | None = None,
    key: str = "rank_genes_robust",
) -> pd.DataFrame:
    """Return the genes in the order in which a method selects them.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust`.
    method
        One or several of the methods that were run; by default the first.
    group
        One or several classes; by default each contrast once. Of two classes, either can be asked for.
    n_genes
        How many genes to keep for each method and group, after filtering.
    gene_symbols
        A column of `var` to add.
    pval_cutoff
        Keep genes whose adjusted p-value is below this.
    log2fc_min
        Keep genes whose signed log2 fold change is above this, as in scanpy.
    log2fc_max
        Keep genes whose signed log2 fold change is below this.
    key
        Where in `uns` the ranking is.

    Returns
    -------
    `names`, `group`, `reference`, `method`, `scores`, `signed_scores`, `logfoldchanges`, `pvals`, `pvals_adj`,
    `rank`, and `greedy` for members of the greedy subset. Positive is higher in `group` than in `reference`.
    For POS, `scores` is POS itself (low is good) and `signed_scores` is sign(effect) × (1 − POS).

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", n_perms=100)
    >>> rs.get.ranking(adata, n_genes=3)["rank"].tolist()
    [1, 2, 3]
    """
    stored = StoredRanking(adata, key)
    if n_genes is not None and check_count(n_genes, "n_genes", 1) > len(stored.genes):
        raise ValueError(f"n_genes={n_genes:,} is more than the {len(stored.genes):,} genes ranked. Ask for fewer.")
    parts = []
    for name in stored.choose_methods(method):
        for table in stored.tables(name, group):
            keep = stored.gene_present.copy()
            if pval_cutoff is not None:
                remedy = "rank with permutations, by a method other than mrmr or gclust"
                keep &= _filled(table, "pvals_adj", remedy) < pval_cutoff
            for bound, sign in ((log2fc_min, 1), (log2fc_max, -1)):
                if bound is not None:
                    keep &= sign * _filled(table, "logfoldchanges", stored.params["scale_reason"]) > sign * bound
            parts.append(table[keep].sort_values("rank").iloc[:n_genes])
    return stored.with_symbols(pd.concat(parts, ignore_index=True).drop(columns="expected"), gene_symbols)


def _filled(table: pd.DataFrame, column: str, remedy: str) -> pd.Series:
    if table[column].isna().all():
        raise ValueError(f"The ranking by {table['method'].iloc[0]} has no {column} to filter by: {remedy}.")
    return table[column].to_numpy()
