"""Median-of-ratios size factors (Anders and Huber 2010)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

BLOCK_VALUES = 2_000_000
LEAST_SHARE_OF_COMPLETE_GENES = 0.01
COUNTS_PER_POOL = 50
MOST_POOLS = 1000


def _gene_blocks(counts: Any) -> Iterator[tuple[slice, np.ndarray]]:
    width = max(1, BLOCK_VALUES // counts.shape[0])
    for start in range(0, counts.shape[1], width):
        genes = slice(start, start + width)
        block = counts[:, genes]
        yield genes, np.ascontiguousarray(block.toarray() if sparse.issparse(block) else block, np.float64)


def estimate_size_factors(counts: Any) -> tuple[np.ndarray, str]:
    """Return the size factors, and whether they are ratios of "genes" or of "pools" of genes."""
    n_samples, n_genes = counts.shape
    n_detected = np.concatenate([np.count_nonzero(block, axis=0) for _, block in _gene_blocks(counts)])
    complete = n_detected == n_samples
    if complete.sum() >= LEAST_SHARE_OF_COMPLETE_GENES * np.count_nonzero(n_detected):
        return _median_of_ratios(counts[:, complete]), "genes"
    # Skipping the zeros instead would hide most of a difference in depth. One pool is the library size.
    n_pools = int(np.clip(counts.sum(axis=1).min() // COUNTS_PER_POOL, 1, MOST_POOLS))
    genes = np.arange(n_genes)
    while True:
        pools = counts @ sparse.csc_array((np.ones(n_genes), (genes, genes % n_pools)))
        pools = pools.toarray() if sparse.issparse(pools) else pools
        complete = (pools > 0).all(axis=0)
        if 2 * complete.sum() > n_pools:
            return _median_of_ratios(pools[:, complete]), "pools"
        n_pools //= 2


def _median_of_ratios(positive_counts: Any) -> np.ndarray:
    logs = np.hstack([np.log(block) for _, block in _gene_blocks(positive_counts)])
    logs -= logs.mean(axis=0)
    return np.exp(np.median(logs, axis=1, overwrite_input=True))
