"""Rank genes by outlier-robust scores."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from .._checks import check_count, listed
from .._inputs.counts import find_size_factors
from .._inputs.depth import check_depth, number_batches
from .._inputs.designs import Comparison, Plan, plan_comparisons
from .._inputs.expression import read_expression
from .._inputs.fold_change import log_fold_changes
from .._inputs.scale import ValueScale
from .._methods import DEFAULT_METHODS, METHODS, read_methods
from .._ranking import ContrastRanking, Options, rank_genes
from .._results.entries import as_texts
from .._results.ranking_layout import Ranked, claim_ranking, write_ranking
from .._warn import warn

MOST_PERMS = 100_000
MOST_PERMUTED_LABELS = 10**9
MOST_ROWS = 5 * 10**8


def rank_genes_robust(
    adata: AnnData,
    groupby: str,
    *,
    design: str | None = None,
    methods: str | Sequence[str] | None = None,
    groups: Literal["all"] | Sequence[str] = "all",
    reference: str = "rest",
    omnibus: bool = False,
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | np.ndarray | None = None,
    scale: Literal["auto", "log2", "ln", "log10", "log1p", "linear"] = "auto",
    greedy: bool = True,
    robust: bool = True,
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
        What to test: the column of `obs` with the classes or, under a `design`, a column of numbers (a slope) or an
        interaction such as `"strain:time"`. Samples with a missing label or covariate are left out.
    design
        A formula of the columns of `obs` that are in the model, such as `"~ subtype + age + sex"`. A column of numbers
        is a quantity; write `C(batch)` for numbered batches.
    methods
        Any of `robust_sam`, `robust_t`, `rsnr_mad`, `rsnr_iqr`, `rsnr_qn`, `rsnr_sn`, `pos`, `sam`, `t_test`,
        `wilcoxon`, `snr`, `mrmr` and `gclust`. The first is the lead, which getters, plots and scanpy show.
        The default is `robust_sam`, `rsnr_mad`, `rsnr_iqr` and `pos`. Only `robust_sam` and `robust_t` can test a
        slope, an interaction or several classes at once, and there they are the default.
    groups
        The classes to rank. The others still count as the rest.
    reference
        The class to compare with, or `"rest"`. With two classes the default is second category minus first.
    omnibus
        Test whether any of the classes differ, instead of each against its reference.
    layer
        A layer to read instead of `X`.
    use_raw
        Read `raw.X`.
    mask_var
        The genes to test, as booleans or the name of a boolean column of `var`.
    scale
        The scale of the values, which only fold changes depend on. `"auto"` works it out from the values, and
        refuses raw counts of unequal depth and a shift of nearly all genes between the classes. State the scale
        to go on if that shift is real.
    greedy
        Put the greedy subset first in the ranks of RSNR, POS and GClust. It suits classification, but may
        hold genes without an effect.
    robust
        With `False`, no value is an outlier and the classes share one variance. With `n_perms=0` as well, `robust_t`
        is then limma's moderated t, or voom's for counts.
    paired_by
        A column of `obs`, such as the patient, that pairs one sample of each class. Samples without a partner
        are left out, with a warning.
    batch_key
        A column of `obs` with batches. It is a short way to add a categorical term to the design.
    n_perms
        The most permutations to use. `None` picks up to 1,000 to suit the size of the data. With 0, the robust
        methods, the t-test and Wilcoxon get their p-values by formula, and the others get none.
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
    asked = None if methods is None else read_methods(methods)
    claim_ranking(adata, key_added, [], copy=copy)
    if n_perms is not None:
        n_perms = check_count(n_perms, "n_perms", 0, min(MOST_PERMS, MOST_PERMUTED_LABELS // max(adata.n_obs, 1)))
    size_factors = find_size_factors(adata, layer, use_raw)
    plan = plan_comparisons(
        adata,
        groupby,
        design=design,
        groups=groups,
        reference=reference,
        omnibus=omnibus,
        paired_by=paired_by,
        batch_key=batch_key,
        one_by_one=size_factors is not None,
    )
    methods = _methods_for(plan, asked, groupby, adata.n_vars)
    key, prefix = claim_ranking(adata, key_added, methods, copy=copy)
    rows, labels = plan.rows, plan.labels.keep_rows(plan.rows)
    expression = read_expression(
        adata,
        layer=layer,
        use_raw=use_raw,
        mask_var=mask_var,
        scale=scale if size_factors is None else "log1p",
        rows=rows,
        n_jobs=n_jobs,
    )
    if size_factors is None:
        check_depth(expression, labels.codes, labels.names, number_batches(adata.obs.iloc[rows], plan.other_columns))
    value_scale = expression.value_scale if size_factors is None else ValueScale("log2", "counts are fitted as log2", 2)
    options = Options(methods, greedy, robust, n_perms, int(np.random.default_rng(rng).integers(2**63)), n_jobs)

    ranked = []
    for comparison in plan.comparisons:
        samples, own_factors = (
            np.searchsorted(rows, comparison.rows),
            None if size_factors is None else size_factors[comparison.rows],
        )
        rankings = rank_genes(
            expression.source.with_rows(samples), comparison.models, comparison.design, own_factors, options
        )
        ranked += [_name(comparison, index, each, samples, value_scale) for index, each in enumerate(rankings)]
    if not any(np.isfinite(each.ranking.methods[methods[0]].rank).any() for each in ranked):
        reasons = ranked[0].ranking.effects["status"].value_counts().pipe(lambda counts: counts[counts > 0])
        warn(f"No gene could be tested ({', '.join(f'{reason}: {n:,}' for reason, n in reasons.items())}).")
    elif value_scale.name is None and plan.test != "joint":
        warn(f"Fold changes are NaN because {value_scale.reason}. Scores, p-values and `effect` are not affected.")

    params = {
        "groupby": groupby,
        "design": design,
        "test": plan.test,
        "tested_columns": as_texts(plan.columns),
        "labelled": plan.test == "classes" or bool(omnibus),
        "reference": str(reference),
        "method": methods[0],
        "methods": as_texts(methods),
        "use_raw": bool(use_raw),
        "layer": layer,
        "corr_method": "benjamini-hochberg",
        "counts": size_factors is not None,
        "scale": expression.scale,
        "scale_reason": value_scale.reason,
        "greedy": bool(greedy),
        "robust": bool(robust),
        "paired_by": paired_by,
        "batch_key": batch_key,
    }
    two_classes = plan.test == "classes" and len(labels.names) == 2
    return write_ranking(
        adata,
        key,
        params,
        ranked,
        prefix=prefix,
        genes=expression.var_names,
        samples=pd.DataFrame({"label": labels.by_sample(adata.obs_names), "row": rows}),
        both_ways=two_classes and len(labels.choose(groups)) == 2 and str(reference) == "rest",
        copy=copy,
    )


def _methods_for(plan: Plan, asked: list[str] | None, groupby: str, n_genes: int) -> list[str]:
    general = [name for name, method in METHODS.items() if method.is_linear]
    methods = asked or (list(DEFAULT_METHODS) if plan.test == "classes" else general)
    if plan.test != "classes" and (unfit := [name for name in methods if name not in general]):
        kind = "a joint test" if plan.test == "joint" else "a slope or an interaction"
        raise ValueError(
            f"{listed(unfit)} can only compare two classes, but the test of {groupby!r} is {kind}. "
            f"Choose from: {listed(general)}."
        )
    n_contrasts = sum(len(comparison.contrasts) for comparison in plan.comparisons)
    if n_contrasts * len(methods) * n_genes > MOST_ROWS:
        raise ValueError(
            f"{n_contrasts} groups × {len(methods)} methods × {n_genes:,} genes is over the limit of "
            f"{MOST_ROWS:,} results. Ask for fewer with groups=, methods= or mask_var=."
        )
    return methods


def _name(
    comparison: Comparison, index: int, ranking: ContrastRanking, samples: np.ndarray, scale: ValueScale
) -> Ranked:
    """Give a contrast its names, its sizes and its fold changes."""
    design, in_group = comparison.design, comparison.models[index].classes == 1
    sizes = (len(samples), 0) if design is None else (int(in_group.sum()), int((~in_group).sum()))
    changes = log_fold_changes(ranking.effects, scale, ranking.smallest_value, None if design is None else min(sizes))
    mixed_rest = design is not None and design.labellings.n_classes > 2
    return Ranked(*comparison.contrasts[index], *sizes, ranking, changes, samples, in_group | (not mixed_rest))
