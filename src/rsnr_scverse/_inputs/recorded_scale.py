"""The note on the scale of `X` that loaders and `pp.normalize_counts` leave for `scale="auto"`."""

from typing import Any, Literal

import numpy as np
from anndata import AnnData
from scipy import sparse

Scale = Literal["log2", "log1p", "linear"]

KEY = "expression_scale"


def record_scale(adata: AnnData, scale: Scale) -> None:
    """Note the scale of an in-memory `X`, with its range, by which a later transformation is noticed."""
    matrix: Any = adata.X
    values, lowest = (matrix.data, 0) if sparse.issparse(matrix) else (matrix, np.inf)
    adata.uns[KEY] = {
        "scale": scale,
        "minimum": float(min(lowest, np.nanmin(values))),
        "maximum": float(np.nanmax(values)),
    }
