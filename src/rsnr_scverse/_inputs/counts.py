"""Notice values that are still as `pp.normalize_counts` left them, and so can be ranked as counts."""

import numpy as np
from anndata import AnnData

from .._blocks import open_genes
from .._results.normalization import read_normalization
from .expression import choose_matrix

_PROBED_GENES = 200


def find_size_factors(adata: AnnData, layer: str | None, use_raw: bool) -> np.ndarray | None:
    """Return each sample's size factor, unless the values never were counts or have been transformed since."""
    if (kept := read_normalization(adata)) is None or not adata.var_names.is_unique:
        return None
    (counts, size_factors), (matrix, var) = kept, choose_matrix(adata, layer, use_raw)
    places = adata.var_names.get_indexer(var.index)
    genes = np.flatnonzero(places >= 0)
    genes = genes[:: 1 + len(genes) // _PROBED_GENES]
    if not len(genes) or not adata.n_obs:
        return None
    values, expected = open_genes(matrix).columns(genes), open_genes(counts).columns(places[genes])
    agrees = np.isclose(values, np.log1p(expected / size_factors[:, None]), rtol=1e-5)[
        (expected > 0) & ~np.isnan(values)
    ]
    return size_factors if agrees.sum() > 0.9 * len(agrees) else None
