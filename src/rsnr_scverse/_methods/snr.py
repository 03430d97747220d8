"""Golub's signal-to-noise ratio: the difference of the means over the sum of the standard deviations."""

import numpy as np

from .._engines.sorted_runs.measures import Batch, mean, variance
from .._engines.sorted_runs.signal_to_noise import signal_to_noise
from ._method import Method
from ._orders import BY_STRENGTH


def _ratio(batch: Batch) -> np.ndarray:
    return signal_to_noise(batch.runs, mean(batch), np.sqrt(variance(batch)))


METHOD = Method(needs=(_ratio,), score=lambda summary, _: summary[_ratio], order=BY_STRENGTH, recentres=False)
