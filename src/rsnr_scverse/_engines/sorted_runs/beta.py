"""Minimum β-divergence estimates of a class's mean and variance, and the outliers that they mark."""

import math
from typing import NamedTuple

import numpy as np

from ..._jit import choose, lean_kernel, unsigned, vector_kernel, window
from .order import count_outside
from .runs import Runs, moments

BETA = 0.2
CUTOFF = float(np.sqrt(-2 * np.log(0.2) / BETA))
"""The distance, 4.01 standard deviations, beyond which a weight is under 0.2."""
MAD_TO_SD = 1.4826
PRIOR_DF = 4
_WIDENING_DF = 18
"""At this many degrees of freedom the variance inside the weights is doubled."""
_MOST_ROUNDS = 300


def _series(n_terms: int, precision: type) -> tuple[float, ...]:
    """Return the Taylor terms in z², highest first, that give the weight when squared `n_terms` times.

    Unlike `exp` this vectorises. Seven terms err by under 1e-13, and four by under 1e-4.
    """
    return tuple(precision((-BETA / 2 / 2**n_terms) ** k / math.factorial(k)) for k in reversed(range(n_terms)))


# Beyond the bounds on |z| the weight is nil, but not yet subnormal, which is slow.
_EXACT_TERMS, _EXACT_BOUND = _series(7, np.float64), 22.0
_ROUGH_TERMS, _ROUGH_BOUND = _series(4, np.float32), 15.0


class BetaFit(NamedTuple):
    """Per run: the estimates, and the range and number of the values that are not outliers."""

    mean: np.ndarray
    variance: np.ndarray
    low: np.ndarray
    high: np.ndarray
    kept: np.ndarray


@lean_kernel
def moderate(count: np.ndarray, mad: np.ndarray, typical: np.ndarray, first_pair: int, variance: np.ndarray) -> None:
    """Fill in each pair's variance from its MADs: pooled, or the least inside the weights if `typical` is given.

    A scale from a few values often collapses, and clean values would be called outliers. So a small variance
    is shrunk toward its contrast's typical one, and all are widened as Student's t widens the normal.
    """
    contrast = first_pair % max(len(typical), 1)
    for pair in range(len(variance)):
        squares = total_df = 0.0
        for run in (2 * pair, 2 * pair + 1):
            df = max(count[run] - 1, 0.0)
            squares, total_df = squares + df * (MAD_TO_SD * mad[run]) ** 2, total_df + df
        variance[pair] = squares / max(total_df, 1.0)
        if len(typical):
            share = 1 / (total_df + PRIOR_DF)
            shrunk = (squares + PRIOR_DF * typical[contrast]) * share
            variance[pair] = max(variance[pair], shrunk) * (1 + (_WIDENING_DF * share) ** 2)
            contrast = contrast + 1 if contrast + 1 < len(typical) else 0


def fit_beta(runs: Runs, median: np.ndarray, mad: np.ndarray, floor: np.ndarray, *, exact: bool) -> BetaFit:
    """Fit every run; those without an outlier or a robust scale keep their classical moments.

    Unless `exact`, the fit uses rougher weights and stops at a small fraction of the standard error, which is
    enough for a null and several times faster.
    """
    n_runs = len(median)
    estimates = np.empty((3, n_runs))
    scratch = np.empty((2, n_runs), np.uint64), np.empty(n_runs, bool), np.empty((11, n_runs))
    _fit(runs, median, mad, floor, exact, *scratch, *estimates)
    clean = estimates[2] == np.inf
    mean, variance = runs.moments(clean)
    fit = BetaFit(mean.copy(), variance.copy(), -estimates[2], estimates[2].copy(), runs.count.copy())
    _enter(runs, np.flatnonzero(~clean), estimates, fit)
    return fit


