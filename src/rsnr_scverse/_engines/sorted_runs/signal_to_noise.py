"""The signal-to-noise ratio: a difference of centres over a sum of spreads."""

import numpy as np

from ..._jit import lean_kernel
from .runs import Runs


def signal_to_noise(runs: Runs, centre: np.ndarray, spread: np.ndarray, fallback_factor: float = 1.0) -> np.ndarray:
    """Return the ratio of each pair of runs.

    Where both spreads are zero, the mean absolute deviations times `fallback_factor` stand in. Classes that
    overlap then score at most the larger one's size, so two different constants get the sum of the sizes.
    """
    ratio = np.empty(len(centre) // 2)
    _divide(runs, centre, spread, fallback_factor, ratio)
    return ratio


@lean_kernel
def _divide(runs: Runs, centre: np.ndarray, spread: np.ndarray, fallback_factor: float, ratio: np.ndarray) -> None:
    for pair in range(len(ratio)):
        rest, own = 2 * pair, 2 * pair + 1
        signal, noise = centre[own] - centre[rest], spread[own] + spread[rest]
        if signal == 0 or runs.count[rest] < 2 or runs.count[own] < 2:
            ratio[pair] = 0
            continue
        if noise == 0:
            for run in (rest, own):
                deviations = 0.0
                for i in range(runs.start[run], runs.start[run] + runs.length[run]):
                    deviations += abs(runs.values[i] - centre[run])
                noise += fallback_factor * deviations / runs.length[run]
        if noise == 0:
            noise = abs(signal) / (runs.count[rest] + runs.count[own])
        ratio[pair] = signal / noise
