"""A block of genes under permuted labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .._engines.sorted_runs.design import Design, shift_classes
from .._engines.sorted_runs.labellings import Labellings
from .._engines.sorted_runs.sorting import sort_genes
from .._engines.sorted_runs.summary import Summary, measure
from .._inference.missing import skip_missing
from .statistic import Constants, Statistic

_PAIRS_AT_ONCE, _LABELS_AT_ONCE = 1 << 15, 1 << 22


@dataclass(frozen=True)
class NullOfBlock:
    """Gives a block's strengths, and signed scores for the SAM plot, as genes × permutations × targets."""

    design: Design
    permuted: list[Labellings]
    """Sets of permutations, each for an equal stretch of the genes."""
    counted: list[np.ndarray]
    """For each set, the permutations × targets that belong in the null. The others get a strength of −1."""
    origins: list[np.ndarray] | None
    """For each set, where its labels came from, if any value is missing."""
    n_genes: int
    shifts: np.ndarray | None
    typical_variance: np.ndarray | None
    statistics: Mapping[str, Statistic]
    constants: dict[str, Constants]
    n_plotted: int

    def __call__(self, block: sparse.csc_array, first: int) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """Measure the block that begins with gene `first`."""
        block, observed = self.design.adjust(block)[0], self.design.labellings.codes[0]
        if self.shifts is not None:
            block = shift_classes(block, observed, self.shifts[first : first + block.shape[1]])
        genes, shape = sort_genes(block), self.counted[0].shape
        needs = {need for name in self.constants for need in self.statistics[name].needs}
        strengths = {name: np.empty((genes.n_genes, *shape), np.float32) for name in self.constants}
        scores = {
            name: strengths[name][:, : self.n_plotted].copy()
            for name in strengths
            if self.statistics[name].has_sam_plot
        }
        sets = np.arange(first, first + genes.n_genes) * len(self.permuted) // self.n_genes
        step = 1 + _PAIRS_AT_ONCE // self.counted[0].size
        step = step if self.origins is None else min(step, 1 + _LABELS_AT_ONCE // self.origins[0].size)
        start = 0
        while start < genes.n_genes:
            own = sets[start]
            stop = min(start + step, int(np.searchsorted(sets, own, "right")))
            part, labellings, counted = genes.between(start, stop), self.permuted[own], self.counted[own]
            if self.origins is not None and (part.first_missing < part.start[1:]).any():
                labellings, differs = skip_missing(part, observed, labellings, self.origins[own])
                counted = counted & differs
            design = replace(self.design, labellings=labellings)
            fields = measure(part, design, needs, self.typical_variance, exact=False)
            summary = Summary({name: f.reshape(-1, *shape, *f.shape[2:]) for name, f in fields.items()}, design.paired)
            for name, constants in self.constants.items():
                score = None
                if name in scores:
                    score = self.statistics[name].score(summary, constants)
                    scores[name][start:stop] = score[:, : self.n_plotted]
                strengths[name][start:stop] = self.statistics[name].strength(summary, constants, score)
                if not counted.all():
                    np.copyto(strengths[name][start:stop], -1, where=~counted)
            start = stop
        return strengths, scores
