"""What is compared with what, and how pairs and batches are taken out of the values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._blocks.storage import as_block
from .._stats.labellings import Labellings

_DENSE_VALUES = 1 << 20


@dataclass(frozen=True)
class Design:
    """Labellings of the samples, with the pairs or batches that they come in."""

    labellings: Labellings
    batches: np.ndarray | None = None
    """Each sample's batch or pair, numbered from 0."""
    paired: bool = False

    def adjust(self, block: sparse.csc_array) -> tuple[sparse.csc_array, np.ndarray]:
        """Subtract each batch's median or each pair's mean. Also return each gene's typical level of those."""
        level = np.zeros(block.shape[1])
        if self.batches is None:
            return block, level
        by_batch, sizes = np.argsort(self.batches, kind="stable"), np.bincount(self.batches)
        centre = _centre_pairs if self.paired else _centre_batches

        def change(values: np.ndarray, genes: np.ndarray) -> None:
            level[genes] = np.nan_to_num(_medians(centre(values, by_batch, sizes)))

        # A median is zero unless half of the batch is not, so most single-cell genes stay as they are.
        pattern = sparse.csc_array(
            (np.ones(block.nnz), self.batches[block.indices], block.indptr), (len(sizes), block.shape[1])
        )
        stored = pattern.toarray()
        return _change_genes(block, np.flatnonzero((2 * stored >= sizes[:, None]).any(axis=0)), change), level


def shift_classes(block: sparse.csc_array, codes: np.ndarray, shifts: np.ndarray) -> sparse.csc_array:
    """Subtract from each gene and class its entry in `shifts`, which is mostly zeros."""

    def change(values: np.ndarray, genes: np.ndarray) -> None:
        values -= shifts[genes].take(codes, axis=1).T

    return _change_genes(block, np.flatnonzero(shifts.any(axis=1)), change)


def _change_genes(
    block: sparse.csc_array, genes: np.ndarray, change: Callable[[np.ndarray, np.ndarray], None]
) -> sparse.csc_array:
    """Return a block in which some genes, made dense a few at a time, have been changed in place."""
    if not len(genes):
        return block
    parts, order = [block], np.arange(block.shape[1])
    order[genes] = block.shape[1] + np.arange(len(genes))
    for some in np.array_split(genes, min(len(genes), 1 + len(genes) * block.shape[0] // _DENSE_VALUES)):
        values = block[:, some].toarray(order="F").astype(np.float64, copy=False)
        change(values, some)
        parts.append(as_block(values))
    return sparse.hstack(parts, format="csc")[:, order]


def _centre_pairs(values: np.ndarray, by_batch: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    first, second = values[by_batch[::2]], values[by_batch[1::2]]
    values[by_batch[::2]], values[by_batch[1::2]] = (first - second) / 2, (second - first) / 2
    return (first + second) / 2


def _centre_batches(values: np.ndarray, by_batch: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    centres = []
    for members in np.split(by_batch, np.cumsum(sizes)[:-1]):
        centres.append(_medians(values[members]))
        values[members] -= centres[-1]
    return np.array(centres)


def _medians(values: np.ndarray) -> np.ndarray:
    """Return the columns' medians without missing values; `np.nanmedian` is far slower, and warns."""
    ordered = np.sort(values.T)
    present = np.count_nonzero(ordered == ordered, axis=1)
    genes = np.arange(len(ordered))
    return (ordered[genes, (present - 1) // 2] + ordered[genes, present // 2]) / 2
