"""Permutations that move labels only among a gene's present values.

Where one class misses more values than the other, plain permutations would even out the class sizes, and the
null would be too narrow.
"""

import numpy as np

from .jit import lean_kernel
from .labellings import Labellings
from .sorting import SortedGenes


def find_donors(
    observed: np.ndarray, permuted: Labellings, batches: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Give, for each permutation and sample, a sample of its batch whose observed label it has taken."""
    donors = np.empty(permuted.codes.shape, np.uint32)
    # Classes are numbered as they first appear, so that their order does not matter.
    cell, number = (
        batches * permuted.n_classes,
        np.argsort(np.argsort(np.unique(observed, return_index=True)[1])),
    )
    for row, codes in zip(donors, permuted.codes, strict=True):
        row[np.argsort(cell + number[codes], kind="stable")] = np.argsort(
            cell + number[observed] + rng.random(len(codes))
        )
    return donors


def skip_missing(
    genes: SortedGenes, observed: np.ndarray, permuted: Labellings, donors: np.ndarray
) -> tuple[Labellings, np.ndarray]:
    """Return each gene's own labellings, and which of genes × permutations × targets differ from the observed."""
    by_gene = np.empty((genes.n_genes, *donors.shape), np.uint16)
    moved = np.zeros((genes.n_genes, len(donors), permuted.n_classes), np.int64)
    _relabel(*genes[:3], observed, donors, np.zeros(genes.n_samples, bool), by_gene, moved)
    moved, n_present = moved[..., permuted.targets], genes.n_samples - (genes.start[1:] - genes.first_missing)
    # A gene with nothing to exchange still gives the null its score of 0.
    differs = (moved > 0) & (moved < n_present[:, None, None])
    return permuted.for_genes(by_gene), differs | ~differs.any(axis=1, keepdims=True)


@lean_kernel
def _relabel(
    start: np.ndarray,
    first_missing: np.ndarray,
    samples: np.ndarray,
    observed: np.ndarray,
    donors: np.ndarray,
    missing: np.ndarray,
    by_gene: np.ndarray,
    moved: np.ndarray,
) -> None:
    for gene in range(len(first_missing)):
        for sample in samples[first_missing[gene] : start[gene + 1]]:
            missing[sample] = True
        for row in range(len(donors)):
            for sample in range(len(observed)):
                # A missing donor passes on its own donor's label, and keeps the one it had.
                donor = donors[row, sample]
                while missing[donor] and not missing[sample]:
                    donor = donors[row, donor]
                own = observed[sample]
                by_gene[gene, row, sample] = taken = own if missing[sample] else observed[donor]
                moved[gene, row, own] += taken != own
                moved[gene, row, taken] += taken != own
        for sample in samples[first_missing[gene] : start[gene + 1]]:
            missing[sample] = False
