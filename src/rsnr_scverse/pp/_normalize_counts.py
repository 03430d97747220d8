"""Median-of-ratios normalisation of bulk and pseudobulk counts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from anndata import AnnData
from scipy import sparse

from .._checks import listed
from .._results.normalization import counts_layer_of, write_normalized
from .._results.recorded_scale import read_recorded_scale

BLOCK_VALUES = 2_000_000
LEAST_SHARE_OF_COMPLETE_GENES = 0.01
COUNTS_PER_POOL = 50
MOST_POOLS = 1000


def normalize_counts(
    adata: AnnData,
    *,
    counts_layer: str = "counts",
    thin_below: float = 10,
    rng: int | np.random.Generator | None = 0,
    copy: bool = False,
) -> AnnData | None:
    """Scale bulk or pseudobulk counts by median-of-ratios size factors and take logs.

    A sample's size factor is the median, over the genes counted in every sample, of its count divided by the
    gene's geometric mean (Anders and Huber 2010). Where under 1% of the detected genes are counted in every
    sample, sums over pools of genes take their place.

    Division cannot make small counts comparable: one read stays 0 or 1, and becomes a different value at each
    depth. So the counts of weakly expressed genes are first thinned at random to the depth of the shallow
    samples, which keeps their expected value and removes the trace of depth.

    Parameters
    ----------
    adata
        Raw counts in ``X``, dense or sparse.
    counts_layer
        The layer that keeps the counts. If it exists, it must already equal ``X``.
    thin_below
        Thin the genes whose mean count in a shallow sample (the 5% quantile of the size factors) is below
        this. With 0, every value is exactly ``log1p(count / size_factor)``.
    rng
        Seed or generator for the thinning.
    copy
        Return a changed copy and leave ``adata`` as it is.

    Returns
    -------
    The copy if ``copy=True``, else ``None``. Sets ``X`` (natural logarithms of 1 + scaled count; sparse if it
    was), ``layers[counts_layer]``, ``obs["size_factor"]``, ``uns["normalize_counts"]`` (``params``) and
    scanpy's ``uns["log1p"]``.

    Examples
    --------
    >>> import anndata, numpy as np
    >>> import rsnr_scverse as rs
    >>> adata = anndata.AnnData(np.array([[100, 200, 300], [400, 800, 1200]]))
    >>> rs.pp.normalize_counts(adata)
    >>> adata.obs["size_factor"].round(2).tolist()
    [0.5, 2.0]
    """
    if not thin_below >= 0:
        raise ValueError(f"thin_below must be a mean count of 0 or more, not {thin_below!r}.")
    counts = _read_counts(adata, counts_layer)
    size_factors, basis = _size_factors(counts)
    if "size_factor" in adata.obs and not np.array_equal(adata.obs["size_factor"], size_factors):
        raise ValueError("adata.obs already has a column 'size_factor'. Rename or delete it first.")
    logged = _scale_and_log(counts, size_factors, thin_below, np.random.default_rng(rng))
    stored: Any = adata.X
    logged = logged.asformat(stored.format) if sparse.issparse(logged) else logged
    params = {"counts_layer": counts_layer, "thin_below": thin_below, "ratios_of": basis}
    return write_normalized(adata, params, logged, size_factors, copy=copy)


def _read_counts(adata: AnnData, counts_layer: str) -> Any:
    """Return `X`, as CSC if it is sparse, once it is known to hold counts that can be kept in the layer."""
    stored: Any = adata.X
    if adata.isbacked or not (isinstance(stored, np.ndarray) or sparse.issparse(stored)):
        raise TypeError(
            f"normalize_counts needs counts in memory, but adata.X is {type(stored).__name__}. "
            "Load them with adata = adata.to_memory()."
        )
    if stored.dtype.kind not in "iuf" or 0 in adata.shape:
        raise ValueError(f"adata.X must hold counts, but has type {stored.dtype} and shape {adata.shape}.")
    counts = stored.tocsc() if sparse.issparse(stored) else np.asarray(stored)
    for _, block in _gene_blocks(counts):
        wrong = ~np.isfinite(block) | (block < 0) | (block != np.round(block))
        if wrong.any():
            raise ValueError(_not_counts_message(adata, block[wrong][:3]))
    empty = np.asarray(counts.sum(axis=1)).ravel() == 0
    if empty.any():
        raise ValueError(f"These samples have no counts: {listed(adata.obs_names[empty])}. Remove them first.")
    if counts_layer in adata.layers and (stored != adata.layers[counts_layer]).sum():
        raise ValueError(
            f"adata.layers[{counts_layer!r}] exists and differs from adata.X. "
            "Name another layer to keep the counts in, with counts_layer=."
        )
    return counts


def _not_counts_message(adata: AnnData, examples: np.ndarray) -> str:
    if layer := counts_layer_of(adata):
        return (
            "adata is already normalised by pp.normalize_counts. To start again, set "
            f"adata.X = adata.layers[{layer!r}].copy() and delete adata.obs['size_factor']."
        )
    if np.isnan(examples).any():
        return "Some raw counts are missing (NaN). Remove those genes first, or set them to 0 if none were seen."
    found = f"adata.X must hold raw counts (whole numbers of 0 or more), but has {listed(examples)}."
    if "log1p" in adata.uns or read_recorded_scale(adata.uns):
        return f"{found} Intensities and logged values need no such normalisation: use them as they are."
    return (
        f"{found} Normalised values need no further normalisation. Estimated counts (Salmon, kallisto, RSEM) "
        "can be rounded first: adata.X = adata.X.round()."
    )


def _gene_blocks(counts: Any) -> Iterator[tuple[slice, np.ndarray]]:
    width = max(1, BLOCK_VALUES // counts.shape[0])
    for start in range(0, counts.shape[1], width):
        genes = slice(start, start + width)
        block = counts[:, genes]
        yield genes, np.ascontiguousarray(block.toarray() if sparse.issparse(block) else block, np.float64)


def _size_factors(counts: Any) -> tuple[np.ndarray, str]:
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


def _scale_and_log(counts: Any, size_factors: np.ndarray, thin_below: float, rng: np.random.Generator) -> Any:
    # Not the minimum: one failed library should not cost every other sample its reads.
    shallow = np.quantile(size_factors, 0.05, method="higher")
    thinned_factors = np.minimum(size_factors, shallow)
    kept_share = thinned_factors / size_factors
    dense = None if sparse.issparse(counts) else np.empty(counts.shape)
    sparse_blocks = []
    for genes, block in _gene_blocks(counts):
        scaled = block / size_factors[:, None]
        weak = scaled.mean(axis=0) * shallow < thin_below
        # Drawn gene by gene, so that the width of a block does not matter.
        thinned = rng.binomial(block[:, weak].T.astype(np.int64), kept_share)
        scaled[:, weak] = (thinned / thinned_factors).T
        np.log1p(scaled, out=scaled)
        if dense is None:
            sparse_blocks.append(type(counts)(scaled))
        else:
            dense[:, genes] = scaled
    return sparse.hstack(sparse_blocks, format="csc") if dense is None else dense