@vector_kernel
def _weighted_powers(
    run: np.ndarray, centre: float, scale: float, bound: float, terms: tuple[float, ...]
) -> tuple[float, float, float, float, float]:
    """Sum w × z ** k for k from 0 to 4."""
    s0 = s1 = s2 = s3 = s4 = 0.0
    for i in range(len(run)):
        z = min(max((run[i] - centre) * scale, -bound), bound)
        square, weight = z * z, 0.0
        for term in terms:
            weight = weight * square + term
        for _ in terms:
            weight *= weight
        second = weight * square
        s0, s1, s2, s3, s4 = s0 + weight, s1 + weight * z, s2 + second, s3 + second * z, s4 + second * square
    return s0, s1, s2, s3, s4


@vector_kernel
def _step(
    s0: np.ndarray,
    s1: np.ndarray,
    s2: np.ndarray,
    s3: np.ndarray,
    s4: np.ndarray,
    centre: np.ndarray,
    sd: np.ndarray,
    least: np.ndarray,
    scale: np.ndarray,
) -> None:
    """Move each fit's `centre`, `sd` and its inverse `scale` toward the fixed point, the variance above `least`.

    Leaves the class's own variance in `s2`, the step's relative size in `s1`, and in `s0` whether it was a
    Newton step. Those need a quarter as many rounds, and are taken only where the iteration contracts well.
    """
    for i in range(len(s0)):
        share, before = 1 / s0[i], sd[i] * sd[i]
        m1, m2, m3, m4 = s1[i] * share, s2[i] * share, s3[i] * share, s4[i] * share
        c2 = m2 - m1 * m1
        c3 = m3 - m1 * (3 * m2 - 2 * m1 * m1)
        c4 = m4 - m1 * (4 * m3 - m1 * (6 * m2 - 3 * m1 * m1))
        own, lowest = (1 + BETA) * c2, least[i] * scale[i] * scale[i]
        growth = max(own, lowest) - 1
        mean_by_mean, mean_by_scale = BETA * c2, BETA / 2 * (c3 + 2 * m1 * c2)
        own_by_mean = (1 + BETA) * BETA * c3
        own_by_scale = (1 + BETA) * BETA / 2 * (c4 - c2 * c2 + 2 * m1 * c3)
        free = 1.0 if own > lowest else 0.0
        determinant = (1 - mean_by_mean) * (1 - free * own_by_scale) - mean_by_scale * free * own_by_mean
        inverse = 1 / max(determinant, 0.25)
        move = (m1 * (1 - free * own_by_scale) + mean_by_scale * growth) * inverse
        grow = (growth * (1 - mean_by_mean) + free * own_by_mean * m1) * inverse
        newton_own = own + own_by_mean * move + own_by_scale * grow
        newton = (determinant > 0.25) & (mean_by_mean < 1) & (max(abs(move), abs(grow)) < 0.5)
        newton &= ((newton_own > lowest) == (own > lowest)) & (newton_own > 0)
        move, grow = move if newton else m1, grow if newton else growth
        s0[i], s1[i], s2[i] = newton, max(abs(move), abs(grow)), (newton_own if newton else own) * before
        centre[i] += move * sd[i]
        sd[i] *= np.sqrt(1 + grow)
        scale[i] = 1 / sd[i]


