"""The order of a class's genes when it is set against several others."""

from dataclasses import replace

import numpy as np

from .rank import ContrastRanking


def are_raised(scores: np.ndarray, effects: np.ndarray) -> np.ndarray:
    """Mark the genes that are higher in the group. Where a score is 0, as RSNR often is in cells, the effect tells."""
    return np.where(scores == 0, effects, scores) > 0


def put_raised_first(ranking: ContrastRanking) -> ContrastRanking:
    """Move the genes that are higher in the group to the front of each method's order."""
    methods, effects = {}, ranking.effects["effect"].to_numpy()
    for name, method in ranking.methods.items():
        genes, rank = np.flatnonzero(np.isfinite(method.rank)), method.rank.copy()
        order = genes[np.lexsort((rank[genes], ~are_raised(method.scores, effects)[genes]))]
        rank[order] = np.arange(1, len(order) + 1)
        methods[name] = replace(method, rank=rank)
    return replace(ranking, methods=methods)
