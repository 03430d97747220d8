"""Wilcoxon's rank-sum and signed-rank statistics, from sorted genes."""

import numpy as np

from ..._jit import choose, lean_kernel, unsigned
from .labellings import Labellings
from .sorting import SortedGenes


def rank_sums(
    genes: SortedGenes, labellings: Labellings, count: np.ndarray, wanted: np.ndarray, *, paired: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return, as genes × contrasts, the target's rank sum less its expectation, and its tie-corrected SD.

    For paired values, which are mirrored about zero, it is the sum of the non-zero differences' signed ranks.
    Only the contrasts that are `wanted` are worked out; the other sums are 0.
    """
    excess, ties, n = np.zeros((3, *wanted.shape))
    by_labelling = wanted.reshape(genes.n_genes, len(labellings.codes), -1).max(axis=2)
    scratch = np.empty((labellings.n_classes + 1, 2), np.int64), np.empty((2, genes.n_samples), np.uint32)
    _rank(
        genes,
        labellings.gene_codes,
        labellings.sizes,
        labellings.targets,
        by_labelling,
        paired,
        *scratch,
        excess,
        ties,
        n,
    )
    if paired:
        variance = n * (n + 2) * (n + 1) / 24 - ties / 24
    else:
        variance = count[..., 0] * count[..., 1] / 12 * (n + 1 - ties / np.maximum(n * (n - 1), 1))
    return excess * wanted, np.sqrt(np.maximum(variance, 0))


@lean_kernel
def _rank(
    genes: SortedGenes,
    codes: np.ndarray,
    sizes: np.ndarray,
    targets: np.ndarray,
    wanted: np.ndarray,
    paired: bool,
    by_class: np.ndarray,
    by_value: np.ndarray,
    excess: np.ndarray,
    ties: np.ndarray,
    n_ranked: np.ndarray,
) -> None:
    # A value's rank less the mean rank is half of (values below it − values above it).
    left_out, classes, above = sizes.shape[1] - 1, by_value[0], by_value[1]
    for gene in range(len(genes.first_missing)):
        samples = genes.samples[genes.start[gene] : genes.start[gene + 1]]
        values = genes.values[genes.start[gene] : genes.first_missing[gene]]
        for labelling in range(len(sizes)):
            if not wanted[gene, labelling]:
                continue
            labels = codes[min(gene, len(codes) - 1), labelling]
            n_used, n_positive, larger, previous = 0, 0, 0, 0.0
            for step in range(len(values)):
                i = unsigned(len(values) - 1 - step)
                classes[i] = code = labels[samples[i]]
                above[i] = larger = choose(values[i] != previous, n_used, larger)
                previous = values[i]
                n_used += code != left_out
                n_positive += (code != left_out) & (previous > 0)
            for index in range(left_out + 1):
                by_class[index, 0], by_class[index, 1] = 0, sizes[labelling, index]
            n_zeros = len(labels) - sizes[labelling, left_out] - n_used
            for i in range(len(values), len(samples)):
                by_class[labels[samples[i]], 1] -= 1
                n_zeros -= labels[samples[i]] != left_out
            # Counting one zero turns ranks among mirrored values into signed ranks.
            n_zeros = 1 if paired else n_zeros
            tie_term, seen, smaller, previous = 0.0, 0, 0, 0.0
            for i in range(len(values)):
                smaller = choose(values[i] != previous, seen, smaller)
                previous, used = values[i], classes[i] != left_out
                by_class[classes[i], 0] += smaller - above[i] + choose(previous > 0, n_zeros, -n_zeros)
                by_class[classes[i], 1] -= 1
                tie_term += (seen - smaller) * (seen - smaller + 1) * used
                seen += used
            for column, target in enumerate(targets):
                contrast = labelling * len(targets) + column
                excess[gene, contrast] = (by_class[target, 0] + by_class[target, 1] * (n_used - 2 * n_positive)) / 2
                ties[gene, contrast] = 3 * tie_term + float(n_zeros) ** 3 - n_zeros
                n_ranked[gene, contrast] = n_used + n_zeros - paired
