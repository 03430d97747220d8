"""Each batch's centre in each gene, from the values and the class sizes but never from the labels."""

import numpy as np

_PLAIN_GAP = 3
"""Two modes are plain if they lie this many interquartile ranges apart."""


class SortedBatch:
    """The values of one batch, sorted gene by gene."""

    def __init__(self, values: np.ndarray) -> None:
        self._ordered = np.sort(values.T)
        self.size, self.present = len(values), np.count_nonzero(self._ordered == self._ordered, axis=1)

    def quantile(self, share: float, first: np.ndarray | int = 0, stop: np.ndarray | None = None) -> np.ndarray:
        """Return a quantile of the present values, or of those between two positions."""
        last = np.maximum((self.present if stop is None else stop) - 1, 0)
        position = np.minimum(first + share * (last - first), last)
        genes = np.arange(len(position))
        low, high = (
            self._ordered[genes, np.floor(position).astype(int)],
            self._ordered[genes, np.ceil(position).astype(int)],
        )
        return low + position % 1 * (high - low)


def batch_centres(batches: list[SortedBatch], class_sizes: np.ndarray) -> np.ndarray:
    """Return batches × genes: the median, or the lower mode of a gene that plainly has two of the classes' sizes.

    Such a gene's median would lie in whichever class is larger in a batch, and subtracting it would erase the effect.
    """
    centres = np.array([batch.quantile(0.5) for batch in batches])
    best = np.full(centres.shape[1], float(_PLAIN_GAP))
    totals = class_sizes.sum(axis=1)
    for lower_sizes in np.unique(np.vstack([class_sizes.T, totals - class_sizes.T]), axis=0):
        mixed = (lower_sizes > 0) & (lower_sizes < totals)
        if not mixed.any():
            continue
        main, spread, gaps = zip(*map(_modes, batches, lower_sizes), strict=True)
        gap = np.sort(np.nan_to_num(np.array(gaps)[mixed]), axis=0)[(mixed.sum() - 1) // 2]
        with np.errstate(divide="ignore", invalid="ignore"):
            plainness = gap / np.average(np.nan_to_num(spread), axis=0, weights=totals)
        better = plainness > best
        best[better] = plainness[better]
        centres[:, better] = (np.array(main) - np.outer(2 * lower_sizes < totals, gap))[:, better]
    return centres


def _modes(batch: SortedBatch, lower_size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut the values in two; return the larger part's median and interquartile range, and the parts' distance."""
    cut = np.rint(batch.present * lower_size / batch.size).astype(int)
    lower, upper = (0, cut), (cut, None)
    larger = upper if 2 * lower_size < batch.size else lower
    spread = batch.quantile(0.75, *larger) - batch.quantile(0.25, *larger)
    return batch.quantile(0.5, *larger), spread, batch.quantile(0.5, *upper) - batch.quantile(0.5, *lower)
