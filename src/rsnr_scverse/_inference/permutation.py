"""The pass over the genes under permuted labels, which gives p-values and SAM's expected scores."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from .._blocks import GeneSource
from .._engines.sorted_runs import measures
from .._engines.sorted_runs.design import Design
from .._engines.sorted_runs.difference import divide
from .._engines.sorted_runs.labellings import Labellings, permute
from .._engines.sorted_runs.summary import Summary
from .._inference.missing import find_origins
from .._inference.null import PooledNull
from .._inference.strata import any_missing, mostly_untied
from .null_blocks import NullOfBlock
from .statistic import Constants, Statistic

_SEPARATION = 2.5
"""Classes this many pooled SDs apart lose their effect before permuting."""
_WORK, _GENE_COST = 14 * 10**8, 30
"""What the default permutations may cost, and what any gene costs, in non-zero values."""
_FEWEST_PERMS, _MOST_PERMS = 1, 1000
_MOST_SIDES = 1 << 27
"""Bytes for all sets: one for each sample, permutation and target."""
_LARGE_SAMPLE = 100
_DRAWN_LABELS, _DISTINCT_PERMS, _MOST_SETS = 1 << 22, (24, 500), 40
_BUFFERED_VALUES = 1 << 19
_PLOT_PERMS, _PLOT_VALUES = 100, 1 << 23


@dataclass(frozen=True)
class Observed:
    """What the null needs to know of the observed labelling."""

    summary: Summary
    """Contrasts × genes."""
    strata: np.ndarray
    n_non_zero: int
    typical_variance: np.ndarray | None
    statistics: Mapping[str, Statistic]
    constants: dict[str, list[Constants]]
    strength: dict[str, list[np.ndarray]]


@dataclass(frozen=True)
class Tested:
    """One method's results for each contrast."""

    pvals: list[np.ndarray]
    expected: list[np.ndarray] | None
    """The sorted scores' mean under permutation."""
    n_perms: int


