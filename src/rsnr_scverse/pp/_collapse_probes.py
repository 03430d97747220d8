"""From probes to genes."""

import warnings
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from .._checks import check_choice, read_column
from .._genes.identifiers import clean_ids
from .._inputs.expression import choose_matrix
from .._results.normalization import NORMALIZATION
from .._warn import warn


def collapse_probes(
    adata: AnnData, by: str, *, method: Literal["highest", "mean", "sum"] = "highest", layer: str | None = None
) -> AnnData:
    """Make one column for each gene, so that cohorts from different platforms have the same `var_names`.

    Probes that name no gene, or several (`"A /// B"`), are left out and counted in a warning.

    Parameters
    ----------
    adata
        Samples × probes, in memory. It is not changed.
    by
        The column of `var` that names each probe's gene, such as the `"symbol"` from
        :func:`~rsnr_scverse.pp.annotate_genes`.
    method
        `"highest"` keeps the probe with the highest mean, which is usually the one least affected by background.
        `"mean"` averages a gene's probes, and `"sum"` adds them, as suits raw counts. Both skip missing values.
    layer
        The layer to read in place of `X`.

    Returns
    -------
    A new AnnData of samples × genes, in the order in which the genes first appear. It has the `obs` and `obsm` of
    `adata`, and its `uns` without this package's results. `var["n_probes"]` counts each gene's probes. After
    `"highest"`, `var["probe"]` names the one that was kept, and the layers are kept too.

    See Also
    --------
    rsnr_scverse.tl.predict : Applies a panel to a cohort with the same gene names.

    Examples
    --------
    >>> import anndata, numpy as np
    >>> import rsnr_scverse as rs
    >>> adata = anndata.AnnData(np.array([[1.0, 5, 2], [3, 7, 4]]))
    >>> adata.var["symbol"] = ["ABL1", "ABL1", "BCR"]
    >>> rs.pp.collapse_probes(adata, "symbol").to_df()
       ABL1  BCR
    0   5.0  2.0
    1   7.0  4.0
    """
    check_choice(method, ("highest", "mean", "sum"), "method")
    matrix = choose_matrix(adata, layer, False)[0]
    if not (isinstance(matrix, np.ndarray) or sparse.issparse(matrix)):
        raise TypeError("collapse_probes needs the values in memory. Load them with adata = adata.to_memory().")
    ids = clean_ids(read_column(adata.var, by, "var").reset_index(drop=True))
    if ids.empty:
        raise ValueError(f"adata.var[{by!r}] names no gene. Choose another column, or run rs.pp.annotate_genes.")
    if n_left_out := adata.n_vars - len(ids):
        warn(f"Left out {n_left_out:,} of {adata.n_vars:,} probes without a single gene in adata.var[{by!r}].")
    gene_of, genes = pd.factorize(ids)
    probes = ids.index.to_numpy()
    var = pd.DataFrame({"n_probes": np.bincount(gene_of)}, pd.Index(np.asarray(genes, object), dtype=object))
    matrix, layers = sparse.csr_matrix(matrix) if sparse.issparse(matrix) else np.asarray(matrix), {}
    if method == "highest":
        kept = probes[pd.Series(_probe_means(matrix)[probes]).groupby(gene_of).idxmax()]
        var["probe"], values = adata.var_names[kept], matrix[:, kept]
        layers = {name: part[:, kept] for name, part in adata.layers.items() if name is not None}
    else:
        members = sparse.csr_matrix((np.ones(len(probes)), (probes, gene_of)), (adata.n_vars, len(genes)))
        values = _combine(matrix, members, average=method == "mean")
    uns = {key: deepcopy(entry) for key, entry in adata.uns.items() if _still_holds(key, entry, method, layer)}
    return AnnData(values, adata.obs.copy(), var, uns, obsm=deepcopy(dict(adata.obsm)), layers=layers)


def _split_missing(matrix: Any) -> tuple[Any, Any]:
    """Give the values with zeros for the missing ones, and a sparse matrix that marks those."""
    missing = sparse.csr_matrix(matrix != matrix, dtype=np.float64)
    if missing.nnz:
        matrix = matrix.copy()
        stored = matrix.data if sparse.issparse(matrix) else matrix
        stored[np.isnan(stored)] = 0
    return matrix, missing


def _probe_means(matrix: Any) -> np.ndarray:
    """Give each probe's mean, and the lowest number for one that is mostly missing."""
    totals, n_missing = (np.asarray(part.sum(axis=0, dtype=np.float64)).ravel() for part in _split_missing(matrix))
    n_values = matrix.shape[0] - n_missing
    return np.where(n_values >= n_missing, totals / np.maximum(n_values, 1), np.finfo(np.float64).min)


def _combine(matrix: Any, members: Any, *, average: bool) -> Any:
    filled, missing = _split_missing(matrix)
    n_probes, gaps = np.asarray(members.sum(axis=0)).ravel(), (missing @ members).tocoo()
    values = filled @ members
    n_present = n_probes[gaps.col] - gaps.data
    if average:
        values = values @ sparse.diags(1 / n_probes)
    if gaps.nnz:
        factors = np.where(n_present > 0, n_probes[gaps.col] / np.maximum(n_present, 1) if average else 1, np.nan)
        with warnings.catch_warnings(action="ignore", category=sparse.SparseEfficiencyWarning):
            values[gaps.row, gaps.col] = np.asarray(values[gaps.row, gaps.col]).ravel() * factors
    return values


def _still_holds(key: str, entry: object, method: str, layer: str | None) -> bool:
    """Drop results, which are about probes, and notes on values that the new object does not have."""
    if key == NORMALIZATION.default_key:
        return method == "highest" and layer is None
    params = entry.get("params") if isinstance(entry, Mapping) else None
    is_result = isinstance(params, Mapping) and "schema" in params
    return not is_result and not (layer is not None and key in ("log1p", "expression_scale"))
