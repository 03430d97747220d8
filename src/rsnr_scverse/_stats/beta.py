"""Minimum β-divergence estimates of a class's mean and variance, and the outliers that they mark."""

from typing import NamedTuple

import numpy as np

from .jit import lean_kernel, vector_kernel
from .order import count_below, count_up_to
from .runs import LANES, Runs, moments

BETA = 0.2
CUTOFF = float(np.sqrt(-2 * np.log(0.2) / BETA))
"""The distance, 4.01 standard deviations, beyond which a weight is under 0.2."""
MAD_TO_SD = 1.4826
PRIOR_DF = 4
_MOST_ROUNDS = 300


class BetaFit(NamedTuple):
    """Per run: the estimates, and the range and number of the values that are not outliers."""

    mean: np.ndarray
    variance: np.ndarray
    low: np.ndarray
    high: np.ndarray
    kept: np.ndarray


def pooled_mad_variance(count: np.ndarray, mad: np.ndarray) -> np.ndarray:
    """Pool the variances that the MADs of each pair of runs imply."""
    df = np.maximum(count - 1, 0)
    squares = df * (MAD_TO_SD * mad) ** 2
    return (squares[::2] + squares[1::2]) / np.maximum(df[::2] + df[1::2], 1)


def variance_floor(count: np.ndarray, mad: np.ndarray, typical: np.ndarray | None) -> np.ndarray:
    """Give the least variance inside each pair's weights: the pooled one, shrunk toward a typical gene's.

    A scale from a few values often collapses, and clean values would be called outliers.
    """
    pooled = pooled_mad_variance(count, mad)
    if typical is None:
        return pooled
    df = np.maximum(count[::2] + count[1::2] - 2, 0)
    return (df * pooled + PRIOR_DF * typical) / (df + PRIOR_DF)


def fit_beta(runs: Runs, median: np.ndarray, mad: np.ndarray, floor: np.ndarray, *, exact: bool) -> BetaFit:
    """Fit every run; those without an outlier or a robust scale keep their classical moments.

    Unless `exact`, the fit stops at a small fraction of the standard error, which is enough for a null.
    """
    n_runs = len(median)
    fit = BetaFit(
        runs.mean.copy(),
        runs.variance.copy(),
        np.full(n_runs, -np.inf),
        np.full(n_runs, np.inf),
        runs.count.copy(),
    )
    scratch = np.empty((n_runs, 7))
    _fit(*runs[:3], median, mad, floor, 1e-5 if exact else 0.3, np.empty(n_runs, np.int64), scratch, *fit)
    return fit


@vector_kernel
def _weighted_powers(run: np.ndarray, centre: float, variance: float, sums: np.ndarray) -> None:
    inverse_sd = 1 / np.sqrt(variance)
    s0 = s1 = s2 = s3 = s4 = 0.0
    for i in range(len(run)):
        z = min(max((run[i] - centre) * inverse_sd, -20.0), 20.0)
        square = z * z
        # exp(y) as a Taylor series of y / 64, squared six times: this vectorises, and errs by under 1e-12.
        y = square * (-BETA / 128)
        weight = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720))))))
        for _ in range(6):
            weight *= weight
        s0 += weight
        s1 += weight * z
        weight *= square
        s2 += weight
        s3 += weight * z
        s4 += weight * square
    sums[0], sums[1], sums[2], sums[3], sums[4] = s0, s1, s2, s3, s4


