"""The difference of two class means, with its standard errors."""

from dataclasses import dataclass

import numpy as np

from .lazy import lazy

_LEAST_WELCH_FACTOR = 0.5


@dataclass(frozen=True)
class Difference:
    """Built from counts, means and variances whose last axis is (rest, target).

    Paired values come as plus and minus half their pair's difference, so both sides hold the same information.
    """

    count: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    paired: bool

    @lazy
    def testable(self) -> np.ndarray:
        """Whether both sides have two values."""
        return np.minimum(self.count[..., 0], self.count[..., 1]) >= 2

    @lazy
    def _sizes(self) -> tuple[np.ndarray, np.ndarray]:
        return np.maximum(self.count[..., 0], 2), np.maximum(self.count[..., 1], 2)

    @lazy
    def effect(self) -> np.ndarray:
        """The target's mean less the rest's; 0 where not testable."""
        return np.where(self.testable, self.mean[..., 1] - self.mean[..., 0], 0)

    @lazy
    def df(self) -> np.ndarray:
        """The degrees of freedom of the pooled variance."""
        rest, own = self._sizes
        return own - 1 if self.paired else rest + own - 2

    @lazy
    def pooled_variance(self) -> np.ndarray:
        """The variance within classes."""
        rest, own = self._sizes
        return ((rest - 1) * self.variance[..., 0] + (own - 1) * self.variance[..., 1]) / (rest + own - 2)

    @lazy
    def leverage(self) -> np.ndarray:
        """The factor from the pooled variance to the squared standard error."""
        rest, own = self._sizes
        return (1 / rest + 1 / own) * (2 if self.paired else 1)

    @lazy
    def pooled_error(self) -> np.ndarray:
        """Student's standard error."""
        return np.sqrt(self.pooled_variance * self.leverage)

    @lazy
    def welch_error(self) -> np.ndarray:
        """The standard error from each class's own variance."""
        if self.paired:
            return self.pooled_error
        rest, own = self._sizes
        return np.sqrt(self.variance[..., 0] / rest + self.variance[..., 1] / own)

    @lazy
    def welch_factor(self) -> np.ndarray:
        """Welch's standard error over Student's: 1 for classes of equal size.

        It has a floor, because a small class that is all zeros would otherwise look certain.
        """
        return np.maximum(divide(self.welch_error, self.pooled_error, 1), _LEAST_WELCH_FACTOR)

    def welch_df(self, *, equal_variances: bool = False) -> np.ndarray:
        """Return Satterthwaite's degrees of freedom, or what the class sizes alone make of them."""
        if self.paired:
            return self.df
        rest, own = self._sizes
        variance = np.ones(2) if equal_variances else self.variance
        first, second = variance[..., 0] / rest, variance[..., 1] / own
        return divide((first + second) ** 2, first**2 / (rest - 1) + second**2 / (own - 1), self.df)

    def over(self, noise: np.ndarray) -> np.ndarray:
        """Divide the effect by its noise. Two different constants get a finite score, above what ties can give."""
        rest, own = self._sizes
        ratio = divide(self.effect, noise, 0)
        separated = (noise == 0) & (self.effect != 0)
        return (
            np.where(separated, np.sign(self.effect) * 2 * (rest + own), ratio) if separated.any() else ratio
        )


def divide(numerator: np.ndarray, denominator: np.ndarray, otherwise: np.ndarray | float) -> np.ndarray:
    """Divide where the denominator is positive."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(denominator > 0, numerator / denominator, otherwise)
