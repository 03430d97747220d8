"""Median-of-ratios normalisation of bulk and pseudobulk counts."""

from typing import Any

import numpy as np
from anndata import AnnData
from scipy import sparse

from .._checks import listed
from .._inputs.counts import find_size_factors
from .._inputs.expression import choose_matrix
from .._inputs.scale import LARGEST_LOG
from .._inputs.size_factors import estimate_size_factors
from .._results.normalization import counts_layer_of, write_normalized
from .._results.recorded_scale import read_recorded_scale


def normalize_counts(
    adata: AnnData,
    *,
    layer: str | None = None,
    counts_layer: str = "counts",
    copy: bool = False,
) -> AnnData | None:
    """Scale bulk or pseudobulk counts by median-of-ratios size factors and take logs.

    A sample's size factor is the median, over the genes counted in every sample, of its count divided by the
    gene's geometric mean (Anders and Huber 2010). Where under 1% of the detected genes are counted in every
    sample, sums over pools of genes take their place.

    :func:`~rsnr_scverse.tl.rank_genes_robust` then knows the values for counts. It gives each the weight that its
    size deserves, and tests only the genes with enough counts.

    Parameters
    ----------
    adata
        Raw counts, dense or sparse. Estimated counts, as from Salmon, kallisto or RSEM, are taken as they are.
    layer
        The layer that holds the counts, if not ``X``. The result is still written to ``X``; if that held
        something else, it moves to ``layers["original"]``.
    counts_layer
        The layer that keeps the counts of ``X``. If it exists, it must already equal ``X``.
    copy
        Return a changed copy and leave ``adata`` as it is.

    Returns
    -------
    The copy if ``copy=True``, else ``None``. Sets ``X`` (natural logarithms of 1 + scaled count; sparse if it
    was), ``layers[counts_layer]``, ``obs["size_factor"]``, ``uns["normalize_counts"]`` (``params``) and
    scanpy's ``uns["log1p"]``.

    See Also
    --------
    rsnr_scverse.tl.rank_genes_robust : Then weighs each count by its precision.
    rsnr_scverse.pp.pseudobulk : Sums the counts of cells, and normalises the sums.

    References
    ----------
    Anders and Huber (2010), Differential expression analysis for sequence count data, Genome Biology 11:R106.

    Examples
    --------
    >>> import anndata, numpy as np
    >>> import rsnr_scverse as rs
    >>> adata = anndata.AnnData(np.array([[100, 200, 300], [400, 800, 1200]]))
    >>> rs.pp.normalize_counts(adata)
    >>> adata.obs["size_factor"].round(2).tolist()
    [0.5, 2.0]
    """
    stored, counts = _read_counts(adata, layer)
    size_factors, basis = estimate_size_factors(counts)
    if "size_factor" in adata.obs and not (
        counts_layer_of(adata) or np.array_equal(adata.obs["size_factor"], size_factors)
    ):
        raise ValueError("adata.obs already has a column 'size_factor'. Rename or delete it first.")
    displaced_to = _room_for_x(adata, counts_layer if layer is None else "original", layer)
    if sparse.issparse(counts):
        logged = counts.astype(np.float64)
        logged.data = np.log1p(logged.data / size_factors[logged.indices])
        logged = logged.asformat(stored.format)
    else:
        logged = np.log1p(counts / size_factors[:, None])
    params = {"counts_layer": layer or counts_layer, "ratios_of": basis, "n_genes": adata.n_vars}
    return write_normalized(adata, params, logged, size_factors, displaced_to, copy=copy)


def _read_counts(adata: AnnData, layer: str | None) -> tuple[Any, Any]:
    """Return the matrix as it is stored, and as CSC if it is sparse, once it is known to hold counts."""
    layers = [name for name in adata.layers if name is not None]
    if layer is None and not adata.isbacked and adata.X is None:
        raise ValueError(f"adata.X is empty. Name the layer with the counts as layer=: {listed(layers)}.")
    stored, where = choose_matrix(adata, layer, False)[0], "adata.X" if layer is None else f"adata.layers[{layer!r}]"
    if adata.isbacked or not (isinstance(stored, np.ndarray) or sparse.issparse(stored)):
        raise TypeError(
            f"normalize_counts needs counts in memory, but {where} is {type(stored).__name__}. "
            "Load them with adata = adata.to_memory()."
        )
    if stored.dtype.kind not in "iuf" or 0 in adata.shape:
        raise ValueError(f"{where} must hold counts, but has type {stored.dtype} and shape {adata.shape}.")
    counts: Any = stored.tocsc(copy=True) if sparse.issparse(stored) else np.asarray(stored)
    if sparse.issparse(counts):
        counts.sum_duplicates()
    values, totals = np.asarray(counts.data if sparse.issparse(counts) else counts), np.ravel(counts.sum(axis=1))
    if np.isnan(totals).any():
        raise ValueError(
            "Some raw counts are missing (NaN). Remove those genes first, or set them to 0 if none were seen."
        )
    if (totals == 0).any():
        raise ValueError(f"These samples have no counts: {listed(adata.obs_names[totals == 0])}. Remove them first.")
    if (sign := _sign_of_other_values(adata, layer, values, totals)) is not None:
        if layer is None and (kept := counts_layer_of(adata)):
            raise ValueError(
                f"adata is already normalised by pp.normalize_counts. To start again, pass layer={kept!r}."
            )
        others = f" If a layer holds the counts, name it as layer=: {listed(layers)}." if layers else ""
        raise ValueError(
            f"{where} must hold raw counts, but {sign}. Intensities, and normalised or logged values, need no such "
            f"normalisation: use them as they are.{others}"
        )
    return stored, counts


def _sign_of_other_values(adata: AnnData, layer: str | None, values: np.ndarray, totals: np.ndarray) -> str | None:
    """Tell counts, whole or estimated, from anything else."""
    if values.min() < 0 or not np.isfinite(totals).all():
        return f"has {listed(values[(values < 0) | np.isinf(values)][:3])}"
    fractions = values[values != np.rint(values)] if values.dtype.kind == "f" else values[:0]
    if not len(fractions):
        return None
    if values.max() <= LARGEST_LOG:
        return f"has only small values such as {listed(fractions[:3])}"
    if len(totals) > 1 and np.ptp(totals) < 1e-3 * totals.max():
        return f"all samples add up to {totals[0]:,.0f}"
    if layer is None and read_recorded_scale(adata.uns) and not counts_layer_of(adata):
        return f"was loaded as intensities, such as {listed(fractions[:3])}"
    return None


def _room_for_x(adata: AnnData, name: str, layer: str | None) -> str | None:
    """Name the layer to which `X` must move so that nothing is lost, if it must."""
    present: Any = adata.X
    if present is None or (
        layer is not None and layer == counts_layer_of(adata) and find_size_factors(adata, None, False) is not None
    ):
        return None
    if any(each in adata.layers and not (present != adata.layers[each]).sum() for each in {name, layer or name}):
        return None
    if name in adata.layers:
        remedy = "Name another layer to keep the counts in, with counts_layer=." if layer is None else "Rename it."
        raise ValueError(f"adata.layers[{name!r}] exists and differs from adata.X, which is to be kept there. {remedy}")
    return name
