"""What is compared with what, and how pairs and batches are taken out of the values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..._blocks.storage import as_block
from .centres import SortedBatch, batch_centres
from .labellings import Labellings

_DENSE_VALUES = 1 << 20


@dataclass(frozen=True)
class Design:
    """Labellings of the samples, with the pairs or batches that they come in."""

    labellings: Labellings
    batches: np.ndarray | None = None
    """Each sample's batch or pair, numbered from 0."""
    paired: bool = False

    def adjust(self, block: sparse.csc_array) -> tuple[sparse.csc_array, np.ndarray]:
        """Subtract each batch's centre or each pair's mean. Also return each gene's typical level of those."""
        level = np.zeros(block.shape[1])
        if self.batches is None:
            return block, level
        by_batch, sizes = np.argsort(self.batches, kind="stable"), np.bincount(self.batches)

        def change(values: np.ndarray, genes: np.ndarray) -> None:
            if self.paired:
                centres = _centre_pairs(values, by_batch)
            else:
                batches = [SortedBatch(values[members]) for members in np.split(by_batch, np.cumsum(sizes)[:-1])]
                centres = batch_centres(batches, self.labellings.class_sizes(self.batches))
                values -= centres[self.batches]
            level[genes] = np.nan_to_num(SortedBatch(centres).quantile(0.5))

        # A centre is zero unless half of the batch is not, so most single-cell genes stay as they are.
        pattern = sparse.csc_array(
            (np.ones(block.nnz), self.batches[block.indices], block.indptr), (len(sizes), block.shape[1])
        )
        stored = pattern.toarray()
        return _change_genes(block, np.flatnonzero((2 * stored >= sizes[:, None]).any(axis=0)), change), level

    def blame_within_pairs(self, block: sparse.csc_array, outliers: np.ndarray) -> np.ndarray:
        """Keep, of each outlying pair in rows of (gene, sample, side), the sample further from its own class."""
        genes, column = np.unique(outliers[:, 0], return_inverse=True)
        values, codes = block[:, genes].toarray().astype(np.float64), self.labellings.codes[0]
        medians = np.array([SortedBatch(values[codes == code]).quantile(0.5) for code in (0, 1)])
        distance, samples = np.abs(values - medians[codes]), outliers[:, 1]
        pairs = np.argsort(np.asarray(self.batches), kind="stable").reshape(-1, 2)
        partners = pairs.sum(axis=1)[np.asarray(self.batches)[samples]] - samples
        return outliers[distance[samples, column] >= distance[partners, column]]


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


def _centre_pairs(values: np.ndarray, by_batch: np.ndarray) -> np.ndarray:
    first, second = values[by_batch[::2]], values[by_batch[1::2]]
    values[by_batch[::2]], values[by_batch[1::2]] = (first - second) / 2, (second - first) / 2
    return (first + second) / 2
