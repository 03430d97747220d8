"""Rousseeuw and Croux's scales Qn and Sn, with the constants that robustbase applies."""

import numpy as np

from ..._jit import inline_kernel, lean_kernel, signed, unsigned, window
from .order import quartile
from .runs import Runs

_QN_SMALL = np.array(
    [1, 1, 0.399356, 0.99365, 0.51321, 0.84401, 0.6122, 0.85877, 0.66993, 0.87344, 0.72014, 0.88906, 0.75743]
)
_SN_SMALL = np.array([1, 1, 0.743, 1.851, 0.954, 1.351, 0.993, 1.198, 1.005, 1.131])


def qn(runs: Runs) -> np.ndarray:
    """Return each run's Qn."""
    raw = np.empty(len(runs.start))
    _qn(runs, raw)
    n = np.maximum(runs.length, 1)
    odd, even = 1.60188 + (-2.1284 - 5.172 / n) / n, 3.67561 + (1.9654 + (6.987 - 77 / n) / n) / n
    large = 1 / (1 + np.where(n % 2, odd, even) / n)
    return 2.21914 * raw * np.where(n < len(_QN_SMALL), _QN_SMALL.take(n, mode="clip"), large)


def sn(runs: Runs) -> np.ndarray:
    """Return each run's Sn."""
    raw = np.empty(len(runs.start))
    _sn(runs, np.empty(runs.length.max()), raw)
    n = runs.length
    large = np.where(n % 2, n / (n - 0.9), 1)
    return 1.1926 * raw * np.where(n < len(_SN_SMALL), _SN_SMALL.take(n, mode="clip"), large)


@lean_kernel
def _qn(runs: Runs, raw: np.ndarray) -> None:
    for index in range(len(runs.start)):
        run = window(runs.values, runs.start[index], runs.length[index])
        half = len(run) // 2 + 1
        raw[index] = _kth_distance(run, half * (half - 1) // 2) if len(run) > 1 else 0


@lean_kernel
def _kth_distance(run: np.ndarray, k: int) -> float:
    """Narrow an interval around the k-th smallest pairwise distance, with one linear count a round."""
    low, high = 0.0, run[-1] - run[0]
    n_low, n_high = 0, len(run) * (len(run) - 1) // 2
    trial = (quartile(run, signed(3)) - quartile(run, signed(1))) / 2.8
    rounds = 0
    while low < high:
        count, largest_within, smallest_beyond = _count_distances(run, trial if trial < high else low)
        if count == k or count == k - 1:
            return largest_within if count == k else smallest_beyond
        if count < k:
            low, n_low = smallest_beyond, count
        else:
            high, n_high = largest_within, count
        rounds += 1
        trial = low + (high - low) * (k - 0.5 - n_low) / (n_high - n_low)
        if rounds == 1 and count < k and low > 0:
            trial = low * (k + 1) / max(count, 1) * 1.05
        elif rounds > 4 and rounds % 2:  # Halving the exponent, then the value, bounds the rounds.
            trial = np.sqrt(low) * np.sqrt(high)
        trial = max(trial, low)
    return low


@inline_kernel
def _count_distances(run: np.ndarray, limit: float) -> tuple[int, float, float]:
    count, largest_within, smallest_beyond = 0, 0.0, np.inf
    left, right = 0, 1
    while right < len(run):
        distance = run[unsigned(right)] - run[unsigned(left)]
        within = distance <= limit
        count += (right - left) * within
        largest_within = max(largest_within, distance * within)
        smallest_beyond = min(smallest_beyond, np.inf if within else distance)
        right += within
        left += 1 - within
    return count, largest_within, smallest_beyond


@lean_kernel
def _sn(runs: Runs, scratch: np.ndarray, raw: np.ndarray) -> None:
    for index in range(len(runs.start)):
        run = window(runs.values, runs.start[index], runs.length[index])
        n, half, first = len(run), len(run) // 2 + 1, 0
        for i in range(n):
            # A value's nearest half are neighbours, and move up as it does.
            while first + half < n and run[i] - run[first] > run[first + half] - run[i]:
                first += 1
            scratch[i] = max(run[i] - run[first], run[first + half - 1] - run[i])
        raw[index] = _select(scratch[:n], (n + 1) // 2 - 1) if n > 1 else 0


@lean_kernel
def _select(values: np.ndarray, k: int) -> float:
    """Find order statistic `k` by quickselect. The input is V-shaped, so pivots are scattered."""
    first, last, scatter = 0, len(values) - 1, 12345
    while first < last:
        scatter = (scatter * 48271) % 2147483647
        pivot = values[first + scatter % (last - first + 1)]
        left, right = first, last
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        first, last = (left if right < k else first), (right if k < left else last)
    return values[k]
