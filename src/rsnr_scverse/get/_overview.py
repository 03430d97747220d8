"""How many genes each contrast finds."""

import pandas as pd
from anndata import AnnData

from .._results.ranking import StoredRanking

_COUNTS = ["n_group", "n_reference", "n_tested", "n_significant", "n_up", "n_down"]


def overview(
    adata: AnnData, *, method: str | None = None, pval_cutoff: float = 0.05, key: str = "rank_genes_robust"
) -> pd.DataFrame:
    """Count the significant genes of each cell type and contrast, and say why a type was not tested.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust`.
    method
        One of the methods that were run; by default the first.
    pval_cutoff
        Genes with an adjusted p-value below this are significant.
    key
        Where in `uns` the ranking is.

    Returns
    -------
    A row for each contrast: `group` and `reference`; their numbers of samples, `n_group` and `n_reference`; and the
    numbers of genes `n_tested`, `n_significant`, `n_up` and `n_down`. A joint test has neither up nor down.
    A ranking by cell type adds `within` and `note`. A type that was not tested has no numbers, and its note says why.

    See Also
    --------
    rsnr_scverse.pl.overview : Draws these counts.
    rsnr_scverse.get.ranking : Lists the genes themselves.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", n_perms=0)
    >>> rs.get.overview(adata)[["n_group", "n_reference"]].to_numpy().tolist()
    [[37, 42]]
    """
    if not 0 < pval_cutoff <= 1:
        raise ValueError(f"pval_cutoff must be above 0 and at most 1, not {pval_cutoff!r}.")
    stored = StoredRanking(adata, key)
    table = stored.gather(None, lambda part, _: _count(part, part.choose_method(method), pval_cutoff))
    if stored.within is not None:
        table = stored.all_types.merge(table, how="left").fillna({"group": "", "reference": ""})
        table["note"] = table.pop("note")
    return table.astype(dict.fromkeys(_COUNTS, "Int64"))


def _count(stored: StoredRanking, method: str, pval_cutoff: float) -> pd.DataFrame:
    rows = []
    for table in stored.tables(method, None):
        group, reference = table[["group", "reference"]].iloc[0]
        tested = stored.gene_present & table["rank"].notna()
        if tested.any() and table["pvals_adj"].isna().all():
            raise ValueError(
                f"The ranking by {method} has no p-values. Choose another method, or rank with permutations."
            )
        scores = table["signed_scores"][stored.shown(table) & (table["pvals_adj"] < pval_cutoff)]
        sides = ((scores > 0).sum(), (scores < 0).sum()) if stored.directed else (None, None)
        rows.append((group, reference, *stored.sizes(group), tested.sum(), len(scores), *sides))
    return pd.DataFrame(rows, columns=["group", "reference", *_COUNTS])
