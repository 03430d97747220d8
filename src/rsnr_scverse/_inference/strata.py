"""Strata of like genes, within which permuted statistics may be pooled. They never look at a label."""

import numpy as np

from .._engines.sorted_runs.sorting import SortedGenes
from .._jit import lean_kernel

_UNTIED_EDGES = np.array([0, 0.001, 0.002, 0.005, 0.01, 0.02, *np.arange(1, 19) / 20])
_MISSING_BINS = 20
_BINS = (len(_UNTIED_EDGES) + 1, len(_UNTIED_EDGES) + 1, _MISSING_BINS + 1)


def find_strata(genes: SortedGenes) -> np.ndarray:
    """Give each gene a stratum by its shares of values that are in its largest tie, zero, and missing."""
    stored = np.diff(genes.start)
    missing = genes.start[1:] - genes.first_missing
    largest_tie = genes.n_samples - stored
    _largest_ties(genes.start, genes.first_missing, genes.values, largest_tie)
    present = np.maximum(genes.n_samples - missing, 1)
    untied = np.where(largest_tie > 1, (present - largest_tie) / present, 1)
    zeros = genes.n_samples - stored
    detected = np.where(zeros > 1, (present - zeros) / present, 1)
    missing_bin = -(-_MISSING_BINS * missing // genes.n_samples)
    bins = np.searchsorted(_UNTIED_EDGES, untied), np.searchsorted(_UNTIED_EDGES, detected), missing_bin
    return np.ravel_multi_index(bins, _BINS)


def any_missing(strata: np.ndarray) -> bool:
    """Tell whether any gene has a missing value."""
    return bool(np.unravel_index(strata, _BINS)[2].any())


def mostly_untied(strata: np.ndarray) -> frozenset[int]:
    """Name the strata in which no tie is large enough to hold a class's median or quartiles by chance."""
    untied = np.unravel_index(strata, _BINS)[0] > np.searchsorted(_UNTIED_EDGES, 0.8)
    return frozenset(np.unique(strata[untied]).tolist())


@lean_kernel
def _largest_ties(start: np.ndarray, first_missing: np.ndarray, values: np.ndarray, largest: np.ndarray) -> None:
    for gene in range(len(largest)):
        present = values[start[gene] : first_missing[gene]]
        longest, i = max(largest[gene], 1), 0
        while i + longest < len(present):
            if present[i] == present[i + longest]:
                longest += 1
            else:
                i += 1
        largest[gene] = longest
