"""The arguments that `classify` and `fit_panel` share, checked and turned into an experiment."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from .._checks import read_column
from .._inputs.labels import Labels
from .._models.evaluation import AUTO_SIZES
from .._models.selection import check_n_genes
from .._warn import warn


def read_sizes(n_genes: int | Iterable[int] | Literal["auto"], available: int) -> tuple[list[int], bool]:
    """Give the numbers of genes to try, and whether inner folds are to pick one of them."""
    if isinstance(n_genes, str):
        if n_genes != "auto":
            raise ValueError(f"n_genes must be 'auto' or whole numbers, not {n_genes!r}.")
        return sorted({min(size, available) for size in AUTO_SIZES}), True
    sizes = list(n_genes) if isinstance(n_genes, Iterable) else [n_genes]
    if not sizes:
        raise ValueError("n_genes is empty. Give at least one number of genes, or 'auto'.")
    return sorted({check_n_genes(size, available) for size in sizes}), False


def read_units(adata: AnnData, split_by: str | None, labels: Labels) -> np.ndarray:
    """Give numbers, in order of appearance, to what must stay on one side of a split."""
    if split_by is None:
        return np.arange(len(labels.rows))
    units = pd.factorize(read_column(adata.obs, split_by, "obs").iloc[labels.rows])[0]
    if (units < 0).any():
        raise ValueError(
            f"adata.obs[{split_by!r}] is missing for {(units < 0).sum()} samples, which could be on the "
            "wrong side of a split. Fill it in, or leave those samples out."
        )
    if units.max() + 1 == len(units):
        warn(f"Every sample has its own adata.obs[{split_by!r}], so split_by keeps none together. Is it the patient?")
    return units
