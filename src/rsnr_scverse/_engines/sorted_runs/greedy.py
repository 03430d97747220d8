"""The greedy subset: few genes whose masks cover every sample that can be covered."""

import numpy as np

from ..._jit import inline_kernel, lean_kernel
from .overlap import Masks


def greedy_subset(masks: Masks, pos: np.ndarray, n_samples: int) -> np.ndarray:
    """Return the genes of one contrast in the order taken. Ties go to the lower POS, then to position."""
    gains = masks.covered[:, 0] + masks.covered[:, 1]
    candidates = np.flatnonzero(gains)
    candidates = candidates[np.argsort(pos[candidates], kind="stable")]
    uncovered = np.full(-(-n_samples // 32), 2**32 - 1, np.uint32)
    taken = np.empty(len(candidates), np.int64)
    n_taken = _take(
        masks.packed, masks.start[candidates], masks.length[candidates], gains[candidates], uncovered, taken
    )
    return candidates[taken[:n_taken]]


@lean_kernel
def _take(
    packed: np.ndarray,
    start: np.ndarray,
    length: np.ndarray,
    gains: np.ndarray,
    uncovered: np.ndarray,
    taken: np.ndarray,
) -> int:
    # A gain can only fall, so only genes whose last known gain is the highest are counted again.
    n_taken, best = 0, len(uncovered) * 32
    while best > 0:
        runner_up = 0
        for gene in range(len(gains)):
            if gains[gene] == best:
                mask = packed[start[gene] : start[gene] + length[gene]]
                gains[gene] = _count_uncovered(mask, uncovered)
                if gains[gene] == best:
                    for i in range(len(mask)):
                        if len(mask) == len(uncovered):
                            uncovered[i] &= ~mask[i]
                        else:
                            uncovered[mask[i] >> 5] &= ~(1 << (mask[i] & 31))
                    taken[n_taken], gains[gene] = gene, 0
                    n_taken += 1
            runner_up = max(runner_up, gains[gene])
        best = runner_up
    return n_taken


@inline_kernel
def _count_uncovered(mask: np.ndarray, uncovered: np.ndarray) -> int:
    count = 0
    if len(mask) < len(uncovered):
        for i in range(len(mask)):
            count += (uncovered[mask[i] >> 5] >> (mask[i] & 31)) & 1
        return count
    for i in range(len(mask)):
        # The bits set in a word, summed in pairs, nibbles and bytes.
        bits = np.uint32(mask[i] & uncovered[i])
        bits = np.uint32(bits - ((bits >> 1) & 0x55555555))
        bits = np.uint32((bits & 0x33333333) + ((bits >> 2) & 0x33333333))
        count += int(np.uint32(((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101) >> 24)
    return count