def test_by_permutation(
    source: GeneSource,
    design: Design,
    observed: Observed,
    names: list[str],
    n_perms: int | None,
    seed: int,
    n_jobs: int | None,
) -> dict[str, Tested]:
    """Test methods, in one pass for all that permute the same values equally often."""
    passes: dict[tuple[int, bool], list[str]] = {}
    for name in names:
        values = observed.n_non_zero + _GENE_COST * source.shape[1]
        work = values * len(design.labellings.targets) * observed.statistics[name].cost
        suited = int(np.clip(_WORK // work, _FEWEST_PERMS, _MOST_PERMS))
        passes.setdefault((n_perms or suited, observed.statistics[name].recentres), []).append(name)
    tested: dict[str, Tested] = {}
    for (count, recentres), together in passes.items():
        shifts = _class_shifts(observed.summary, design) if recentres else None
        tested |= _run_pass(source, design, observed, together, count, shifts, seed, n_jobs)
    return tested


def _class_shifts(summary: Summary, design: Design) -> np.ndarray:
    """Return what to subtract from each gene and class so that plainly separated genes have no effect left.

    Doing so in every gene would narrow the null of skewed data.
    """
    robust = summary.robust
    separated = np.abs(robust.effect) > _SEPARATION * np.sqrt(robust.pooled_variance)
    # Where a third of a class sits with the other class, chance may as well have divided the gene.
    n_outliers = summary[measures.count] - summary[measures.kept]
    outlying = divide(
        summary[measures.count] * summary[measures.mean] - summary[measures.kept] * summary[measures.kept_mean],
        n_outliers,
        np.inf,
    )
    crossed = np.abs(outlying - robust.mean[..., ::-1]) < np.abs(robust.effect)[..., None] / 2
    separated &= ~(crossed & (3 * n_outliers >= summary[measures.count])).any(axis=-1)
    shifts = np.zeros((separated.shape[1], design.labellings.n_classes))
    if design.labellings.n_classes == 2:
        shifts[separated[0]] = robust.mean[0, separated[0]]
    else:
        shifts[:, design.labellings.targets] = np.where(separated, robust.effect, 0).T
    return shifts


def _draw_sets(
    design: Design, n_perms: int, seed: int, with_origins: bool
) -> tuple[list[Labellings], list[np.ndarray], list[np.ndarray] | None]:
    """Draw several sets of permutations, for different genes, unless one set is large.

    Genes are correlated, so under the same few permutations their pooled null would often be too narrow.
    """
    n_samples, rng = design.labellings.codes.shape[1], np.random.default_rng(seed)
    batches = np.zeros(n_samples, int) if design.batches is None else design.batches
    n_sets = -(-int(np.clip(_DRAWN_LABELS // n_samples, *_DISTINCT_PERMS)) // n_perms)
    n_sets = max(1, min(n_sets, _MOST_SIDES // (n_samples * len(design.labellings.targets) * n_perms)))
    drawn, counted = permute(design.labellings, batches, min(n_sets, _MOST_SETS) * n_perms, rng)
    n_perms = min(n_perms, len(counted))
    starts = range(0, len(counted) - n_perms + 1, max(n_perms, 1))
    sets = [replace(drawn, codes=drawn.codes[start : start + n_perms]) for start in starts]
    origins = [find_origins(design.labellings.codes[0], each, batches, rng) for each in sets] if with_origins else None
    return sets, [counted[start : start + n_perms] for start in starts], origins


def _run_pass(
    source: GeneSource,
    design: Design,
    observed: Observed,
    names: list[str],
    n_perms: int,
    shifts: np.ndarray | None,
    seed: int,
    n_jobs: int | None,
) -> dict[str, Tested]:
    n_samples, n_genes = source.shape
    permuted, counted, origins = _draw_sets(design, n_perms, seed, any_missing(observed.strata))
    n_perms, n_targets = counted[0].shape
    if not n_perms:
        return {name: Tested([np.ones(n_genes)] * n_targets, None, 0) for name in names}
    constants = {name: _side_by_side(observed.constants[name]) for name in names}
    n_plotted = int(np.clip(_PLOT_VALUES // (n_genes * n_targets), 1, _PLOT_PERMS))
    on_block = NullOfBlock(
        design,
        permuted,
        counted,
        origins,
        n_genes,
        shifts,
        observed.typical_variance,
        observed.statistics,
        constants,
        n_plotted,
    )
    nulls = {}
    for name in names:
        large = observed.statistics[name].jumps_at_ties and n_samples >= _LARGE_SAMPLE
        untied = mostly_untied(observed.strata) if large else frozenset()
        nulls[name] = [PooledNull(strength, observed.strata, untied) for strength in observed.strength[name]]
    plotted: dict[str, list[np.ndarray]] = {name: [] for name in names if observed.statistics[name].has_sam_plot}
    buffered: list[dict[str, np.ndarray]] = []
    first = stop = 0
    for strengths, scores in source.map_blocks(
        on_block, repeats=n_perms * n_targets, n_jobs=n_jobs, description="Permuting"
    ):
        buffered.append(strengths)
        stop += len(strengths[names[0]])
        for name in plotted:
            plotted[name].append(scores[name])
        # Each count searches for all genes, so it waits until there are many more null values than genes.
        if stop == n_genes or (stop - first) * n_perms >= max(_BUFFERED_VALUES // n_targets, 8 * n_genes):
            for name in names:
                null = np.concatenate([strengths[name] for strengths in buffered])
                for column, pooled in enumerate(nulls[name]):
                    pooled.add(first, null[:, :, column])
            buffered, first = [], stop

    sizes = design.labellings.sizes[0, :-1]
    balanced = len(sizes) == 2 and sizes[0] == sizes[1]
    tested = {}
    for name in names:
        fit_tail = n_samples >= _LARGE_SAMPLE or observed.statistics[name].has_exponential_tail
        pvals = [pooled.pvalues(fit_tail=fit_tail) for pooled in nulls[name]]
        expected = _expected_scores(np.concatenate(plotted[name]), balanced) if name in plotted else None
        tested[name] = Tested(pvals, expected, n_perms)
    return tested


def _side_by_side(constants: list[Constants]) -> Constants:
    return {name: np.array([each[name] for each in constants]) for name in constants[0]}


def _expected_scores(scores: np.ndarray, balanced: bool) -> list[np.ndarray]:
    expected = np.sort(scores.T).mean(axis=1, dtype=np.float64)
    # With equal classes each labelling stands for its mirror image too.
    return list(((expected - expected[:, ::-1]) / 2 if balanced else expected).astype(np.float32))
