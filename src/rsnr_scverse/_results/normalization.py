"""What `pp.normalize_counts` leaves behind."""

from typing import Any

import numpy as np
from anndata import AnnData

from .entries import Entry, Kind, writable
from .recorded_scale import record_scale

NORMALIZATION = Kind("normalize_counts", "normalize_counts")


def write_normalized(
    adata: AnnData, params: Entry, logged: Any, size_factors: np.ndarray, *, copy: bool
) -> AnnData | None:
    """Put the logged values in `X`, and keep the counts in their layer."""
    target = writable(adata, copy=copy)
    if params["counts_layer"] not in target.layers:
        target.layers[params["counts_layer"]] = target.X
    target.X = logged
    target.obs["size_factor"] = size_factors
    target.uns["log1p"] = {"base": None}
    NORMALIZATION.write(target, NORMALIZATION.default_key, params, {}, copy=False)
    record_scale(target, "log1p")
    return target if copy else None


def counts_layer_of(adata: AnnData) -> str | None:
    """Name the layer in which the counts were kept, if they have been normalised."""
    entry = adata.uns.get(NORMALIZATION.default_key)
    return None if entry is None else entry["params"]["counts_layer"]
