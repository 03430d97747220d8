"""Signed scores for gene set enrichment analysis."""

import pandas as pd
from anndata import AnnData

from .._checks import listed
from .._genes.identifiers import matching_form
from .._genes.naming import gene_ids
from .._results.ranking import StoredRanking


def gsea_ranks(
    adata: AnnData,
    *,
    method: str | None = None,
    group: str | None = None,
    gene_symbols: str | None = None,
    wide: bool = False,
    key: str = "rank_genes_robust",
) -> pd.Series | pd.DataFrame:
    """Return one signed, finite score per gene, for `gseapy.prerank` or decoupler.

    Positive is higher in the group; POS is given as sign(effect) × (1 − POS). Features without an ID are left
    out, and of several probes of one gene the one with the largest absolute score stands for it.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust`.
    method
        One of the methods that were run; by default the first.
    group
        The class to compare with its reference. Needed with more than two classes, unless `wide`.
    gene_symbols
        Column of `var` with the IDs that the gene sets use, instead of `var_names`.
    wide
        Return a frame of groups × genes, as decoupler takes it.
    key
        Where in `uns` the ranking is.

    Returns
    -------
    A series indexed by gene, in falling order, or the frame.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", n_perms=0)
    >>> rs.get.gsea_ranks(adata).is_monotonic_decreasing
    True
    """
    table = StoredRanking(adata, key).by_strength(method, group)
    groups = table["group"].unique()
    if len(groups) > 1 and not wide:
        raise ValueError(f"The ranking has the groups {listed(groups)}. Pass one as group, or wide=True.")
    ids = gene_ids(adata, pd.Index(table["names"].unique()), gene_symbols)
    spelling = ids.groupby(matching_form(ids)).transform("first")
    table = table.assign(gene=table["names"].map(spelling)).dropna(subset="gene")
    table = table.drop_duplicates(["group", "gene"])
    scores = {
        str(name): pd.Series(rows["signed_scores"].to_numpy(float), index=rows["gene"].to_numpy(object))
        for name, rows in table.groupby("group", sort=False, observed=True)
    }
    if wide:
        return pd.DataFrame(scores).T
    ((name, series),) = scores.items()
    return series.sort_values(ascending=False, kind="stable").rename(name)
