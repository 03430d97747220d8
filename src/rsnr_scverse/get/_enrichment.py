"""The stored over-representation table."""

import pandas as pd
from anndata import AnnData

from .._checks import check_choice
from .._results.enrichment import read_enrichment


def enrichment(
    adata: AnnData,
    *,
    group: str | None = None,
    within: str | None = None,
    source: str | None = None,
    direction: str | None = None,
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
    within
        Keep the rows of one cell type. A ranking by type gives the table a column `within`.
    source
        Keep the rows of one collection, such as ``"go_bp"``.
    direction
        Keep the sets tested with the genes that are ``"up"`` in the group, or ``"down"``.
    pval_cutoff
        Keep the sets whose adjusted p-value is below this.
    key
        Where in `uns` the result is.

    Returns
    -------
    A row per group, collection, direction and gene set: `term`, `description`, `overlap`, `set_size` (within
    the background), `fold_enrichment`, `pvals`, `pvals_adj`, `genes` (joined by ``;``), `n_query`,
    `n_background`, `source`, `group`, `reference` and `direction` (``"up"``, ``"down"``, or ``"both"`` where the
    genes were not split). `group` and `reference` are empty where the genes did not come from a ranking.
    A group's rows go by rising p-value; those of a class set against the rest begin with the raised sets.

    See Also
    --------
    rsnr_scverse.pl.enrichment : Draws this table.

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
    if within is not None and "within" not in table:
        raise ValueError(f"adata.uns[{key!r}] does not come from a ranking by cell type. Leave out within.")
    for column, value in {"within": within, "group": group, "source": source, "direction": direction}.items():
        if value is not None:
            check_choice(str(value), table[column].unique(), column)
            table = table[table[column] == str(value)]
    if pval_cutoff is not None:
        table = table[table["pvals_adj"] < pval_cutoff]
    return table.reset_index(drop=True).copy()
