"""Genes that are found in one class and missing from the other, as proteins often are."""

import numpy as np
from scipy.special import gammaln

_LEAST_SHARE = 0.75


def found_in_one_class(present: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Give 1 or −1 to genes with values in most of the second or first class and in none of the other, else 0."""
    alone = (present >= np.maximum(_LEAST_SHARE * sizes, 2)) & (present[:, ::-1] == 0)
    return alone[:, 1].astype(int) - alone[:, 0]


def detection_pvalues(n_values: np.ndarray, sizes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return the chance that a gene has as many values as the `wanted` ones or more, all in one class.

    It is the share of such genes over all labellings, and so is pooled over genes like the other p-values.
    """
    counts, shares = np.arange(sizes.sum() + 1), np.bincount(n_values, minlength=sizes.sum() + 1) / len(n_values)

    def log_falling(n: int) -> np.ndarray:
        return gammaln(n + 1) - gammaln(np.maximum(n - counts, 0) + 1)

    in_one = sum(np.exp(log_falling(size) - log_falling(sizes.sum())) * (counts <= size) for size in sizes)
    return np.clip(np.cumsum((shares * in_one)[::-1])[::-1][n_values[wanted]], 1e-300, 1)
