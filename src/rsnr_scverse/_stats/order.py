"""Order statistics of sorted values, by look-up and binary search."""

import numpy as np

from .jit import lean_kernel


@lean_kernel
def quantile(run: np.ndarray, share: float) -> float:
    """Return a quantile as NumPy does by default."""
    position = share * (len(run) - 1)
    below = int(position)
    weight = position - below
    low, high = run[np.uint64(below)], run[np.uint64(below + (weight > 0))]
    return low + weight * (high - low)


@lean_kernel
def count_below(run: np.ndarray, limit: float) -> int:
    """Count the values less than `limit`."""
    count, size = 0, len(run)
    while size > 1:
        half = size >> 1
        count += half * (run[np.uint64(count + half - 1)] < limit)
        size -= half
    return count + (size > 0 and run[np.uint64(count)] < limit)


@lean_kernel
def count_up_to(run: np.ndarray, limit: float) -> int:
    """Count the values less than or equal to `limit`."""
    count, size = 0, len(run)
    while size > 1:
        half = size >> 1
        count += half * (run[np.uint64(count + half - 1)] <= limit)
        size -= half
    return count + (size > 0 and run[np.uint64(count)] <= limit)


@lean_kernel
def _median_deviation(run: np.ndarray, median: float) -> float:
    # The half of the values nearest the median are neighbours: find where they begin.
    n = len(run)
    width = (n + 1) >> 1
    first, size = 0, n - width + 1
    while size > 1:
        half = size >> 1
        trial = first + half - 1
        first += half * (median - run[np.uint64(trial)] > run[np.uint64(trial + width)] - median)
        size -= half
    deviation = max(median - run[first], run[first + width - 1] - median)
    if n & 1:
        return deviation
    before = median - run[first - 1] if first > 0 else np.inf
    after = run[first + width] - median if first + width < n else np.inf
    return (deviation + min(before, after)) / 2


@lean_kernel
def locate(
    values: np.ndarray,
    start: np.ndarray,
    length: np.ndarray,
    median: np.ndarray,
    mad: np.ndarray,
    iqr: np.ndarray,
) -> None:
    """Fill in each run's median, unscaled median absolute deviation and interquartile range."""
    for index in range(len(start)):
        run = values[start[index] : start[index] + length[index]]
        if len(run) == 0:
            median[index] = mad[index] = iqr[index] = 0
            continue
        median[index] = quantile(run, 0.5)
        mad[index] = _median_deviation(run, median[index])
        iqr[index] = quantile(run, 0.75) - quantile(run, 0.25)
