"""SAM's observed scores against those expected by chance."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.special import ndtri

from .._methods import METHODS
from .._results.ranking import StoredRanking


def sam(
    adata: AnnData,
    *,
    method: str | None = None,
    group: str | None = None,
    within: str | Sequence[str] | None = None,
    gene_symbols: str | None = None,
    key: str = "rank_genes_robust",
) -> pd.DataFrame:
    """Return the sorted d-scores beside those to expect under no effect.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust`.
    method
        `"robust_sam"` or `"sam"`; by default the first of these that was run.
    group
        The class; by default each contrast.
    within
        Of a ranking by cell type, one or several types; by default each. A first column `within` names them.
    gene_symbols
        A column of `var` to add.
    key
        Where in `uns` the ranking is.

    Returns
    -------
    `names`, `group`, `reference`, `method`, `observed`, `expected` and `pvals_adj`, by rising score in each group.

    See Also
    --------
    rsnr_scverse.pl.sam : Draws the observed scores against the expected ones.

    References
    ----------
    Tusher, Tibshirani and Chu (2001), Significance analysis of microarrays applied to the ionizing radiation response,
    PNAS 98:5116–5121.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", n_perms=100)
    >>> rs.get.sam(adata)["expected"].is_monotonic_increasing
    True
    """
    stored = StoredRanking(adata, key, within)
    fitting = [name for name in stored.methods if METHODS[name].has_sam_plot and method in (None, name)]
    for name in fitting:
        table = stored.gather(group, partial(_against_null, method=name))
        if table["pvals_adj"].notna().any():
            return stored.with_symbols(table, gene_symbols)
    raise ValueError(
        f"adata.uns[{key!r}] has no expected scores for {method or 'any method'}. "
        "Rank by 'robust_sam', or by 'sam' with permutations, and ask for that method."
    )


def _against_null(stored: StoredRanking, groups: object, method: str) -> pd.DataFrame:
    parts = []
    for table in stored.tables(method, groups):
        rising = table.dropna(subset="scores").sort_values("scores", kind="stable")
        rising["expected"] = (
            table["expected"].to_numpy(float) if "expected" in table else _expected(rising, stored.directed)
        )
        parts.append(rising[stored.shown(table)[rising.index]].rename(columns={"scores": "observed"}))
    return pd.concat(parts)[["names", "group", "reference", "method", "observed", "expected", "pvals_adj"]]


def _expected(table: pd.DataFrame, directed: bool) -> np.ndarray:
    """Read the null's quantiles off the curve on which the genes' scores and p-values lie."""
    quantiles = (np.arange(len(table)) + 0.5) / len(table)
    tails = 2 * np.minimum(quantiles, 1 - quantiles) if directed else 1 - quantiles
    rarity, size = np.sort(-ndtri(np.maximum(table["pvals"], 1e-300) / 2)), np.sort(table["scores"].abs())
    # Beyond the best gene, the curve goes on as a straight line through zero.
    far = 40 * size.max(initial=0) / max(rarity.max(initial=0), 1e-3)
    sizes = np.interp(-ndtri(tails / 2), np.r_[0, rarity, 40], np.r_[0, size, far])
    return sizes * np.sign(quantiles - 0.5) if directed else sizes
