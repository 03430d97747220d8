"""The stored over-representation table."""

import pandas as pd
from anndata import AnnData

from .._checks import check_choice
from .._results.enrichment import read_enrichment


def enrichment(
    adata: AnnData,
    *,
    group: str | None = None,
    source: str | None = None,
    pval_cutoff: float | None = None,
    key: str = "enrich",
) -> pd.DataFrame:
    """Return the result of :func:`~rsnr_scverse.tl.enrich`.

    Parameters
    ----------
    adata
        Holds the result.
    group
        Keep the rows of one class.
    source
        Keep the rows of one collection, such as ``"go_bp"``.
    pval_cutoff
        Keep the sets whose adjusted p-value is below this.
    key
        Where in `uns` the result is.

    Returns
    -------
    A row per group, collection and gene set, by rising p-value within a group: `term`, `description`,
    `overlap`, `set_size` (within the background), `fold_enrichment`, `pvals`, `pvals_adj`, `genes` (joined by
    ``;``), `n_query`, `n_background`, `source`, `group` and `reference`. The last two are empty where the
    genes did not come from a ranking.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> probes = list(adata.var_names)
    >>> rs.tl.enrich(adata, {"first": probes[:50], "last": probes[-50:]}, genes=probes[:10])
    >>> rs.get.enrichment(adata)[["term", "overlap"]].to_numpy().tolist()
    [['first', 10], ['last', 0]]
    """
    table = read_enrichment(adata, key)
    for column, value in {"group": group, "source": source}.items():
        if value is not None:
            check_choice(str(value), table[column].unique(), column)
            table = table[table[column] == str(value)]
    if pval_cutoff is not None:
        table = table[table["pvals_adj"] < pval_cutoff]
    return table.reset_index(drop=True).copy()
