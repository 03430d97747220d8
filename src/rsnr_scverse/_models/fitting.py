"""What all classifiers and preprocessing steps have in common."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

# All that a fitted step needs to predict: arrays and numbers, or further such dicts. It is stored as it is.
State = dict[str, Any]


class Training(NamedTuple):
    """Complete samples × genes values, their classes numbered from 0, and how to fit to them."""

    values: np.ndarray
    codes: np.ndarray
    n_classes: int
    seed: int = 0
    n_jobs: int | None = 1

    @property
    def class_sizes(self) -> np.ndarray:
        """Samples in each class."""
        return np.bincount(self.codes, minlength=self.n_classes)


class Classifier(NamedTuple):
    """A pair of functions. Scores are samples × classes, and their softmax is the share of each class."""

    fit: Callable[[Training], State]
    score: Callable[[State, np.ndarray], np.ndarray]
    standardises: bool = False
    most_samples: int | None = None
    # Only a user's estimator has this. The others predict the class with the highest score.
    decide: Callable[[State, np.ndarray], np.ndarray] | None = None


def pieces(length: int, cost_of_one: int, budget: int) -> Iterator[slice]:
    """Cut a range into slices within a budget, which bounds memory and the wait after Ctrl-C."""
    step = max(1, budget // max(1, cost_of_one))
    return (slice(start, start + step) for start in range(0, length, step))


def log_shares(shares: np.ndarray) -> np.ndarray:
    """Turn vote shares into finite scores."""
    return np.log(shares + 1e-6)


def softmax(scores: np.ndarray) -> np.ndarray:
    """Turn scores into shares that add up to 1 in each row."""
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def two_sided(margin: np.ndarray) -> np.ndarray:
    """Turn the log-odds of the second of two classes into scores of both."""
    return np.column_stack([-margin / 2, margin / 2])


def number_by_appearance(codes: np.ndarray) -> np.ndarray:
    """Give the new number of each class, counted as they appear: an order that no renaming changes."""
    return np.argsort(np.argsort(np.unique(codes, return_index=True)[1]))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep linear algebra on one thread: the matrices are small, and sums must not depend on the cores."""
    import scipy.linalg  # noqa: F401 (its BLAS must be loaded to be limited)
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, user_api="blas"):
        yield
