"""Gene selection as the classifiers use it: any ranking method, or the consensus of three."""

from collections.abc import Sequence

import numpy as np

from .._blocks import GeneSource
from .._checks import check_count
from .._ranking import select_genes
from .consensus import select_by_consensus

CONSENSUS = "consensus"


def check_n_genes(n_genes: object, available: int) -> int:
    """Return a number of genes that can be chosen."""
    count = check_count(n_genes, "n_genes", 1)
    if count > available:
        raise ValueError(f"n_genes asks for {count:,} genes, but only {available:,} exist. Ask for fewer.")
    return count


def choose_genes(
    source: GeneSource,
    codes: np.ndarray,
    training: np.ndarray,
    *,
    methods: Sequence[str],
    n_genes: int,
    greedy: bool,
    n_jobs: int | None,
    description: str | None = None,
) -> np.ndarray:
    """Give gene positions as methods × splits × genes, best first, each split from its own training part."""
    chosen = {}
    if ranked := [method for method in methods if method != CONSENSUS]:
        chosen = select_genes(
            source,
            codes,
            training,
            methods=ranked,
            n_genes=n_genes,
            greedy=greedy,
            n_jobs=n_jobs,
            description=description,
        )
    if CONSENSUS in methods:
        chosen[CONSENSUS] = select_by_consensus(
            source, codes, training, n_genes=n_genes, n_jobs=n_jobs, description=description
        )
    return np.stack([chosen[method] for method in methods])
