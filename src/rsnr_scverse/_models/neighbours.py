"""The k nearest neighbours, by Euclidean distance."""

import numpy as np
from scipy.spatial.distance import cdist

from .fitting import State, Training, log_shares, pieces


def fit_knn(training: Training) -> State:
    """Keep the samples, in an order that tells nothing of who they are."""
    order = np.argsort(training.values[:, 0], kind="stable")
    # With more neighbours than this, only the largest class could win.
    k = min(5, 2 * int(np.sort(training.class_sizes)[-2]) - 1)
    return {"values": training.values[order], "codes": training.codes[order], "k": k}


def score_knn(state: State, values: np.ndarray) -> np.ndarray:
    """Score by the votes of the k nearest and all that tie with the last of them, as R's `knn` does."""
    known, codes, last = state["values"], state["codes"], int(state["k"]) - 1
    votes = np.zeros((len(values), codes.max() + 1))
    for rows in pieces(len(values), known.size, 20_000_000):
        distances = cdist(values[rows], known, "sqeuclidean")
        sample, neighbour = np.nonzero(distances <= np.partition(distances, last, axis=1)[:, [last]])
        np.add.at(votes[rows], (sample, codes[neighbour]), 1)
    return log_shares(votes / votes.sum(axis=1, keepdims=True))
