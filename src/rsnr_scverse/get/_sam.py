"""SAM's observed scores against those expected by chance."""

import pandas as pd
from anndata import AnnData

from .._methods import METHODS
from .._results.ranking import StoredRanking


def sam(
    adata: AnnData,
    *,
    method: str | None = None,
    group: str | None = None,
    gene_symbols: str | None = None,
    key: str = "rank_genes_robust",
) -> pd.DataFrame:
    """Return the sorted d-scores beside their mean under permutation.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust` with permutations.
    method
        `"robust_sam"` or `"sam"`; by default the first of these that was run.
    group
        The class; by default each contrast.
    gene_symbols
        A column of `var` to add.
    key
        Where in `uns` the ranking is.

    Returns
    -------
    `names`, `group`, `reference`, `method`, `observed`, `expected` and `pvals_adj`, by rising score in each group.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", n_perms=100)
    >>> rs.get.sam(adata)["expected"].is_monotonic_increasing
    True
    """
    stored = StoredRanking(adata, key)
    contrasts = stored.entry["contrasts"]
    plotted = [name for name in contrasts["method"][contrasts["n_perms"] > 0].unique() if METHODS[name].has_sam_plot]
    if not plotted or method not in (None, *plotted):
        raise ValueError(
            f"adata.uns[{key!r}] has no expected scores for {method or 'any method'}. "
            "Rank by 'robust_sam' or 'sam' with permutations, and ask for that method."
        )
    parts = []
    for table in stored.tables(method or plotted[0], group):
        rising = table.sort_values("scores", kind="stable").assign(expected=table["expected"].to_numpy(float))
        parts.append(rising[stored.gene_present[rising.index]].rename(columns={"scores": "observed"}))
    columns = ["names", "group", "reference", "method", "observed", "expected", "pvals_adj"]
    return stored.with_symbols(pd.concat(parts, ignore_index=True)[columns], gene_symbols)
