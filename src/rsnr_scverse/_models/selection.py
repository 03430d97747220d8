"""Gene selection as the classifiers use it: any ranking method, or the consensus of several."""

from collections.abc import Sequence

import numpy as np

from .._blocks import GeneSource
from .._inputs.arguments import check_count
from .._ranking import select_genes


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
    chosen = select_genes(
        source,
        codes,
        training,
        methods=methods,
        n_genes=n_genes,
        greedy=greedy,
        n_jobs=n_jobs,
        description=description,
    )
    return np.stack([chosen[method] for method in methods])
