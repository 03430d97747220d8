"""GClust, after Khan et al. (2019): the greedy subset, then the best gene of each cluster."""

import warnings

import numpy as np

from .._engines.sorted_runs.measures import MOMENTS
from .._engines.sorted_runs.summary import MASKS
from ._method import Method
from ._orders import Contrast, Order
from .mrmr import class_correlation, unit_columns

_CLUSTERED_GENES, _CLUSTERS = 500, 100


def _order(contrast: Contrast, strength: np.ndarray, pvals: np.ndarray | None) -> np.ndarray:
    """Take the greedy subset, the best of each cluster of the strongest other genes, then the rest."""
    others = np.setdiff1d(np.flatnonzero(strength > 0), contrast.subset, assume_unique=True)
    candidates = contrast.best(-strength, among=others, depth=_CLUSTERED_GENES)[:_CLUSTERED_GENES]
    if len(candidates) > 1:
        candidates = candidates[_best_of_clusters(contrast.values(candidates), contrast.in_target)]
    return contrast.after(np.concatenate([contrast.subset, candidates]), contrast.best(-strength))


def _best_of_clusters(values: np.ndarray, in_target: np.ndarray) -> np.ndarray:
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
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import lars_path

    with warnings.catch_warnings():
        # With more genes than samples the path ends in a perfect fit, which is where it should stop.
        warnings.simplefilter("ignore", ConvergenceWarning)
        path = lars_path(unit, response, method="lasso", max_iter=min(unit.shape))[2] != 0
    return np.where(path.any(axis=1), path.argmax(axis=1), path.shape[1])


METHOD = Method(needs=MOMENTS, score=class_correlation, order=Order(_order, (MASKS,)), permutes="never")
