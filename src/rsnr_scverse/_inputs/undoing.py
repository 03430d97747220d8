"""Find the logarithm that was taken, by undoing each in turn and seeing which gives counts back."""

import math

import numpy as np

UNLOGGED = 1.0
"""Stands for values that are no logarithms, among the bases."""

_BASES = (UNLOGGED, 2.0, math.e, 10.0)
_LEVELS, _FEWEST_LEVELS = 8, 4
_MOST_COUNTS_A_STEP = 1000
_STEP_TOLERANCE, _TOTAL_TOLERANCE = 0.05, 0.002
_MARGIN = 4


def find_base(samples: np.ndarray) -> float | None:
    """Return the base that gives multiples of one count or equal totals, if only one does. Rows hold all genes."""
    lowest = [np.unique(row[np.isfinite(row) & (row != 0)])[:_LEVELS] for row in samples]
    lowest = [levels for levels in lowest if len(levels) >= _FEWEST_LEVELS]
    with np.errstate(all="ignore"):
        if 2 * len(lowest) > len(samples):
            steps = [[np.diff(_undo(levels, base)) for levels in lowest] for base in _BASES]
            base = _clear_best([np.median([_unevenness(each) for each in own]) for own in steps], _STEP_TOLERANCE)
            # Rounded numbers have even steps too, but the same ones in every sample.
            if base is not None and (base != UNLOGGED or _mostly_distinct([each.min() for each in steps[0]])):
                return base
        if len(samples) < 3:
            return None
        totals = [np.nansum(_undo(samples, base), axis=1) for base in _BASES]
        base = _clear_best([each.std() / abs(each.mean()) for each in totals], _TOTAL_TOLERANCE)
    # Logarithms that were levelled between samples have equal sums as they are.
    return None if base == UNLOGGED else base


def _undo(values: np.ndarray, base: float) -> np.ndarray:
    return values if base == UNLOGGED else np.expm1(values * math.log(base))


def _unevenness(steps: np.ndarray) -> float:
    """Say how far the steps are from whole multiples of the least. A pseudocount or size factor does not matter."""
    multiples = steps / steps.min()
    return float(np.abs(multiples - np.rint(multiples)).max()) if multiples.max() < _MOST_COUNTS_A_STEP else 0.5


def _mostly_distinct(steps: list[float]) -> bool:
    return len(np.unique(np.round(np.log(steps), 3))) > max(2, len(steps) / 2)


def _clear_best(errors: list[float], tolerance: float) -> float | None:
    # The floor keeps rounding in the last digits from choosing among bases that all fit.
    misfits = np.nan_to_num(errors, nan=np.inf, posinf=np.inf).clip(1e-5)
    best, second = np.argsort(misfits)[:2]
    return _BASES[best] if misfits[best] < tolerance and misfits[second] > _MARGIN * misfits[best] else None
