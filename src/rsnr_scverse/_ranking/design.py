"""What is compared with what, and how pairs and batches are taken out of the values."""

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
        by_batch = np.argsort(self.batches, kind="stable")
        sizes = np.bincount(self.batches)
        # A median is zero unless half of the batch is not, so most single-cell genes stay as they are.
        stored = _indicator(self.batches).T @ block.astype(bool)
        stored = sparse.coo_array(stored)
        moving = np.unique(stored.col[2 * stored.data >= sizes[stored.row]])
        parts = [block[:, np.setdiff1d(np.arange(block.shape[1]), moving)]]
        width = max(1, _DENSE_VALUES // block.shape[0])
        for first in range(0, len(moving), width):
            genes = moving[first : first + width]
            values = block[:, genes].toarray().astype(np.float64)
            centre = _centre_pairs if self.paired else _centre_batches
            level[genes] = np.nan_to_num(_medians(centre(values, by_batch, sizes)))
            parts.append(as_block(values))
        order = np.argsort(np.argsort(np.isin(np.arange(block.shape[1]), moving), kind="stable"))
        return sparse.hstack(parts, format="csc")[:, order], level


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


def _indicator(codes: np.ndarray, n_codes: int | None = None) -> sparse.csc_array:
    shape = (len(codes), n_codes or codes.max() + 1)
    return sparse.csc_array((np.ones(len(codes)), (np.arange(len(codes)), codes)), shape=shape)


def shift_classes(block: sparse.csc_array, codes: np.ndarray, shifts: np.ndarray) -> sparse.csc_array:
    """Subtract from each gene and class its entry in `shifts`, which is mostly zeros."""
    if not shifts.any():
        return block
    return as_block(block - sparse.csc_array(_indicator(codes, shifts.shape[1]) @ sparse.csc_array(shifts.T)))
