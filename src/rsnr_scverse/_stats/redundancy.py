"""Selectors that weigh genes against each other: mRMR and GClust."""

import numpy as np

CLUSTERED_GENES = 500
_CLUSTERS = 100


def unit_columns(values: np.ndarray) -> np.ndarray:
    """Centre columns and scale them to length 1, so that products are correlations. Missing values become 0."""
    present = ~np.isnan(values)
    centred = np.where(present, values, 0)
    centred -= centred[present.argmax(axis=0), np.arange(values.shape[1])]  # Constants become exact zeros.
    centred *= present
    centred -= centred.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    centred *= present
    norm = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    centred /= np.where(norm > 0, norm, 1)
    return centred


def _information(correlation: np.ndarray) -> np.ndarray:
    return -0.5 * np.log1p(-np.minimum(correlation**2, 1 - 1e-12))


def mrmr(values: np.ndarray, correlation: np.ndarray, depth: int) -> np.ndarray:
    """Order `depth` columns by information on the class less mean information on those already taken."""
    unit = unit_columns(values)
    relevance = _information(correlation)
    redundancy = np.zeros(len(relevance))
    taken: list[int] = []
    for step in range(min(depth, len(relevance))):
        best = int(np.argmax(relevance - redundancy / max(step, 1)))
        taken.append(best)
        relevance[best] = -np.inf
        redundancy += _information(unit[:, best] @ unit)
    return np.array(taken, int)


def gclust(values: np.ndarray, in_target: np.ndarray) -> np.ndarray:
    """Cluster columns that come best first, and order each cluster's best as they enter the lasso.

    Within a cluster the lasso takes first the gene most correlated with the class, which is its first column.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    unit = unit_columns(values)
    distance = np.maximum(1 - np.abs(unit.T @ unit), 0)
    tree = linkage(squareform(distance, checks=False), "average")
    clusters = fcluster(tree, min(_CLUSTERS, -(-unit.shape[1] // 2)), "maxclust")
    best = np.sort(np.unique(clusters, return_index=True)[1])
    return best[np.argsort(_lasso_entry(unit[:, best], in_target - in_target.mean()), kind="stable")]


def _lasso_entry(unit: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Return the step of the lasso path at which each column first has a coefficient."""
    import warnings

    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import lars_path

    with warnings.catch_warnings():
        # With more genes than samples the path ends in a perfect fit, which is where it should stop.
        warnings.simplefilter("ignore", ConvergenceWarning)
        path = lars_path(unit, response, method="lasso", max_iter=min(unit.shape))[2] != 0
    return np.where(path.any(axis=1), path.argmax(axis=1), path.shape[1])
