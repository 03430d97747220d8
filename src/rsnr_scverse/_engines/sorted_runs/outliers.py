"""List the values that lie outside their class's limits."""

import numpy as np

from ..._jit import lean_kernel, signed
from .order import count_outside
from .sorting import SortedGenes


def find_outliers(genes: SortedGenes, codes: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Return rows of (gene, sample, side), for limits given as genes × classes. The side is −1 or 1."""
    found = np.empty((2 * len(genes.values), 3), np.int32)
    scratch = np.zeros(genes.n_samples, np.int64)
    n_found = _find(genes, codes, low, high, low.max(axis=1), high.min(axis=1), scratch, found)
    return found[:n_found].copy()


@lean_kernel
def _find(
    genes: SortedGenes,
    codes: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    highest_low: np.ndarray,
    lowest_high: np.ndarray,
    last_stored_in: np.ndarray,
    found: np.ndarray,
) -> int:
    # A class with limits has at most half of its values at zero, so `found` has room for these too.
    n_found = 0
    for gene in range(len(genes.first_missing)):
        samples, values = (
            genes.samples[genes.start[gene] : genes.start[gene + 1]],
            genes.values[genes.start[gene] : genes.first_missing[gene]],
        )
        below, above = count_outside(values, highest_low[gene], lowest_high[gene])
        above = max(len(values) - above, below)
        check_zeros = len(samples) < len(codes) and (highest_low[gene] > 0 or lowest_high[gene] < 0)
        for i in range(len(samples) * check_zeros):
            last_stored_in[samples[i]] = gene + 1
        n_stored = below + len(values) - above
        for step in range(n_stored + len(codes) * check_zeros):
            if step < n_stored:
                i = step if step < below else step - below + above
                sample, value = signed(samples[i]), values[i]
            else:
                sample, value = step - n_stored, 0.0
                if last_stored_in[sample] == gene + 1:
                    continue
            side = int(value > high[gene, codes[sample]]) - int(value < low[gene, codes[sample]])
            if side:
                found[n_found, 0], found[n_found, 1], found[n_found, 2] = gene, sample, side
                n_found += 1
    return n_found
