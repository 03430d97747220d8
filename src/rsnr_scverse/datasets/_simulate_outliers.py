"""Outliers for any data set."""

import numpy as np
from anndata import AnnData
from scipy import sparse

from .._inputs.expression import choose_matrix
from ._simulate import MOST_VALUES, check_fraction


def contaminate(
    adata: AnnData,
    fraction: float = 0.1,
    *,
    size: tuple[float, float] = (5.0, 15.0),
    layer: str | None = None,
    rng: int | np.random.Generator | None = 0,
) -> AnnData:
    """Give a copy in which random values are moved far up or down, to test how robust an analysis is.

    Parameters
    ----------
    adata
        Data in memory, dense or sparse. It is not changed.
    fraction
        The chance of each value to be moved. Missing values and constant genes stay as they are.
    size
        The range of a move, in standard deviations of the gene. It is uniform, and the sign is random.
    layer
        The layer to change in place of `X`.
    rng
        The seed.

    Returns
    -------
    A copy with floating-point values, and with the moved ones marked in the boolean `layers["outlier"]`.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> dirty = rs.datasets.contaminate(rs.datasets.all_bcrabl())
    >>> round(float(dirty.layers["outlier"].mean()), 2)
    0.1
    """
    check_fraction(fraction, "fraction")
    if np.shape(size) != (2,) or not 0 <= size[0] <= size[1] < np.inf:
        raise ValueError(f"size must be the least and the greatest move, such as (5, 15), not {size!r}.")
    matrix = choose_matrix(adata, layer, use_raw=False)[0]
    if adata.isbacked or not (sparse.issparse(matrix) or isinstance(matrix, np.ndarray)):
        raise TypeError(f"contaminate needs values in memory, not {type(matrix).__name__}. Use adata.to_memory().")
    if not 0 < adata.n_obs * adata.n_vars <= MOST_VALUES:
        raise ValueError(f"contaminate takes 1 to {MOST_VALUES:,} values, not {adata.shape}. Take a subset.")
    generator = np.random.default_rng(rng)
    by_gene = matrix.tocsc() if sparse.issparse(matrix) else matrix
    blocks = []
    step = max(1, 2_000_000 // adata.n_obs)
    for start in range(0, adata.n_vars, step):
        block = by_gene[:, start : start + step]
        values = np.asarray(block.toarray() if sparse.issparse(block) else block, dtype=np.float64)
        blocks.append(sparse.csc_matrix(_draw_moves(values, fraction, size, generator)))
    moves = sparse.hstack(blocks, format="csr").astype(np.result_type(matrix.dtype, np.float32))

    dirty = adata.copy()
    if sparse.issparse(matrix):
        changed, marks = (matrix + moves).asformat(matrix.format), moves != 0
    else:
        changed, marks = np.asarray(matrix) + moves.toarray(), (moves != 0).toarray()
    if layer is None:
        dirty.X = changed
    else:
        dirty.layers[layer] = changed
    dirty.layers["outlier"] = marks
    return dirty


def _draw_moves(
    values: np.ndarray, fraction: float, size: tuple[float, float], generator: np.random.Generator
) -> np.ndarray:
    if np.isinf(values).any():
        raise ValueError("The data hold infinite values, which have no spread. Replace them by NaN.")
    present = ~np.isnan(values)
    spread = np.ma.masked_array(values, ~present).std(axis=0).filled(0)
    rows, genes = np.nonzero((generator.random(values.shape) < fraction) & present)
    moves = np.zeros(values.shape)
    moves[rows, genes] = generator.choice([-1, 1], len(rows)) * generator.uniform(*size, len(rows)) * spread[genes]
    return moves
