"""Which methods agree on which genes."""

from collections.abc import Sequence

import pandas as pd
from anndata import AnnData

from .._checks import check_choice, check_count
from .._results.ranking import StoredRanking


def overlap(
    adata: AnnData,
    *,
    methods: Sequence[str] | None = None,
    group: str | None = None,
    within: str | Sequence[str] | None = None,
    n_genes: int = 200,
    only: str | None = None,
    gene_symbols: str | None = None,
    key: str = "rank_genes_robust",
) -> pd.DataFrame:
    """Compare the methods' top genes, and find those that one method alone selects.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust`.
    methods
        The methods to compare; by default all that were run.
    group
        The class whose ranking to use; by default each.
    within
        Of a ranking by cell type, one or several types; by default each. A first column `within` names them.
    n_genes
        How many genes to take from the top of each method's ranking.
    only
        Keep the genes that this method alone selects.
    gene_symbols
        Column of `var` to add.
    key
        Where in `uns` the ranking is.

    Returns
    -------
    A row per group and selected gene, by best rank: `names`, `group`, `reference`, a boolean column per
    method, `n_methods`, and `only` (the method, where a single one selects the gene).

    See Also
    --------
    rsnr_scverse.pl.overlap : Draws how many genes the methods share.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", n_perms=0)
    >>> own = rs.get.overlap(adata, only="robust_sam")
    >>> bool(own["pos"].any())
    False
    """
    check_count(n_genes, "n_genes", 1)
    stored = StoredRanking(adata, key, within)
    if methods is None:
        methods = stored.methods
    methods = list(dict.fromkeys([methods] if isinstance(methods, str) else map(str, methods)))
    if len(methods) < 2:
        raise ValueError(f"An overlap needs at least two methods, not {methods}. Rank with more methods.")
    if only is not None:
        check_choice(only, methods, "method")
    table = stored.gather(group, lambda part, groups: _compare(part, groups, methods, n_genes))
    table = table if only is None else table[table["only"] == only].reset_index(drop=True)
    return stored.with_symbols(table, gene_symbols)


def _compare(stored: StoredRanking, groups: object, methods: Sequence[str], n_genes: int) -> pd.DataFrame:
    top = pd.concat(stored.by_rank(method, groups).groupby("group").head(n_genes) for method in methods)
    top = top.assign(order=pd.factorize(top["group"])[0]).sort_values(["order", "rank"])
    table = top.drop_duplicates(["group", "names"])[["names", "group", "reference"]].reset_index(drop=True)
    genes = pd.MultiIndex.from_frame(table[["group", "names"]])
    for method in methods:
        table[method] = genes.isin(pd.MultiIndex.from_frame(top.loc[top["method"] == method, ["group", "names"]]))
    table["n_methods"] = table[methods].sum(axis=1)
    table["only"] = table[methods].idxmax(axis=1).where(table["n_methods"] == 1)
    return table
