"""Rank genes by outlier-robust scores."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from anndata import AnnData

from .._checks import check_count
from .._inputs.designs import plan_comparisons
from .._inputs.expression import read_expression
from .._inputs.labels import read_classes
from .._methods import read_methods
from .._ranking import rank_genes
from .._results.ranking import RANKING
from .._results.ranking_layout import Ranked, build_entry, build_var_columns, claim_ranking
from .._warn import warn

MOST_PERMS = 100_000
MOST_PERMUTED_LABELS = 10**9
MOST_ROWS = 5 * 10**8


def rank_genes_robust(
    adata: AnnData,
    groupby: str,
    *,
    methods: str | Sequence[str] = ("robust_sam", "rsnr_mad", "rsnr_iqr", "pos"),
    groups: Literal["all"] | Sequence[str] = "all",
    reference: str = "rest",
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | np.ndarray | None = None,
    scale: Literal["auto", "log2", "log1p", "linear"] = "auto",
    greedy: bool = True,
    paired_by: str | None = None,
    batch_key: str | None = None,
    n_perms: int | None = None,
    rng: int | np.random.Generator | None = 0,
    n_jobs: int | None = None,
    key_added: str | None = None,
    copy: bool = False,
) -> AnnData | None:
    """Rank the genes that tell classes apart, with p-values that hold up under outliers.

    Parameters
    ----------
    adata
        Samples × genes, normalised. Dense, sparse, backed or Dask; missing values are left out per gene.
    groupby
        The column of `obs` with the classes. Samples without a label are left out.
    methods
        Any of `robust_sam`, `robust_t`, `rsnr_mad`, `rsnr_iqr`, `rsnr_qn`, `rsnr_sn`, `pos`, `sam`, `t_test`,
        `wilcoxon`, `snr`, `mrmr` and `gclust`. The first is the lead, which getters, plots and scanpy show.
    groups
        The classes to rank. The others still count as the rest.
    reference
        The class to compare with, or `"rest"`. With two classes the default is second category minus first.
    layer
        A layer to read instead of `X`.
    use_raw
        Read `raw.X`.
    mask_var
        The genes to test, as booleans or the name of a boolean column of `var`.
    scale
        The scale of the values, which only fold changes depend on. `"auto"` refuses raw counts of unequal depth.
    greedy
        Put the greedy subset first in the ranks of RSNR, POS and GClust. It suits classification, but may
        hold genes without an effect.
    paired_by
        A column of `obs`, such as the patient, that pairs one sample of each class. Samples without a partner
        are left out, with a warning.
    batch_key
        A column of `obs` with batches. Their medians are removed, and labels are permuted within them.
    n_perms
        The number of permutations; all are used if there are no more. `None` picks up to 1,000 to suit the
        size of the data. With 0 there are only scores, and the p-values of the t-tests and Wilcoxon by formula.
    rng
        The seed of the permutations.
    n_jobs
        The number of threads, by default one for each core available. It does not change the result.
    key_added
        The key in `uns` instead of `"rank_genes_robust"`, and a prefix for the columns of `var`.
    copy
        Return a changed copy instead of changing `adata`.

    Returns
    -------
    The copy if `copy=True`, else `None`. Sets:

    `var["<method>_score"]`, `_pval`, `_padj`, `_rank`
        Rank 1 is best. With several contrasts each gene shows the one that ranks it best, named in `_group`.
    `uns["rank_genes_robust"]`
        Every method and contrast, for :func:`rsnr_scverse.get.ranking`, and the lead method as scanpy stores it.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label")
    >>> top = rs.get.ranking(adata, n_genes=10)
    """
    methods = read_methods(methods)
    key, prefix = claim_ranking(adata, key_added, methods, copy=copy)
    if n_perms is not None:
        n_perms = check_count(n_perms, "n_perms", 0, min(MOST_PERMS, MOST_PERMUTED_LABELS // max(adata.n_obs, 1)))
    seed = int(np.random.default_rng(rng).integers(2**63))
    labels = read_classes(adata, groupby)
    comparisons = plan_comparisons(
        adata,
        labels,
        groupby=groupby,
        groups=groups,
        reference=reference,
        paired_by=paired_by,
        batch_key=batch_key,
    )
    n_contrasts = sum(len(comparison.contrasts) for comparison in comparisons)
    if n_contrasts * len(methods) * adata.n_vars > MOST_ROWS:
        raise ValueError(
            f"{n_contrasts} groups × {len(methods)} methods × {adata.n_vars:,} genes is over the limit of "
            f"{MOST_ROWS:,} results. Ask for fewer with groups=, methods= or mask_var=."
        )
    rows = (
        np.unique(np.concatenate([each.rows for each in comparisons])) if len(comparisons) > 1 else comparisons[0].rows
    )
    expression = read_expression(
        adata, layer=layer, use_raw=use_raw, mask_var=mask_var, scale=scale, rows=rows, n_jobs=n_jobs
    )

    ranked, outliers = [], []
    for comparison in comparisons:
        own_rows = np.searchsorted(rows, comparison.rows)
        rankings, found = rank_genes(
            expression.source.with_rows(own_rows),
            comparison.design,
            methods,
            greedy=greedy,
            n_perms=n_perms,
            seed=seed,
            n_jobs=n_jobs,
        )
        found[:, 1] = own_rows[found[:, 1]]
        outliers.append(found)
        design = comparison.design.labellings
        for names, target, ranking in zip(comparison.contrasts, design.targets, rankings, strict=True):
            sizes = design.sizes[0, target], len(own_rows) - design.sizes[0, target]
            ranked.append(Ranked(*names, *sizes, ranking, expression.value_scale.log_fold_change(ranking.means)))

    params = {
        "groupby": groupby,
        "reference": str(reference),
        "method": methods[0],
        "methods": np.array(methods, dtype=object),
        "use_raw": bool(use_raw),
        "layer": layer,
        "corr_method": "benjamini-hochberg",
        "scale": expression.scale,
        "scale_reason": expression.value_scale.reason,
        "greedy": bool(greedy),
        "paired_by": paired_by,
        "batch_key": batch_key,
    }
    samples = labels.keep_rows(rows).by_sample(adata.obs_names)
    both_ways = len(labels.names) == 2 == len(labels.choose(groups)) and str(reference) == "rest"
    entry = build_entry(ranked, outliers, expression.var_names, samples, rows, both_ways=both_ways)
    columns = build_var_columns(ranked, expression.var_names, adata.var_names, prefix)
    if expression.scale is None:
        warn(f"Fold changes are NaN because {expression.value_scale.reason}. Scores and p-values are not affected.")
    return RANKING.write(adata, key, params, entry, columns, copy=copy)
