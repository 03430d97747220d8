"""The orders in which methods select the genes of one contrast. Remaining ties go by position."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._stats import redundancy
from .._stats.greedy import greedy_subset
from .._stats.lazy import lazy
from .summary import Summary

_MOST_CANDIDATE_VALUES = 1 << 24


@dataclass(frozen=True)
class Contrast:
    """All genes of one comparison, as far as every method sees the same."""

    summary: Summary
    in_target: np.ndarray
    """For each sample that takes part."""
    n_samples: int
    """With those left out."""
    values: Callable[[np.ndarray], np.ndarray]
    """Fetches some genes for the samples that take part."""
    greedy: bool
    depth: int | None
    """How many genes are wanted, if not all."""

    @lazy
    def subset(self) -> np.ndarray:
        """The greedy subset, if it is wanted and its masks were measured."""
        if not self.greedy or "words" not in self.summary.fields:
            return np.empty(0, int)
        return greedy_subset(self.summary.masks, self.summary["pos"], self.n_samples)

    def best(self, *keys: np.ndarray, among: np.ndarray | None = None, depth: int | None = None) -> np.ndarray:
        """Sort genes by rising keys, the first key deciding. The result has at least the genes wanted."""
        genes = np.arange(len(keys[0])) if among is None else among
        depth = depth or self.depth
        if depth is not None and depth < len(genes):
            first = keys[0][genes]
            genes = genes[first <= np.partition(first, depth - 1)[depth - 1]]
        return genes[stable_order(*(key[genes] for key in keys))]

    def after(self, leading: np.ndarray, order: np.ndarray) -> np.ndarray:
        """Move some genes to the front of an order."""
        return np.concatenate([leading, order[~np.isin(order, leading)]])


def stable_order(*keys: np.ndarray) -> np.ndarray:
    """Argsort by the first key, then the next, then position, keeping the slow stable sort to the ties."""
    order = np.argsort(keys[0])
    same = keys[0][order[1:]] == keys[0][order[:-1]]
    tied = np.flatnonzero(np.r_[same, False] | np.r_[False, same]) if len(order) else order
    genes = np.sort(order[tied])
    order[tied] = genes[np.lexsort([key[genes] for key in reversed(keys)])]
    return order


def by_strength(contrast: Contrast, strength: np.ndarray, pvals: np.ndarray | None) -> np.ndarray:
    """Order by falling strength; the tied rest, such as an RSNR of 0, by the rank sum."""
    return contrast.best(-strength, -np.abs(contrast.summary["tie_break"]))


def by_pvalue(contrast: Contrast, strength: np.ndarray, pvals: np.ndarray | None) -> np.ndarray:
    """Order by rising p-value, where there is one, then by falling strength."""
    return contrast.best(-strength) if pvals is None else contrast.best(pvals, -strength)


def greedy_then_strength(contrast: Contrast, strength: np.ndarray, pvals: np.ndarray | None) -> np.ndarray:
    """Put the greedy subset first."""
    return contrast.after(contrast.subset, by_strength(contrast, strength, pvals))


def greedy_then_overlap(contrast: Contrast, strength: np.ndarray, pvals: np.ndarray | None) -> np.ndarray:
    """Put the greedy subset first, then take in turn the genes that cover more of one class and of the other."""
    summary = contrast.summary
    pos, covered, count = summary["pos"], summary["covered"], summary["count"]
    lead = covered[:, 1] * count[:, 0] - covered[:, 0] * count[:, 1]
    # Equal shares go to the class with the higher values, which does not depend on the order of the classes.
    side = np.sign(np.where(lead != 0, lead, direction(summary)))
    smaller_mask = -(covered[:, 0] + covered[:, 1])
    free = np.ones(len(pos), bool)
    free[contrast.subset] = False
    lists = [contrast.best(pos, smaller_mask, among=np.flatnonzero(free & (side == s))) for s in (-1, 1, 0)]
    first, second = sorted(lists[:2], key=lambda genes: [(pos[g], smaller_mask[g], g) for g in genes[:1]])
    turns = np.concatenate([2 * np.arange(len(first)), 2 * np.arange(len(second)) + 1])
    return np.concatenate([contrast.subset, np.concatenate([first, second])[np.argsort(turns)], lists[2]])


def direction(summary: Summary) -> np.ndarray:
    """Return the sign of the difference of medians, or of the rank sum where they are equal."""
    return np.sign(summary["median_difference"] + summary["tie_break"]) * summary.classical.testable


def by_mrmr(contrast: Contrast, strength: np.ndarray, pvals: np.ndarray | None) -> np.ndarray:
    """Take the top genes by mRMR, and the rest by their correlation with the class."""
    depth = contrast.depth or 200
    room = max(_MOST_CANDIDATE_VALUES // contrast.n_samples, 2 * depth)
    relevant = np.flatnonzero(strength > 0)
    candidates = relevant if len(relevant) <= room else np.sort(contrast.best(-strength, depth=room)[:room])
    if len(candidates):
        candidates = candidates[redundancy.mrmr(contrast.values(candidates), strength[candidates], depth)]
    return contrast.after(candidates, contrast.best(-strength))


def by_gclust(contrast: Contrast, strength: np.ndarray, pvals: np.ndarray | None) -> np.ndarray:
    """Take the greedy subset, the best of each cluster of the strongest other genes, then the rest."""
    others = np.setdiff1d(np.flatnonzero(strength > 0), contrast.subset, assume_unique=True)
    room = redundancy.CLUSTERED_GENES
    candidates = contrast.best(-strength, among=others, depth=room)[:room]
    if len(candidates) > 1:
        candidates = candidates[redundancy.gclust(contrast.values(candidates), contrast.in_target)]
    return contrast.after(np.concatenate([contrast.subset, candidates]), contrast.best(-strength))
