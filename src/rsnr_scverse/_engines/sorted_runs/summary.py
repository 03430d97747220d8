"""The per-gene part of a method: its measures on a block of genes, under any number of labellings."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._blocks import GeneSource
from ..._lazy import lazy
from . import measures
from .design import Design
from .difference import Difference
from .measures import MOMENTS, Batch
from .overlap import Masks, find_masks
from .rank_sum import rank_sums
from .runs import deal
from .sorting import SortedGenes, sort_genes

MOST_SAMPLES_TO_MODERATE = 200
"""With more, the typical gene would weigh under 2% in a variance, and is not worth a pass over the data."""

OfRuns = Callable[[Batch], np.ndarray]


class OfSamples(NamedTuple):
    """A measure that needs to know which sample a value came from, which runs have lost."""

    compute: Callable[[SortedGenes, Design, dict[Any, Any]], Any]
    needs: tuple[OfRuns, ...]


Measure = OfRuns | OfSamples
Fields = dict[Measure, Any]


def _rank_sum(genes: SortedGenes, design: Design, fields: Fields) -> np.ndarray:
    wanted = np.ones(fields[measures.count].shape[:2], bool)
    return np.stack(rank_sums(genes, design.labellings, fields[measures.count], wanted, paired=design.paired), axis=-1)


def _tie_break(genes: SortedGenes, design: Design, fields: Fields) -> np.ndarray:
    tied = fields[measures.median_difference] == 0
    return rank_sums(genes, design.labellings, fields[measures.count], tied, paired=design.paired)[0]


def _masks(genes: SortedGenes, design: Design, fields: Fields) -> Masks:
    return find_masks(genes, design.labellings, fields.pop(measures.core_low), fields.pop(measures.core_high))


RANK_SUM = OfSamples(_rank_sum, MOMENTS)
"""The target's rank sum less its expectation, and its SD."""
TIE_BREAK = OfSamples(_tie_break, (*MOMENTS, measures.median_difference))
"""That excess, only where the medians are equal."""
MASKS = OfSamples(_masks, (measures.overlap_score, measures.core_low, measures.core_high))


@dataclass(frozen=True)
class Summary:
    """The measures of genes, as in `summary[measures.median]`. A last axis of two is (rest, target)."""

    fields: Fields
    paired: bool

    def __getitem__(self, measure: Measure) -> Any:
        return self.fields[measure]

    def of_contrast(self, index: int) -> "Summary":
        """Take one contrast of a summary whose first axis is the contrasts."""
        return replace(self, fields={measure: field[index] for measure, field in self.fields.items()})

    @lazy
    def classical(self) -> Difference:
        """The difference of the means."""
        return Difference(self[measures.count], self[measures.mean], self[measures.variance], self.paired)

    @lazy
    def robust(self) -> Difference:
        """The difference of the β-estimates."""
        return Difference(self[measures.kept], self[measures.beta_mean], self[measures.beta_variance], self.paired)

    @lazy
    def trimmed(self) -> Difference:
        """The difference of the means without outliers."""
        return Difference(self[measures.kept], self[measures.kept_mean], self[measures.kept_variance], self.paired)


def measure(
    genes: SortedGenes,
    design: Design,
    needs: Collection[Measure],
    typical_variance: np.ndarray | None,
    *,
    exact: bool = True,
) -> Fields:
    """Measure a block as genes × contrasts."""
    of_runs = {part for need in needs for part in (need.needs if isinstance(need, OfSamples) else [need])}
    shape = (genes.n_genes, design.labellings.n_contrasts)
    fields: Fields = {}
    for runs in deal(genes, design.labellings):
        batch, n_pairs = Batch(runs, typical_variance, exact), len(runs.start) // 2
        for need in of_runs:
            values = need(batch)
            sides = len(values) // n_pairs
            if need not in fields:
                fields[need] = np.empty(shape if sides == 1 else (*shape, 2))
            fields[need].ravel()[runs.first_pair * sides :][: len(values)] = values
    for of_samples in needs:
        if isinstance(of_samples, OfSamples):
            fields[of_samples] = of_samples.compute(genes, design, fields)
    return fields


def measure_block(
    design: Design, needs: Collection[Measure], typical_variance: np.ndarray | None, block: sparse.csc_array, first: int
) -> Fields:
    """Adjust, sort and measure a block."""
    return measure(sort_genes(design.adjust(block)[0]), design, needs, typical_variance)


def join(blocks: Iterable[Fields], *, paired: bool) -> Summary:
    """Join blocks into one summary of contrasts × genes."""
    parts, fields = list(blocks), {}
    for need in list(parts[0]):
        pieces = [part.pop(need) for part in parts]
        fields[need] = Masks.join(pieces) if need == MASKS else np.hstack([each.swapaxes(0, 1) for each in pieces])
    return Summary(fields, paired)


def find_typical_variance(
    source: GeneSource, design: Design, needs: Collection[Measure], n_jobs: int | None
) -> np.ndarray | None:
    """Return the median gene's robust variance in each contrast, where the outlier rule wants it."""
    if measures.kept not in needs or source.shape[0] > MOST_SAMPLES_TO_MODERATE:
        return None
    on_block = partial(measure_block, design, [measures.mad_variance], None)
    blocks = source.map_blocks(on_block, repeats=design.labellings.n_contrasts, n_jobs=n_jobs)
    variances = join(blocks, paired=design.paired)[measures.mad_variance]
    return np.array([np.median(row[row > 0]) if row.any() else 0.0 for row in variances])
