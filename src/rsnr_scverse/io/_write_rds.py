"""Data and results for R."""

import gzip
import os
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from .._atomic import atomic_write
from .._checks import listed
from ._matrix import unique_names
from ._r_writer import matrix_node, write_r_object


def write_rds(adata: AnnData, path: str | os.PathLike[str]) -> None:
    """Write the data, annotations and results to a file that R opens. R is not needed for this.

    In R, ``do.call(SummarizedExperiment, readRDS(path))`` gives a SummarizedExperiment. The file is a plain
    list, so base R reads it too:

    ``assays``
        ``X`` and the layers, genes × samples; sparse ones as ``dgCMatrix``.
    ``rowData``, ``colData``
        ``var``, with its scores, and ``obs``. Categories become factors with the same levels.
    ``metadata``
        All of ``uns``, with tables as data frames and ``params`` as lists; and ``obsm`` and ``varm``, if any.

    Parameters
    ----------
    adata
        The data, with any results.
    path
        The file to write. An existing file is replaced once the new one is complete.

    Examples
    --------
    >>> import tempfile
    >>> import rsnr_scverse as rs
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rs.io.write_rds(rs.datasets.all_bcrabl(), f"{folder}/all.rds")
    """
    if not isinstance(adata, AnnData):
        raise TypeError(f"write_rds takes an AnnData, not {type(adata).__name__}.")
    for axis, ids in (("obs", adata.obs_names), ("var", adata.var_names)):
        if ids.has_duplicates:
            raise ValueError(
                f"R needs distinct IDs, but these repeat: {listed(ids[ids.duplicated()].unique(), 5)}. "
                f"Call adata.{axis}_names_make_unique() first."
            )
    matrices = [] if adata.X is None else [("X", adata.X)]
    matrices += [(name, layer) for name, layer in adata.layers.items() if name is not None]
    assays = {
        name: matrix_node(_in_memory(values).T, adata.var_names, adata.obs_names)
        for name, (_, values) in zip(unique_names(name for name, _ in matrices), matrices, strict=True)
    }
    metadata = dict(adata.uns)
    for slot, arrays, ids in (("obsm", adata.obsm, adata.obs_names), ("varm", adata.varm, adata.var_names)):
        if len(arrays):
            converted = {name: _aligned(array, ids) for name, array in arrays.items()}
            metadata[unique_names([*metadata, slot])[-1]] = converted
    content = {"assays": assays, "rowData": adata.var, "colData": adata.obs, "metadata": metadata}
    # Measured values hardly compress, so a higher level costs time and gains little.
    with atomic_write(path) as temporary, gzip.open(temporary, "wb", compresslevel=1) as stream:
        write_r_object(stream, content)


def _aligned(array: Any, ids: pd.Index) -> Any:
    is_matrix = array.ndim == 2 and not isinstance(array, pd.DataFrame)
    return matrix_node(_in_memory(array), ids) if is_matrix else array


def _in_memory(values: Any) -> Any:
    if hasattr(values, "compute"):
        values = values.compute()
    elif hasattr(values, "to_memory"):
        values = values.to_memory()
    return values if sparse.issparse(values) else np.asarray(values)
