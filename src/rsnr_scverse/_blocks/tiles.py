"""A matrix in pieces that are cheap to read, cut along the way it is stored."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

_CHUNK_VALUES = 1 << 22


def read_tile(matrix: Any, rows: slice, genes: slice) -> Any:
    """Return one of the `tile_places` in memory, dense or sparse. It may share its values with the matrix."""
    if hasattr(matrix, "compute"):
        return matrix[rows, genes].compute(scheduler="synchronous")
    return _read_compressed(matrix, rows, genes) if hasattr(matrix, "format") else np.asarray(matrix[rows, genes])


def _read_compressed(matrix: Any, rows: slice, genes: slice) -> Any:
    """Read whole rows of CSR, or columns of CSC. anndata's own indexing fails on values of another byte order."""
    along, form = (rows, sparse.csr_array) if matrix.format == "csr" else (genes, sparse.csc_array)
    stored = vars(matrix) if sparse.issparse(matrix) else matrix.group
    start = stored["indptr"][along.start : along.stop + 1].astype(np.int64)
    values, indices = (stored[name][start[0] : start[-1]] for name in ("data", "indices"))
    arrays = (values.astype(values.dtype.newbyteorder("="), copy=False), indices, (start - start[0]).astype(np.int32))
    return form(arrays, shape=(rows.stop - rows.start, genes.stop - genes.start))


def tile_places(matrix: Any) -> Iterator[tuple[slice, slice]]:
    """Cut a matrix along the way it is stored."""
    n_rows, n_genes = matrix.shape
    row_edges, gene_edges = np.array([0, n_rows]), np.array([0, n_genes])
    if hasattr(matrix, "compute"):
        row_edges, gene_edges = (np.unique(np.cumsum([0, *sizes])) for sizes in matrix.chunks)
    elif hasattr(matrix, "format"):
        start = matrix.indptr if sparse.issparse(matrix) else matrix.group["indptr"][:]
        edges = np.unique([0, *np.searchsorted(start, np.arange(0, start[-1], _CHUNK_VALUES)), len(start) - 1])
        row_edges, gene_edges = (edges, gene_edges) if matrix.format == "csr" else (row_edges, edges)
    else:
        height, width = getattr(matrix, "chunks", None) or (1, n_genes)
        width = min(n_genes, width * max(1, _CHUNK_VALUES // (height * width)))
        height *= max(1, _CHUNK_VALUES // (height * width))
        row_edges, gene_edges = np.r_[0:n_rows:height, n_rows], np.r_[0:n_genes:width, n_genes]
    for rows in pairwise(row_edges.tolist()):
        for genes in pairwise(gene_edges.tolist()):
            yield slice(*rows), slice(*genes)
