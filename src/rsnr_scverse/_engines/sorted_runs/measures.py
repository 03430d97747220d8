"""What can be measured on runs. A measure is a function of a batch that gives a value for each run or each pair.

A method may define further ones in its own file.
"""

from dataclasses import dataclass

import numpy as np

from ..._lazy import lazy
from . import beta
from .order import locate
from .overlap import overlap_scores
from .runs import Runs


@dataclass(frozen=True)
class Batch:
    """Runs, with the work that several measures share."""

    runs: Runs
    typical_variance: np.ndarray | None
    exact: bool

    @lazy
    def location(self) -> np.ndarray:
        """Each run's median, unscaled MAD and interquartile range."""
        runs, median_mad_iqr = self.runs, np.empty((3, len(self.runs.start)))
        locate(runs, *median_mad_iqr)
        return median_mad_iqr

    @lazy
    def overlap(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The ends of each run's core interval, and each pair's POS."""
        runs = self.runs
        (low, high), scores = np.empty((2, len(runs.start))), np.empty(len(runs.start) // 2)
        overlap_scores(runs, low, high, scores)
        return low, high, scores

    @lazy
    def beta(self) -> beta.BetaFit:
        """Each run's β-estimates."""
        return beta.fit_beta(self.runs, median(self), mad(self), mad_variance(self), exact=self.exact)

    @lazy
    def trimmed(self) -> tuple[np.ndarray, np.ndarray]:
        """Each run's mean and variance without its outliers."""
        return beta.trimmed_moments(self.runs, self.beta)


def count(batch: Batch) -> np.ndarray:
    return batch.runs.count


def mean(batch: Batch) -> np.ndarray:
    return batch.runs.moments()[0]


def variance(batch: Batch) -> np.ndarray:
    return batch.runs.moments()[1]


def median(batch: Batch) -> np.ndarray:
    return batch.location[0]


def mad(batch: Batch) -> np.ndarray:
    return batch.location[1]


def iqr(batch: Batch) -> np.ndarray:
    return batch.location[2]


def median_difference(batch: Batch) -> np.ndarray:
    return median(batch)[1::2] - median(batch)[::2]


def core_low(batch: Batch) -> np.ndarray:
    return batch.overlap[0]


def core_high(batch: Batch) -> np.ndarray:
    return batch.overlap[1]


def overlap_score(batch: Batch) -> np.ndarray:
    return batch.overlap[2]


def mad_variance(batch: Batch) -> np.ndarray:
    pooled = np.empty(len(batch.runs.start) // 2)
    typical = np.empty(0) if batch.typical_variance is None else batch.typical_variance
    beta.moderate(batch.runs.count, mad(batch), typical, batch.runs.first_pair, pooled)
    return pooled


def kept(batch: Batch) -> np.ndarray:
    return batch.beta.kept


def beta_mean(batch: Batch) -> np.ndarray:
    return batch.beta.mean


def beta_variance(batch: Batch) -> np.ndarray:
    return batch.beta.variance


def kept_mean(batch: Batch) -> np.ndarray:
    return batch.trimmed[0]


def kept_variance(batch: Batch) -> np.ndarray:
    return batch.trimmed[1]


def low_limit(batch: Batch) -> np.ndarray:
    return batch.beta.low


def high_limit(batch: Batch) -> np.ndarray:
    return batch.beta.high


MOMENTS = (count, mean, variance)
ROBUST = (kept, beta_mean, beta_variance)
TRIMMED = (kept, kept_mean, kept_variance)
