"""Genes that are found in one class and missing from the other, as proteins often are."""

import numpy as np

_LEAST_SHARE = 0.75


def found_in_one_class(present: np.ndarray, possible: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Give 1 or −1 to genes with values in most of the second or first class and in none of the other, else 0.

    A gene that a whole batch lacks was not measured there, so most of the other class must have been `possible`.
    """
    most = np.maximum(_LEAST_SHARE * sizes, 2)
    alone = (present >= most) & ((present == 0) & (possible >= most))[:, ::-1]
    return alone[:, 1].astype(int) - alone[:, 0]


def detection_pvalues(present: np.ndarray, sizes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return twice the chance that a gene has as many values as a `wanted` one or more, all in that one's class.

    It is the share of such genes over all labellings, and so is pooled over genes like the other p-values.
    A class whose samples miss more values in the other genes is expected to do so here.
    """
    from scipy.stats import nchypergeom_fisher

    n_values, absent = present.sum(axis=1), sizes - present
    shares, pvals = np.bincount(n_values, minlength=sizes.sum() + 1) / len(present), np.empty(len(present))
    # Mantel and Haenszel's odds ratio, with one more gene that shows no difference.
    odds = (present * absent[:, ::-1])[(present > 0).all(axis=1)].sum(axis=0) + sizes.prod() / 4
    for side, size in enumerate(sizes):
        counts, own = np.flatnonzero(shares[: size + 1]), wanted & (present[:, side] > 0)
        in_one = nchypergeom_fisher.pmf(counts, sizes.sum(), size, counts, odds[side] / odds[1 - side])
        pvals[own] = 2 * np.cumsum((shares[counts] * in_one)[::-1])[::-1][np.searchsorted(counts, n_values[own])]
    return np.clip(pvals[wanted], 1e-300, 1)
