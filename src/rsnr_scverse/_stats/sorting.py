"""Sort each gene once. Every labelling of the samples is then a linear pass over the sorted values."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .jit import lean_kernel

_PADDING = np.uint64(2**64 - 1)


class SortedGenes(NamedTuple):
    """The non-zero values of a block of genes, each gene in rising order with its missing values last."""

    start: np.ndarray
    """Where each gene begins; one more entry marks the end."""
    first_positive: np.ndarray
    first_missing: np.ndarray
    samples: np.ndarray
    values: np.ndarray
    n_samples: int

    @property
    def n_genes(self) -> int:
        """The number of genes."""
        return len(self.start) - 1

    def between(self, first: int, stop: int) -> "SortedGenes":
        """View a range of the genes."""
        return self._replace(
            start=self.start[first : stop + 1],
            first_positive=self.first_positive[first:stop],
            first_missing=self.first_missing[first:stop],
        )


def sort_genes(block: sparse.csc_array) -> SortedGenes:
    """Sort the columns of a block that stores no zeros.

    NumPy's `sort` is vectorised and several times faster than any `argsort`, so each value is packed with
    its position into one integer. Genes of like length are padded to rows of one matrix and sorted together.
    """
    start = block.indptr.astype(np.int64)
    lengths = np.diff(start)
    step = 1 << np.maximum(np.frexp(lengths)[1] - 4, 0)
    padded = -(-lengths // step) * step
    by_length = np.argsort(padded, kind="stable")
    key_start = np.empty_like(padded)
    key_start[by_length] = np.cumsum(padded[by_length]) - padded[by_length]
    keys = np.empty(padded.sum(), np.uint64)
    position_mask = np.uint64((1 << block.shape[0].bit_length()) - 1)
    unsorted = block.data.astype(np.float64, copy=False)
    _pack(unsorted, unsorted.view(np.uint64), start, key_start, padded, position_mask, keys)
    offset = 0
    for length, count in zip(*np.unique(padded, return_counts=True), strict=True):
        keys[offset : offset + length * count].reshape(count, length).sort()
        offset += length * count

    genes = SortedGenes(
        start,
        np.empty_like(lengths),
        np.empty_like(lengths),
        np.empty(len(unsorted), np.uint32),
        np.empty(len(unsorted)),
        block.shape[0],
    )
    disordered = np.empty(len(lengths), np.bool_)
    samples = block.indices.astype(np.int32, copy=False)
    _unpack(keys, key_start, position_mask, unsorted, samples, *genes[:5], disordered)
    for gene in np.flatnonzero(disordered):  # Values that differ only in the bits given to the position.
        part = slice(start[gene], start[gene + 1])
        order = np.argsort(genes.values[part], kind="stable")
        genes.values[part], genes.samples[part] = genes.values[part][order], genes.samples[part][order]
    return genes


@lean_kernel
def _pack(
    values: np.ndarray,
    bits: np.ndarray,
    start: np.ndarray,
    key_start: np.ndarray,
    padded: np.ndarray,
    position_mask: np.uint64,
    keys: np.ndarray,
) -> None:
    sign = np.uint64(1 << 63)
    for gene in range(len(padded)):
        gene_values, gene_bits = values[start[gene] : start[gene + 1]], bits[start[gene] : start[gene + 1]]
        gene_keys = keys[key_start[gene] : key_start[gene] + padded[gene]]
        for i in range(len(gene_values)):
            # These integers rise with the value, and put NaN last.
            ordered = ~gene_bits[i] if gene_values[i] < 0 else gene_bits[i] | sign
            gene_keys[i] = (ordered & ~position_mask) | np.uint64(i)
        for i in range(len(gene_values), len(gene_keys)):
            gene_keys[i] = _PADDING


@lean_kernel
def _unpack(
    keys: np.ndarray,
    key_start: np.ndarray,
    position_mask: np.uint64,
    unsorted: np.ndarray,
    unsorted_samples: np.ndarray,
    start: np.ndarray,
    first_positive: np.ndarray,
    first_missing: np.ndarray,
    samples: np.ndarray,
    values: np.ndarray,
    disordered: np.ndarray,
) -> None:
    for gene in range(len(key_start)):
        first, stop = start[gene], start[gene + 1]
        gene_keys = keys[key_start[gene] :]
        from_values, from_samples = unsorted[first:stop], unsorted_samples[first:stop]
        to_values, to_samples = values[first:stop], samples[first:stop]
        negative = present = falls = 0
        previous = -np.inf
        for i in range(stop - first):
            position = gene_keys[i] & position_mask
            value = from_values[position]
            to_values[i], to_samples[i] = value, from_samples[position]
            negative += value < 0
            present += value == value
            falls += value < previous
            previous = value
        first_positive[gene], first_missing[gene] = first + negative, first + present
        disordered[gene] = falls > 0
