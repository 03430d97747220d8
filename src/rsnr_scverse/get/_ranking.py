"""The ranked genes as a table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData

from .._checks import check_count
from .._results.ranking import StoredRanking


def ranking(
    adata: AnnData,
    *,
    method: str | Sequence[str] | None = None,
    group: str | Sequence[str] | None = None,
    within: str | Sequence[str] | None = None,
    n_genes: int | None = None,
    gene_symbols: str | None = None,
    pval_cutoff: float | None = None,
    log2fc_min: float | None = None,
    log2fc_max: float | None = None,
    min_in_group_fraction: float | None = None,
    max_out_group_fraction: float | None = None,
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
    within
        Of a ranking by cell type, one or several types; by default each. A first column `within` names them.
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
    min_in_group_fraction
        Keep genes that are expressed in more than this share of the group's cells, as in scanpy's filter.
    max_out_group_fraction
        Keep genes that are expressed in less than this share of the reference's cells.
    key
        Where in `uns` the ranking is. The key of a copy that `sc.tl.filter_rank_genes_groups` has made gives
        the genes that it kept.

    Returns
    -------
    A row for each method, group and gene. Positive is higher in `group` than in `reference`.

    `names`, `group`, `reference`, `method`
        For a slope, an interaction or a joint test, `group` names the term and `reference` is empty.
    `scores`, `signed_scores`, `pvals`, `pvals_adj`, `rank`, `greedy`
        The method's verdict; `greedy` marks the greedy subset. For POS, `scores` is POS itself (low is good)
        and `signed_scores` is sign(effect) × (1 − POS).
    `effect`, `se`, `ci_low`, `ci_high`, `logfoldchanges`
        The difference or slope without outliers and other terms, in the data's own units (log2 for counts), with
        its standard error and 95% interval; and as a log2 ratio. They are the same for all methods.
    `mean_group`, `mean_reference`, `pct_nz_group`, `pct_nz_reference`
        Each side's mean in those units, and its share of values that are neither zero nor missing.
    `status`
        `"tested"`; `"only in group"` or `"only in reference"` where the other side has no value; or why the gene
        was not tested: `"constant"`, `"too few values"` or `"too few counts"`. Those come last, with NaN.

    See Also
    --------
    rsnr_scverse.pl.volcano : Draws each gene's evidence against its change.
    rsnr_scverse.io.write_table : Saves the table for a spreadsheet.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", n_perms=100)
    >>> rs.get.ranking(adata, n_genes=3)["rank"].tolist()
    [1, 2, 3]
    """
    stored = StoredRanking(adata, key, within)
    if n_genes is not None and check_count(n_genes, "n_genes", 1) > len(stored.genes):
        raise ValueError(f"n_genes={n_genes:,} is more than the {len(stored.genes):,} genes ranked. Ask for fewer.")
    for share in (min_in_group_fraction, max_out_group_fraction):
        if share is not None and not 0 <= share <= 1:
            raise ValueError(f"A share of cells must be between 0 and 1, not {share!r}.")
    no_shares = "only a ranking of classes by this release has it"
    bounds = [
        ("pvals_adj", np.less, pval_cutoff, "rank by a method that gives p-values, with permutations"),
        ("logfoldchanges", np.greater, log2fc_min, _why_no_fold_changes(stored)),
        ("logfoldchanges", np.less, log2fc_max, _why_no_fold_changes(stored)),
        ("pct_nz_group", np.greater, min_in_group_fraction, no_shares),
        ("pct_nz_reference", np.less, max_out_group_fraction, no_shares),
    ]

    def read(part: StoredRanking, groups: object) -> pd.DataFrame:
        tables = []
        for name in part.choose_methods(method):
            for table in part.tables(name, groups):
                keep = part.shown(table)
                for column, compare, bound, reason in bounds:
                    if bound is not None:
                        keep &= compare(_filled(table, column, reason), bound)
                tables.append(table[keep].sort_values("rank", kind="stable").iloc[:n_genes])
        return pd.concat(tables).drop(columns="expected", errors="ignore")

    return stored.with_symbols(stored.gather(group, read), gene_symbols)


def _why_no_fold_changes(stored: StoredRanking) -> str:
    if not stored.directed:
        return "a joint test has no single effect"
    is_linear_slope = not stored.has_classes and stored.params["scale"] == "linear"
    return "a slope of values that are not logged is no ratio" if is_linear_slope else stored.params["scale_reason"]


def _filled(table: pd.DataFrame, column: str, reason: str) -> np.ndarray:
    if table[column].isna().all() and table["rank"].notna().any():
        raise ValueError(f"The ranking by {table['method'].iloc[0]} has no {column} to filter by: {reason}.")
    return table[column].to_numpy()
