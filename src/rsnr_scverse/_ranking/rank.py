"""Rank all genes of one design by several methods."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from .._blocks import GeneSource
from .._blocks.storage import as_block
from .._engines.sorted_runs import measures
from .._engines.sorted_runs.design import Design
from .._engines.sorted_runs.outliers import find_outliers
from .._engines.sorted_runs.sorting import sort_genes
from .._engines.sorted_runs.summary import MASKS, TIE_BREAK, Fields, Measure, find_typical_variance, join, measure
from .._inference.fdr import benjamini_hochberg
from .._inference.permutation import Observed, test_by_permutation
from .._inference.statistic import Constants
from .._inference.strata import find_strata
from .._methods import METHODS
from .._methods._orders import Contrast
from .._parallel import map_threads


@dataclass(frozen=True)
class MethodRanking:
    """One method's verdict on every gene."""

    scores: np.ndarray
    shown_scores: np.ndarray
    pvals: np.ndarray
    pvals_adj: np.ndarray
    rank: np.ndarray
    n_greedy: int
    expected: np.ndarray | None
    """The mean sorted scores under permutation, rising: by position, not by gene."""
    constants: Constants
    n_perms: int


@dataclass(frozen=True)
class ContrastRanking:
    """One class against the others of its design."""

    methods: dict[str, MethodRanking]
    tie_break: np.ndarray
    means: np.ndarray
    """Genes × (rest, target), without outliers; NaN without a value."""


def rank_genes(
    source: GeneSource,
    design: Design,
    methods: list[str],
    *,
    greedy: bool,
    n_perms: int | None,
    seed: int,
    n_jobs: int | None,
) -> tuple[list[ContrastRanking], np.ndarray]:
    """Return a ranking for each target, and the outliers as rows of (gene, sample, side)."""
    in_batches = design.batches is not None and not design.paired
    when = ("always", "within batches") if in_batches else ("always",)
    permuted = [name for name in methods if METHODS[name].permutes in when and n_perms != 0]
    needs = {need for name in methods for need in METHODS[name].measures}
    needs |= {*measures.ROBUST, *measures.TRIMMED, measures.low_limit, measures.high_limit, TIE_BREAK}
    typical_variance = find_typical_variance(source, design, needs, n_jobs)
    on_block = partial(_observe_block, design, needs, typical_variance, bool(permuted))
    targets = design.labellings.targets
    blocks = source.map_blocks(on_block, repeats=min(len(targets), 16), n_jobs=n_jobs, description="Ranking")
    fields, *by_gene = zip(*blocks, strict=True)
    outliers, level, strata, non_zero = map(np.concatenate, by_gene)
    summary = join(fields, paired=design.paired)
    del fields

    def score(column: int) -> tuple[Contrast, dict[str, tuple[Constants, np.ndarray, np.ndarray]]]:
        own = summary.of_contrast(column)
        in_target = design.labellings.codes[0] == targets[column]
        scored = {}
        for name in methods:
            constants = METHODS[name].fit(own)
            scores = METHODS[name].score(own, constants)
            scored[name] = constants, scores, METHODS[name].strength(own, constants, scores)
        return Contrast(
            own, in_target, source.shape[0], partial(_adjusted_values, source, design), greedy, None
        ), scored

    contrasts, scored = zip(*map_threads(score, range(len(targets)), n_jobs), strict=True)
    constants, strength = ({name: [each[name][part] for each in scored] for name in permuted} for part in (0, 2))
    observed = Observed(
        summary,
        strata,
        int(non_zero.sum()),
        typical_variance,
        {name: METHODS[name] for name in permuted},
        constants,
        strength,
    )
    tested = test_by_permutation(source, design, observed, permuted, n_perms, seed, n_jobs)

    def finish(task: tuple[int, str]) -> MethodRanking:
        column, name = task
        method, contrast, test = METHODS[name], contrasts[column], tested.get(name)
        constants, scores, strength = scored[column][name]
        pvals = test.pvals[column] if test else None
        if pvals is None and method.pvalue and not in_batches:  # Centred batches break the formulas.
            pvals = method.pvalue(contrast.summary, constants)
        rank = np.empty(len(scores), np.int32)
        rank[method.order.arrange(contrast, strength, pvals)] = np.arange(1, len(scores) + 1)
        unknown = np.full(len(scores), np.nan)
        return MethodRanking(
            scores + 0.0,  # No negative zeros.
            method.unsigned(contrast.summary) if method.unsigned else scores + 0.0,
            unknown if pvals is None else pvals,
            unknown if pvals is None else benjamini_hochberg(pvals),
            rank,
            len(contrast.subset) if MASKS in method.order.needs else 0,
            test.expected[column] if test and test.expected else None,
            constants,
            test.n_perms if test else 0,
        )

    list(map_threads(lambda contrast: contrast.subset, contrasts, n_jobs))  # Once, before methods share it.
    finished = map_threads(finish, [(column, name) for column in range(len(targets)) for name in methods], n_jobs)
    rankings = []
    for contrast in contrasts:
        means = np.where(
            contrast.summary[measures.kept] > 0, contrast.summary[measures.kept_mean] + level[:, None], np.nan
        )
        rankings.append(ContrastRanking({name: next(finished) for name in methods}, contrast.summary[TIE_BREAK], means))
    return rankings, outliers


def _observe_block(
    design: Design,
    needs: set[Measure],
    typical_variance: np.ndarray | None,
    with_strata: bool,
    block: sparse.csc_array,
    first: int,
) -> tuple[Fields, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    adjusted, level = design.adjust(block)
    genes, labellings = sort_genes(adjusted), design.labellings
    fields = measure(genes, design, needs, typical_variance)
    # A value is judged within its own class, never as part of a mixed rest.
    limits = np.empty((2, genes.n_genes, labellings.n_classes))
    for limit, name, unjudged in zip(limits, (measures.low_limit, measures.high_limit), (-np.inf, np.inf), strict=True):
        measured = fields.pop(name)
        limit[:] = measured[:, :1, 0] if labellings.n_classes == 2 else unjudged
        limit[:, labellings.targets] = measured[..., 1]
    outliers = find_outliers(genes, labellings.codes[0], *limits)
    if design.paired:
        outliers = design.blame_within_pairs(block, outliers)
    outliers[:, 0] += first
    strata = find_strata(genes) if with_strata else np.zeros(genes.n_genes, int)
    return fields, outliers, level, strata, np.diff(genes.start)


def _adjusted_values(source: GeneSource, design: Design, genes: np.ndarray) -> np.ndarray:
    values = source.columns(genes)
    return values if design.batches is None else design.adjust(as_block(values))[0].toarray()