@lean_kernel
def _fit(
    runs: Runs,
    median: np.ndarray,
    mad: np.ndarray,
    floor: np.ndarray,
    exact: bool,
    lists: np.ndarray,
    goes_on: np.ndarray,
    state: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    distance: np.ndarray,
) -> None:
    """Fill in the estimates and the distance at which outliers begin, which is infinite where there are none."""
    # All runs take each step together, since one alone would leave the processor waiting on its own results.
    active, survivors = lists[0], lists[1]
    s0, s1, s2, s3, s4 = state[0], state[1], state[2], state[3], state[4]
    centre, sd, least, scale, lowest, highest = state[5], state[6], state[7], state[8], state[9], state[10]
    n_active = len(runs.start)
    for i in range(n_active):
        # One side after the other: loops over runs of one length are better predicted.
        active[i] = run = unsigned(2 * i if 2 * i < n_active else 2 * i - n_active + 1)
        centre[i], least[i], distance[i], sd[i] = median[run], floor[run >> 1], np.inf, MAD_TO_SD * mad[run]
        lowest[i], highest[i] = (
            runs.values[unsigned(runs.start[run])],
            runs.values[unsigned(runs.start[run] + max(runs.length[run] - 1, 0))],
        )
    for i in range(n_active):
        # The fitted scale is hardly ever below the unscaled MAD and never below the floor, so values within
        # this distance of the median, which allows for the centre to move, cannot become outliers.
        safe = CUTOFF * max(sd[i] / MAD_TO_SD, 0.88 * np.sqrt(least[i]))
        goes_on[i] = (sd[i] ** 2 > 0) & (max(centre[i] - lowest[i], highest[i] - centre[i]) > safe)
        sd[i] = max(sd[i], np.sqrt(least[i]))
        scale[i] = 1 / sd[i]
    tolerance, precise = 1e-10 if exact else 1.0, False
    for _ in range(_MOST_ROUNDS):
        n_before, n_active = n_active, 0
        for i in range(n_before):
            survivors[unsigned(n_active)] = i
            n_active += goes_on[i]
        if n_active == 0:
            break
        for i in range(n_active):
            old = survivors[i]
            active[i], centre[i], sd[i], least[i] = active[old], centre[old], sd[old], least[old]
            scale[i], lowest[i], highest[i] = scale[old], lowest[old], highest[old]
            own = window(runs.values, runs.start[active[i]], runs.length[active[i]])
            if precise:
                sums = _weighted_powers(own, centre[i], scale[i], _EXACT_BOUND, _EXACT_TERMS)
            else:
                sums = _weighted_powers(own, centre[i], scale[i], _ROUGH_BOUND, _ROUGH_TERMS)
            s0[i], s1[i], s2[i], s3[i], s4[i] = sums
        _step(s0[:n_active], s1, s2, s3, s4, centre, sd, least, scale)
        for i in range(n_active):
            run, newton, step = active[i], s0[i] > 0, s1[i]
            limit, reach = CUTOFF * sd[i], max(centre[i] - lowest[i], highest[i] - centre[i])
            plainly_clean = newton & (reach * (1.001 + step) < limit)
            settled = (step * choose(newton, step, 1.0) * runs.length[run] <= tolerance) & (precise == exact)
            goes_on[i] = not (plainly_clean | settled | (limit < 1e-150))
            mean[run], variance[run], distance[run] = centre[i], s2[i], choose(reach > limit, limit, np.inf)
        precise = exact


@lean_kernel
def _enter(runs: Runs, marked: np.ndarray, estimates: np.ndarray, fit: BetaFit) -> None:
    for i in range(len(marked)):
        run = unsigned(marked[i])
        fit.mean[run], fit.variance[run], limit = estimates[0, run], estimates[1, run], estimates[2, run]
        fit.low[run], fit.high[run] = fit.mean[run] - limit, fit.mean[run] + limit
        below, above = count_outside(
            window(runs.values, runs.start[run], runs.length[run]), fit.low[run], fit.high[run]
        )
        fit.kept[run] -= below + above


def trimmed_moments(runs: Runs, fit: BetaFit) -> tuple[np.ndarray, np.ndarray]:
    """Return each run's classical mean and variance without its outliers."""
    mean, variance = fit.mean.copy(), fit.variance.copy()
    _trim(runs, fit.low, fit.high, mean, variance)
    return mean, variance


@lean_kernel
def _trim(runs: Runs, low: np.ndarray, high: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> None:
    for index in range(len(runs.start)):
        if high[index] < np.inf:
            run = window(runs.values, runs.start[index], runs.length[index])
            below, above = count_outside(run, low[index], high[index])
            mean[index], variance[index] = moments(window(run, below, len(run) - below - above))
