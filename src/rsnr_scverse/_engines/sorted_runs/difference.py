"""The difference of two class means, with its standard errors."""

import numpy as np

from ..._jit import lean_kernel, unsigned
from ..._lazy import lazy

_LEAST_WELCH_FACTOR = 0.5


class Difference:
    """Built from counts, means and variances whose last axis is (rest, target).

    Paired values come as plus and minus half their pair's difference, so both sides hold the same information.
    """

    effect: np.ndarray
    """The target's mean less the rest's; 0 where not testable."""
    df: np.ndarray
    pooled_variance: np.ndarray
    pooled_error: np.ndarray
    """Student's standard error."""
    welch_error: np.ndarray
    welch_factor: np.ndarray
    """Welch's standard error over Student's: 1 for classes of equal size.

    It has a floor, because a small class that is all zeros would otherwise look certain.
    """

    def __init__(self, count: np.ndarray, mean: np.ndarray, variance: np.ndarray, paired: bool) -> None:
        self.count, self.mean, self.variance, self.paired = count, mean, variance, paired
        parts = np.empty((6, *count.shape[:-1]))
        _compare(count.ravel(), mean.ravel(), variance.ravel(), paired, *parts.reshape(6, -1))
        self.effect, self.df, self.pooled_variance, self.pooled_error, self.welch_error, self.welch_factor = parts

    @lazy
    def testable(self) -> np.ndarray:
        """Whether both sides have two values."""
        return np.minimum(self.count[..., 0], self.count[..., 1]) >= 2

    @lazy
    def _sizes(self) -> tuple[np.ndarray, np.ndarray]:
        return np.maximum(self.count[..., 0], 2), np.maximum(self.count[..., 1], 2)

    @property
    def leverage(self) -> np.ndarray:
        """The factor from the pooled variance to the squared standard error."""
        rest, own = self._sizes
        return (1 / rest + 1 / own) * (1 + self.paired)

    def welch_df(self, *, equal_variances: bool = False) -> np.ndarray:
        """Return Satterthwaite's degrees of freedom, or what the class sizes alone make of them."""
        if self.paired:
            return self.df
        rest, own = self._sizes
        variance = np.ones(2) if equal_variances else self.variance
        first, second = variance[..., 0] / rest, variance[..., 1] / own
        share = divide(first, first + second, 0.5)
        return 1 / (share**2 / (rest - 1) + (1 - share) ** 2 / (own - 1))

    def over(self, noise: np.ndarray) -> np.ndarray:
        """Divide the effect by its noise. Two different constants get a finite score, above what ties can give."""
        if noise.all():
            return self.effect / noise
        rest, own = self._sizes
        return divide(self.effect, noise, np.sign(self.effect) * 2 * (rest + own))


@lean_kernel
def _compare(
    count: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    paired: bool,
    effect: np.ndarray,
    df: np.ndarray,
    pooled_variance: np.ndarray,
    pooled_error: np.ndarray,
    welch_error: np.ndarray,
    welch_factor: np.ndarray,
) -> None:
    for pair in range(len(effect)):
        rest, own = unsigned(2 * pair), unsigned(2 * pair + 1)
        n_rest, n_own = max(count[rest], 2.0), max(count[own], 2.0)
        per_rest, per_own = (1 + paired) / n_rest, (1 + paired) / n_own
        effect[pair] = mean[own] - mean[rest] if min(count[rest], count[own]) >= 2 else 0.0
        df[pair] = n_own - 1 if paired else n_rest + n_own - 2
        pooled = ((n_rest - 1) * variance[rest] + (n_own - 1) * variance[own]) / (n_rest + n_own - 2)
        student, welch = (
            np.sqrt(pooled * (per_rest + per_own)),
            np.sqrt(variance[rest] * per_rest + variance[own] * per_own),
        )
        pooled_variance[pair], pooled_error[pair], welch_error[pair] = pooled, student, welch
        welch_factor[pair] = max(welch / student, _LEAST_WELCH_FACTOR) if student > 0 else 1.0


def divide(numerator: np.ndarray, denominator: np.ndarray, otherwise: np.ndarray | float) -> np.ndarray:
    """Divide where the denominator is positive."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(denominator > 0, numerator / denominator, otherwise)
