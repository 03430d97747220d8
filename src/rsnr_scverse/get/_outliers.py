"""The values that were judged outliers."""

from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from .._checks import check_choice
from .._results.ranking import StoredRanking


def outliers(
    adata: AnnData,
    *,
    by: Literal["value", "gene", "sample"] = "value",
    gene_symbols: str | None = None,
    key: str = "rank_genes_robust",
) -> pd.DataFrame:
    """Return the values that lie over 4 robust standard deviations from their own class, or count them.

    These are the values that `robust_sam` weighs down, and that `robust_t` and the fold changes leave out.
    A sample with far more of them than the others is probably a bad array, or mislabelled.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust`.
    by
        Give a row for each outlying value, for each gene, or for each sample.
    gene_symbols
        A column of `var` to add, where rows have a gene.
    key
        Where in `uns` the ranking is.

    Returns
    -------
    By value: `names`, `sample`, `group` (the sample's class) and `direction` (`"high"` or `"low"`).
    By gene: `names`, `n_outliers` and `share` of the samples. By sample: `sample`, `group`, `n_outliers` and
    `share` of the genes. Counts come worst first.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", n_perms=0)
    >>> rs.get.outliers(adata, by="sample").columns.tolist()
    ['sample', 'group', 'n_outliers', 'share']
    """
    check_choice(by, ("value", "gene", "sample"), "by")
    stored = StoredRanking(adata, key)
    labels = stored.entry["samples"]["label"]
    samples = pd.DataFrame({"sample": labels.index, "group": labels.cat.rename_categories(stored.names).array})
    genes = pd.DataFrame({"names": stored.genes})
    judged = np.ones(len(samples), bool)
    if len(stored.names) > 2 and stored.params["reference"] == "rest":
        judged = labels.isin(stored.entry["contrasts"]["group"]).to_numpy()
    found = stored.entry["outliers"]
    found = found[stored.gene_present[found["gene"]]].sort_values(["gene", "sample"])
    if by == "value":
        parts = [
            frame.iloc[found[name]].reset_index(drop=True) for frame, name in ((genes, "gene"), (samples, "sample"))
        ]
        table = pd.concat(parts, axis=1).assign(direction=np.where(found["high"], "high", "low"))
        return stored.with_symbols(table, gene_symbols)
    table, kept, others = (
        (genes, stored.gene_present, judged) if by == "gene" else (samples, judged, stored.gene_present)
    )
    counts = np.bincount(found[by], minlength=len(table))
    table = table.assign(n_outliers=counts, share=counts / others.sum())[kept]
    table = table.sort_values("n_outliers", ascending=False, kind="stable", ignore_index=True)
    return stored.with_symbols(table, gene_symbols) if by == "gene" else table
