"""Permutations that move labels only among a gene's present values.

Where one class misses more values than the other, plain permutations would even out the class sizes, and the
null would be too narrow.
"""

import numpy as np

from .._engines.sorted_runs.labellings import Labellings
from .._engines.sorted_runs.sorting import SortedGenes
from .._jit import lean_kernel


def find_origins(
    observed: np.ndarray, permuted: Labellings, batches: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Give, for each permutation and sample, a sample of its batch whose observed label it has taken."""
    origins = np.empty(permuted.codes.shape, np.uint32)
    # Classes are numbered as they first appear, so that their order does not matter.
    cell, number = (batches * permuted.n_classes, np.argsort(np.argsort(np.unique(observed, return_index=True)[1])))
    for row, codes in zip(origins, permuted.codes, strict=True):
        row[np.argsort(cell + number[codes], kind="stable")] = np.argsort(
            cell + number[observed] + rng.random(len(codes))
        )
    return origins


def skip_missing(
    genes: SortedGenes, observed: np.ndarray, permuted: Labellings, origins: np.ndarray
) -> tuple[Labellings, np.ndarray]:
    """Return each gene's own labellings, and which of genes × permutations × targets differ from the observed."""
    by_gene = np.empty((genes.n_genes, *origins.shape), np.uint16)
    moved = np.zeros((genes.n_genes, len(origins), permuted.n_classes), np.int64)
    _relabel(genes, observed, origins, np.zeros(genes.n_samples, bool), by_gene, moved)
    moved, n_present = moved[..., permuted.targets], genes.n_samples - (genes.start[1:] - genes.first_missing)
    # A gene with nothing to exchange still gives the null its score of 0.
    differs = (moved > 0) & (moved < n_present[:, None, None])
    return permuted.for_genes(by_gene), differs | ~differs.any(axis=1, keepdims=True)


@lean_kernel
def _relabel(
    genes: SortedGenes,
    observed: np.ndarray,
    origins: np.ndarray,
    missing: np.ndarray,
    by_gene: np.ndarray,
    moved: np.ndarray,
) -> None:
    for gene in range(len(genes.first_missing)):
        for sample in genes.samples[genes.first_missing[gene] : genes.start[gene + 1]]:
            missing[sample] = True
        for row in range(len(origins)):
            for sample in range(len(observed)):
                # A missing origin passes on its own origin's label, and keeps the one it had.
                origin = origins[row, sample]
                while missing[origin] and not missing[sample]:
                    origin = origins[row, origin]
                own = observed[sample]
                by_gene[gene, row, sample] = taken = own if missing[sample] else observed[origin]
                moved[gene, row, own] += taken != own
                moved[gene, row, taken] += taken != own
        for sample in genes.samples[genes.first_missing[gene] : genes.start[gene + 1]]:
            missing[sample] = False