@lean_kernel
def _step(sums: np.ndarray, least: float) -> tuple[float, float, float, bool]:
    """Step toward the fixed point, in units of the present scale, below whose share `least` it may not fall.

    Returns the moves of the mean and of the weights' variance, the class's own variance, and whether this was
    a Newton step. Those take a quarter as many rounds, and are used only where the iteration contracts well.
    """
    share = 1 / sums[0]
    m1, m2, m3, m4 = sums[1] * share, sums[2] * share, sums[3] * share, sums[4] * share
    c2 = m2 - m1 * m1
    c3 = m3 - m1 * (3 * m2 - 2 * m1 * m1)
    c4 = m4 - m1 * (4 * m3 - m1 * (6 * m2 - 3 * m1 * m1))
    own = (1 + BETA) * c2
    growth = max(own, least) - 1
    mean_by_mean, mean_by_scale = BETA * c2, BETA / 2 * (c3 + 2 * m1 * c2)
    own_by_mean, own_by_scale = (1 + BETA) * BETA * c3, (1 + BETA) * BETA / 2 * (c4 - c2 * c2 + 2 * m1 * c3)
    free = 1.0 if own > least else 0.0
    determinant = (1 - mean_by_mean) * (1 - free * own_by_scale) - mean_by_scale * free * own_by_mean
    move = (m1 * (1 - free * own_by_scale) + mean_by_scale * growth) / determinant
    grow = (growth * (1 - mean_by_mean) + free * own_by_mean * m1) / determinant
    newton_own = own + own_by_mean * move + own_by_scale * grow
    safe = (determinant > 0.25) & (mean_by_mean < 1) & (max(abs(move), abs(grow)) < 0.5)
    if safe & ((newton_own > least) == (own > least)) & (newton_own > 0):
        return move, grow, newton_own, True
    return m1, growth, own, False


@lean_kernel
def _fit(
    values: np.ndarray,
    start: np.ndarray,
    length: np.ndarray,
    median: np.ndarray,
    mad: np.ndarray,
    floor: np.ndarray,
    tolerance: float,
    active: np.ndarray,
    state: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    kept: np.ndarray,
) -> None:
    n_active = 0
    for run in range(len(start)):
        if mad[run] > 0:
            state[run, 5], state[run, 6] = median[run], max((MAD_TO_SD * mad[run]) ** 2, floor[run >> 1])
            reach = max(median[run] - values[start[run]], values[start[run] + length[run] - 1] - median[run])
            # The fitted scale is hardly ever below the unscaled MAD, so nearer values cannot become outliers.
            active[n_active] = run
            n_active += (reach * MAD_TO_SD) ** 2 > CUTOFF**2 * state[run, 6]
    # All runs take each step together: one alone would leave the processor waiting on its own results.
    for rounds_left in range(_MOST_ROUNDS, -1, -1):
        for run in active[:n_active]:
            padded = (length[run] + LANES - 1) // LANES * LANES
            _weighted_powers(
                values[start[run] : start[run] + padded], state[run, 5], state[run, 6], state[run]
            )
        n_left = 0
        for run in active[:n_active]:
            sorted_values = values[start[run] : start[run] + length[run]]
            before = state[run, 6]
            move, grow, own, newton = _step(state[run], floor[run >> 1] / before)
            state[run, 5] = centre = state[run, 5] + move * np.sqrt(before)
            state[run, 6] = before * (1 + grow)
            limit = CUTOFF * np.sqrt(state[run, 6])
            reach = max(centre - sorted_values[0], sorted_values[-1] - centre)
            step = max(abs(move), abs(grow))
            if newton and reach * (1 + step) < limit:
                continue
            if (step * step if newton else step) * length[run] > tolerance**2 and rounds_left and limit > 0:
                active[n_left] = run
                n_left += 1
            elif reach > limit:
                mean[run], variance[run] = centre, own * before
                low[run], high[run] = centre - limit, centre + limit
                kept[run] = count_up_to(sorted_values, high[run]) - count_below(sorted_values, low[run])
        n_active = n_left
        if n_active == 0:
            break


def trimmed_moments(runs: Runs, fit: BetaFit) -> tuple[np.ndarray, np.ndarray]:
    """Return each run's classical mean and variance without its outliers."""
    mean, variance = runs.mean.copy(), runs.variance.copy()
    _trim(*runs[:3], fit.low, fit.high, mean, variance)
    return mean, variance


@lean_kernel
def _trim(
    values: np.ndarray,
    start: np.ndarray,
    length: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
) -> None:
    for index in range(len(start)):
        if high[index] < np.inf:
            run = values[start[index] : start[index] + length[index]]
            mean[index], variance[index] = moments(
                run[count_below(run, low[index]) : count_up_to(run, high[index])]
            )
