"""The scale of the values, and fold changes on it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._blocks import GeneSource, evenly_spaced
from .._results.recorded_scale import read_recorded_scale
from .survey import Survey
from .undoing import UNLOGGED, find_base

_LOG_BASES = {"log2": 2.0, "ln": math.e, "log10": 10.0}
SCALES = ("auto", *_LOG_BASES, "log1p", "linear")
LARGEST_LOG = 50
_MOST_SKEW_OF_LOGS = 0.5
_PROBED_GENES = 32
_GIVEN = "given"
_ASK = "state the scale with scale='log2', 'ln', 'log10', 'log1p' or 'linear'"


@dataclass(frozen=True)
class ValueScale:
    """A scale, or `None` where no ratio can be taken, with the reason for the choice."""

    name: str | None
    reason: str
    log_base: float = math.nan
    """The base of every logarithmic scale, and NaN for the others."""

    @property
    def is_given(self) -> bool:
        """Whether the user stated the scale."""
        return self.reason == _GIVEN


def resolve_scale(
    scale: str, notes: Mapping[str, Any], source: GeneSource, survey: Survey, *, can_use_raw: bool
) -> ValueScale:
    """Take the scale given, or work it out. `notes` is `uns` for `X`, and empty for any other matrix."""
    noted_base = float((notes.get("log1p") or {}).get("base") or math.e)
    if scale not in ("auto", "log1p"):
        return ValueScale(scale, _GIVEN, _LOG_BASES.get(scale, math.nan))
    if scale == "auto" and survey.whole_numbers and survey.minimum >= 0:
        return ValueScale("linear", "the values are counts")
    base = find_base(survey.samples)
    if scale == "log1p":
        return ValueScale(scale, _GIVEN, noted_base if base in (None, UNLOGGED) else base)
    if base == UNLOGGED:
        return ValueScale("linear", "the values are multiples of one count")
    if base is not None:
        plus_one = survey.minimum == 0 or (survey.minimum > 0 and "log1p" in notes)
        name = "log1p" if plus_one else next(name for name, own in _LOG_BASES.items() if own == base)
        return ValueScale(name, "undoing this logarithm gives equal totals, or multiples of one count", base)

    unscaled = "pass use_raw=True to read adata.raw" if can_use_raw else "rank a layer that is not scaled"
    if _is_scaled(replace(source, rows=None)):
        return ValueScale(None, f"the genes are centred or scaled, so no ratio exists; {unscaled}")
    if recorded := _recorded(notes, survey):
        bases = {**_LOG_BASES, "log1p": noted_base}
        return ValueScale(recorded, "recorded by the loader", bases.get(recorded, math.nan))
    if survey.maximum > LARGEST_LOG and not _bulk_fits_logs(survey.non_zero):
        return ValueScale("linear", "the values are too large to be logarithms")
    if "log1p" in notes:
        if survey.minimum < 0:
            return ValueScale(None, f"the values are negative although uns['log1p'] is set, as if scaled; {unscaled}")
        if (read_recorded_scale(notes) or {}).get("scale") == "log1p":
            return ValueScale(None, f"the values have changed since they were normalised; {_ASK}")
        return ValueScale("log1p", "uns['log1p'] is set", noted_base)
    if _has_range_of_log2(survey):
        return ValueScale("log2", "the values have the range of log2 intensities", 2.0)
    if survey.minimum < 0 and can_use_raw:
        return ValueScale(None, f"the values may be scaled; {unscaled}, or {_ASK}")
    return ValueScale(None, f"the values may be linear or logarithms to any base; {_ASK}")


def _recorded(uns: Mapping[str, Any], survey: Survey) -> str | None:
    """Return what a loader recorded, unless the values have plainly been transformed since."""
    record = read_recorded_scale(uns)
    if record is None:
        return None
    slack = 1e-6 * max(abs(record["minimum"]), abs(record["maximum"]))
    within = record["minimum"] - slack <= survey.minimum and survey.maximum <= record["maximum"] + slack
    logged_since = record["scale"] != "log1p" and "log1p" in uns
    # What a logarithm, or a second one, would leave at most.
    logged_top = math.log1p(record["maximum"]) + slack if record["scale"] == "log1p" else LARGEST_LOG
    shrunk = record["maximum"] > logged_top >= survey.maximum
    return str(record["scale"]) if within and not logged_since and not shrunk else None


def _is_scaled(source: GeneSource) -> bool:
    """Notice genes that were given a mean of 0 or a standard deviation of 1."""
    values = np.ma.masked_invalid(source.columns(evenly_spaced(source.shape[1], _PROBED_GENES)))
    if len(values) < 2:
        return False
    spread = np.ma.masked_equal(values.std(axis=0, ddof=1), 0)
    # Noise around zero, or log ratios, would be off by about 1 / √n.
    return any(
        len(offsets) and np.median(offsets) < 0.05 / np.sqrt(len(values))
        for offsets in map(np.ma.compressed, (abs(values.mean(axis=0)) / spread, abs(spread - 1)))
    )


def _bulk_fits_logs(values: np.ndarray) -> bool:
    """Tell logarithms, even with a few wild values, from linear values, which are larger or skewed."""
    if not len(values):
        return False
    low, middle, high = np.quantile(values, [0.1, 0.5, 0.9])
    return bool(high < LARGEST_LOG and high + low - 2 * middle <= _MOST_SKEW_OF_LOGS * (high - low))


def _has_range_of_log2(survey: Survey) -> bool:
    """Recognise log2 intensities, of arrays or of mass spectrometry, by a range that no other base gives."""
    values = survey.non_zero
    # Many zeros mean counts, whose range says nothing of the base.
    if np.mean(survey.samples == 0) > 0.01 or not _bulk_fits_logs(values):
        return False
    middle, top = np.quantile(values, [0.5, 0.999])
    # A scanner's brightest spot, 2¹⁶, is 11.1 in natural logs. Those of mass spectrometry centre on 13 to 22.
    if middle > 13 or top >= 12:
        return bool(3 <= middle <= 13 or middle >= 22)
    # Without bright spots, only log10 of mass spectrometry lies as high, and it varies less within and between genes.
    spread = np.ma.median(np.ma.masked_invalid(survey.samples).std(axis=0))
    return bool(middle >= 7.5 and (spread >= 0.5 or values.std() >= 1.2))
