"""The scale of the values, and fold changes on it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from .._blocks import GeneSource
from .._results.recorded_scale import read_recorded_scale
from .survey import Survey

SCALES = ("auto", "log2", "log1p", "linear")
LARGEST_LOG = 50
_USUAL_LARGEST_LOG = 20
_MOST_SKEW_OF_LOGS = 0.5
_PROBED_GENES = 256


@dataclass(frozen=True)
class ValueScale:
    """A scale, or `None` where no ratio can be taken, with the reason for the choice."""

    name: str | None
    reason: str
    log_base: float = math.e

    def log_fold_change(self, means: np.ndarray) -> np.ndarray:
        """Return the log2 ratio of means given as (rest, target), or NaN where there is none."""
        if self.name == "log2":
            return means[..., 1] - means[..., 0]
        with np.errstate(all="ignore"):
            if self.name == "log1p":
                means = np.expm1(means * np.log(self.log_base)) + 1e-9  # As in scanpy.
            logs = np.log2(np.where((means > 0) & (self.name is not None), means, np.nan))
            return logs[..., 1] - logs[..., 0]


def resolve_scale(scale: str, uns: Mapping[str, Any], source: GeneSource, survey: Survey, *, is_x: bool) -> ValueScale:
    """Take the scale given, or work it out."""
    logged = uns.get("log1p")
    base = float((logged or {}).get("base") or math.e)
    if scale != "auto":
        return ValueScale(scale, "given", base)
    probe = cache(lambda: _probe(source))
    if survey.minimum < 0 and _is_centred(probe()):
        return ValueScale(None, "the genes are centred, so no ratio exists; rank a layer that is not scaled")
    if is_x and (recorded := _recorded(uns, survey)):
        return ValueScale(recorded, "recorded by the loader", base)
    if survey.whole_numbers and survey.minimum >= 0:
        return ValueScale("linear", "the values are counts")
    if survey.maximum > LARGEST_LOG and not _bulk_fits_logs(probe()):
        return ValueScale("linear", "the values are too large to be logarithms")
    if logged is not None:
        if survey.minimum < 0:
            return ValueScale(
                None, "the values are negative although uns['log1p'] is set; rank a layer that is not scaled"
            )
        if is_x and (read_recorded_scale(uns) or {}).get("scale") == "log1p":
            return ValueScale(None, "the values have changed since they were normalised; state their scale with scale=")
        return ValueScale("log1p", "uns['log1p'] is set", base)
    if survey.minimum > 0 and _may_be_ratios(probe(), survey):
        return ValueScale(None, "the values may be linear or logarithms; state which with scale=")
    return ValueScale("log2", "the values look like logarithms")


def are_counts(source: GeneSource, survey: Survey) -> bool:
    """Recognise counts, also estimated ones as from Salmon, of which only some are whole numbers."""
    if survey.minimum < 0 or survey.whole_numbers:
        return survey.minimum >= 0
    if survey.maximum <= LARGEST_LOG or survey.minimum > 0:
        return False
    values = np.ma.compressed(_probe(source))
    return bool(values.any() and np.mean(values[values > 0] % 1 == 0) > 0.25)


def _recorded(uns: Mapping[str, Any], survey: Survey) -> str | None:
    """Return what a loader recorded, unless the values have plainly been transformed since."""
    record = read_recorded_scale(uns)
    if record is None:
        return None
    slack = 1e-6 * max(abs(record["minimum"]), abs(record["maximum"]))
    within = record["minimum"] - slack <= survey.minimum and survey.maximum <= record["maximum"] + slack
    logged_since = record["scale"] != "log1p" and "log1p" in uns
    shrunk = record["maximum"] > LARGEST_LOG >= survey.maximum
    return str(record["scale"]) if within and not logged_since and not shrunk else None


def _probe(source: GeneSource) -> np.ndarray:
    """Return evenly spaced genes, with missing values masked."""
    n_genes = int(np.clip((1 << 18) // source.shape[0], 32, _PROBED_GENES))
    return np.ma.masked_invalid(source.columns(np.unique(np.linspace(0, source.shape[1] - 1, n_genes).astype(int))))


def _is_centred(values: np.ndarray) -> bool:
    offsets = np.ma.compressed(abs(values.mean(axis=0)) / values.std(axis=0))
    # Noise around zero, or log ratios, would be off by about 1 / √n.
    return bool(len(offsets) and np.median(offsets) < 0.05 / np.sqrt(len(values)))


def _bulk_fits_logs(values: np.ndarray) -> bool:
    """Tell logarithms with a few wild values from linear ones."""
    non_zero = np.ma.compressed(values[values != 0])
    small = len(non_zero) > 0 and np.quantile(non_zero, 0.8) < _USUAL_LARGEST_LOG
    return bool(small and _skew(values) < _MOST_SKEW_OF_LOGS)


def _may_be_ratios(values: np.ndarray, survey: Survey) -> bool:
    """Notice positive values that are too skewed for logarithms, or lie around or under 1."""
    return survey.mean < 1.3 or (survey.maximum > 8 * survey.mean and _skew(values) > _MOST_SKEW_OF_LOGS)


def _skew(values: np.ndarray) -> float:
    """Return the skew of the non-zero values' first, fifth and ninth deciles, from −1 to 1."""
    low, middle, high = np.quantile(np.append(np.ma.compressed(values[values != 0]), 0), [0.1, 0.5, 0.9])
    return float((high + low - 2 * middle) / (high - low)) if high > low else 0.0
