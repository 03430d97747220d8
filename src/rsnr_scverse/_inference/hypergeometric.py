"""Over-representation of a list of genes in gene sets."""

import numpy as np


def over_representation(overlap: np.ndarray, set_size: np.ndarray, n_query: int, n_background: int) -> np.ndarray:
    """Return the chance that `n_query` random genes share at least `overlap` with a set."""
    from scipy.stats import hypergeom

    # Thousands of sets have a few hundred distinct tables, and SciPy sums each tail anew.
    (overlaps, sizes), table_of_set = np.unique([overlap, set_size], axis=1, return_inverse=True)
    return hypergeom.sf(overlaps - 1, n_background, sizes, n_query)[table_of_set.ravel()]
