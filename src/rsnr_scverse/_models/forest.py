"""Breiman's random forest: 500 full trees on bootstrap samples, trying ⌊√genes⌋ genes at a node."""

import numpy as np

from .._parallel import map_threads
from .fitting import State, Training, log_shares, pieces
from .trees import Nodes, add_votes, grow, presort

N_TREES = 500


def fit_forest(training: Training) -> State:
    """Grow the trees. Each has its own seed, so threads do not change the result."""
    genes = presort(training.values)
    seeds = np.random.default_rng(training.seed).integers(2**64, size=N_TREES, dtype=np.uint64)
    n_samples, n_genes = training.values.shape
    batches = pieces(N_TREES, n_samples * int(np.sqrt(n_genes)), 1_000_000)
    grown = list(map_threads(lambda trees: grow(genes, training.codes, seeds[trees]), batches, training.n_jobs))
    offset = 0
    for roots, nodes in grown:
        roots += offset
        nodes.link[nodes.gene >= 0] += offset
        offset += len(nodes.gene)
    return {
        "n_classes": training.n_classes,
        "roots": np.concatenate([roots for roots, _ in grown]),
        **{name: np.concatenate([getattr(nodes, name) for _, nodes in grown]) for name in Nodes._fields},
    }


def vote_shares(state: State, values: np.ndarray) -> np.ndarray:
    """Give the share of trees that vote for each class."""
    nodes = Nodes(*(state[name] for name in Nodes._fields))
    values = np.ascontiguousarray(values)
    votes = np.zeros((len(values), int(state["n_classes"])))
    for trees in pieces(len(state["roots"]), len(values), 2_000_000):
        add_votes(state["roots"][trees], nodes, values, votes)
    return votes / len(state["roots"])


def score_forest(state: State, values: np.ndarray) -> np.ndarray:
    """Score samples by the trees' votes."""
    return log_shares(vote_shares(state, values))
