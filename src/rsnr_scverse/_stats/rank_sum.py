"""Wilcoxon's rank-sum and signed-rank statistics, from sorted genes."""

import numpy as np

from .jit import lean_kernel
from .labellings import Labellings
from .sorting import SortedGenes


def rank_sums(
    genes: SortedGenes, labellings: Labellings, count: np.ndarray, *, paired: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return, as genes × contrasts, the target's rank sum less its expectation, and its tie-corrected SD.

    For paired values, which are mirrored about zero, it is the sum of the non-zero differences' signed ranks.
    """
    excess, ties, n = np.empty((3, genes.n_genes, labellings.n_contrasts))
    scratch = np.empty((2, labellings.n_classes + 1), np.int64)
    _rank(
        *genes[:5], labellings.codes, labellings.sizes, labellings.targets, paired, scratch, excess, ties, n
    )
    if paired:
        variance = n * (n + 2) * (n + 1) / 24 - ties / 24
    else:
        variance = count[..., 0] * count[..., 1] / 12 * (n + 1 - ties / np.maximum(n * (n - 1), 1))
    return excess, np.sqrt(np.maximum(variance, 0))


@lean_kernel
def _rank(
    gene_start: np.ndarray,
    first_positive: np.ndarray,
    first_missing: np.ndarray,
    all_samples: np.ndarray,
    all_values: np.ndarray,
    codes: np.ndarray,
    sizes: np.ndarray,
    targets: np.ndarray,
    paired: bool,
    scratch: np.ndarray,
    excess: np.ndarray,
    ties: np.ndarray,
    n_ranked: np.ndarray,
) -> None:
    left_out = sizes.shape[1] - 1
    balance, zeros = scratch[0], scratch[1]
    for gene in range(len(first_missing)):
        samples = all_samples[gene_start[gene] : gene_start[gene + 1]]
        values = all_values[gene_start[gene] : first_missing[gene]]
        n_negative = first_positive[gene] - gene_start[gene]
        for labelling in range(len(codes)):
            labels = codes[labelling]
            has_zeros = not paired and len(samples) < len(labels)
            for code in range(left_out + 1):
                balance[code], zeros[code] = 0, sizes[labelling, code] * has_zeros
            for i in range(len(samples) * has_zeros):
                zeros[labels[samples[i]]] -= 1
            n_zeros = int(paired)  # Counting one zero turns ranks among mirrored values into signed ranks.
            for code in range(left_out):
                n_zeros += zeros[code]
            # A value's rank less the mean rank is half of (values below it − values above it).
            tie_term, zero_balance = float(n_zeros) ** 3 - n_zeros, 0
            seen = 0
            for direction in (1, -1):
                seen = passed = zeros_passed = 0
                previous = 0.0
                for step in range(len(values)):
                    i = np.uint64(step if direction == 1 else len(values) - 1 - step)
                    code = labels[samples[i]]
                    used = code != left_out
                    passed += (seen - passed) * (values[i] != previous)
                    previous = values[i]
                    beyond_zero = step >= (n_negative if direction == 1 else len(values) - n_negative)
                    balance[code] += direction * (passed + n_zeros * beyond_zero)
                    tie_term += 1.5 * ((seen - passed) * (seen - passed + 1) * used)
                    zeros_passed += used & ~beyond_zero
                    seen += used
                zero_balance += direction * zeros_passed
            for column, target in enumerate(targets):
                contrast = labelling * len(targets) + column
                excess[gene, contrast] = (balance[target] + zeros[target] * zero_balance) / 2
                ties[gene, contrast], n_ranked[gene, contrast] = tie_term, seen + n_zeros - paired
