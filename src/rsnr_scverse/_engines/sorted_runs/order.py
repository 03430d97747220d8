"""Order statistics of sorted values, by look-up and binary search."""

import numpy as np

from ..._jit import choose, inline_kernel, lean_kernel, signed, unsigned, window
from .runs import Runs


@inline_kernel
def quartile(run: np.ndarray, quarters: int) -> float:
    """Return a quartile, interpolated as NumPy does by default."""
    position = quarters * (len(run) - 1)
    low, high = run[unsigned(position >> 2)], run[unsigned((position + 3) >> 2)]
    return low + (position & 3) / 4 * (high - low)


@inline_kernel
def count_outside_two(run: np.ndarray, low: float, high: float, low2: float, high2: float) -> tuple[int, int, int, int]:
    """Count the values under and over each of two intervals. Searches made together wait on memory together."""
    below = not_above = below2 = not_above2 = 0
    size = len(run)
    while size > 0:
        # The last step, with one value left, decides that value.
        half = max(size >> 1, 1)
        below = choose(run[unsigned(below + half - 1)] < low, below + half, below)
        not_above = choose(run[unsigned(not_above + half - 1)] <= high, not_above + half, not_above)
        below2 = choose(run[unsigned(below2 + half - 1)] < low2, below2 + half, below2)
        not_above2 = choose(run[unsigned(not_above2 + half - 1)] <= high2, not_above2 + half, not_above2)
        size -= half
    return below, len(run) - not_above, below2, len(run) - not_above2


@inline_kernel
def count_outside(run: np.ndarray, low: float, high: float) -> tuple[int, int]:
    """Count the values under `low` and those over `high`. The compiler drops the unused searches."""
    below, above, _, _ = count_outside_two(run, low, high, low, high)
    return below, above


@inline_kernel
def _median_deviation(run: np.ndarray, median: float) -> float:
    # The half of the values nearest the median are neighbours: find where they begin.
    n = len(run)
    width = (n + 1) >> 1
    first, size = 0, n - width + 1
    while size > 1:
        half = size >> 1
        trial = first + half - 1
        too_low = median - run[unsigned(trial)] > run[unsigned(trial + width)] - median
        first = choose(too_low, first + half, first)
        size -= half
    nearest = window(run, first, width)
    deviation = max(median - nearest[0], nearest[unsigned(width - 1)] - median)
    if n & 1:
        return deviation
    before = median - run[unsigned(first - 1)] if first > 0 else np.inf
    after = run[unsigned(first + width)] - median if first + width < n else np.inf
    return (deviation + min(before, after)) / 2


@lean_kernel
def locate(runs: Runs, median: np.ndarray, mad: np.ndarray, iqr: np.ndarray) -> None:
    """Fill in each run's median, unscaled median absolute deviation and interquartile range."""
    for index in range(len(runs.start)):
        run = window(runs.values, runs.start[index], runs.length[index])
        if len(run) == 0:
            median[index] = mad[index] = iqr[index] = 0
            continue
        median[index] = quartile(run, signed(2))
        mad[index] = _median_deviation(run, median[index])
        iqr[index] = quartile(run, signed(3)) - quartile(run, signed(1))
