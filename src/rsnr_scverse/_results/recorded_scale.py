"""The note on the scale of `X` that loaders and `pp.normalize_counts` leave for `scale="auto"`."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from anndata import AnnData
from scipy import sparse

Scale = Literal["log2", "log1p", "linear"]

_KEY = "expression_scale"


def record_scale(adata: AnnData, scale: Scale) -> None:
    """Note the scale of an in-memory `X`, with its range, by which a later transformation is noticed."""
    matrix: Any = adata.X
    values, lowest = (matrix.data, 0) if sparse.issparse(matrix) else (matrix, np.inf)
    adata.uns[_KEY] = {
        "scale": scale,
        "minimum": float(min(lowest, np.nanmin(values))),
        "maximum": float(np.nanmax(values)),
    }


def read_recorded_scale(uns: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """Return the `scale`, `minimum` and `maximum` that were noted, if any."""
    return uns.get(_KEY)
