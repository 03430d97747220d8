"""The scale of the values, and fold changes on it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._blocks import GeneSource
from . import recorded_scale
from .survey import Survey

SCALES = ("auto", "log2", "log1p", "linear")
LARGEST_LOG = 50
_PROBED_GENES = 64


@dataclass(frozen=True)
class ValueScale:
    """A scale, or `None` where no ratio can be taken, with the reason for the choice."""

    name: str | None
    reason: str
    log_base: float = np.e

    def log_fold_change(self, means: np.ndarray) -> np.ndarray:
        """Return the log2 ratio of means given as (rest, target), or NaN where there is none."""
        if self.name == "log2":
            return means[..., 1] - means[..., 0]
        with np.errstate(all="ignore"):
            if self.name == "log1p":
                means = np.expm1(means * np.log(self.log_base)) + 1e-9  # As in scanpy.
            logs = np.log2(np.where((means > 0) & (self.name is not None), means, np.nan))
            return logs[..., 1] - logs[..., 0]


def resolve_scale(
    scale: str, uns: Mapping[str, Any], source: GeneSource, survey: Survey, *, is_x: bool
) -> ValueScale:
    """Take the scale given, or work it out."""
    logged = uns.get("log1p")
    base = float((logged or {}).get("base") or np.e)
    if scale != "auto":
        return ValueScale(scale, "given", base)
    if survey.minimum < 0 and _is_centred(source):
        return ValueScale(None, "the genes are centred, so no ratio exists; rank a layer that is not scaled")
    if is_x and (recorded := _recorded(uns, survey)):
        return ValueScale(recorded, "recorded by the loader", base)
    if survey.whole_numbers and survey.minimum >= 0:
        return ValueScale("linear", "the values are counts")
    if survey.maximum > LARGEST_LOG and _bulk_exceeds_logs(source, survey):
        return ValueScale("linear", "the values are too large to be logarithms")
    if logged is not None:
        if survey.minimum < 0:
            return ValueScale(
                None, "the values are negative although uns['log1p'] is set; rank a layer that is not scaled"
            )
        return ValueScale("log1p", "uns['log1p'] is set", base)
    # Logarithms are not this skewed, unless it is through zeros.
    skewed = survey.minimum > 0 and survey.maximum > 8 * survey.mean and _typical_skew(source) > 0.15
    if survey.maximum > LARGEST_LOG or skewed:
        return ValueScale(None, "the values may be linear or logarithms; state which with scale=")
    return ValueScale("log2", "the values look like logarithms")


def _recorded(uns: Mapping[str, Any], survey: Survey) -> str | None:
    """Return what a loader recorded, unless the values have plainly been transformed since."""
    record = uns.get(recorded_scale.KEY)
    if record is None:
        return None
    slack = 1e-6 * max(abs(record["minimum"]), abs(record["maximum"]))
    within = record["minimum"] - slack <= survey.minimum and survey.maximum <= record["maximum"] + slack
    logged_since = record["scale"] != "log1p" and "log1p" in uns
    shrunk = record["maximum"] > LARGEST_LOG >= survey.maximum
    return str(record["scale"]) if within and not logged_since and not shrunk else None


def _probe(source: GeneSource) -> np.ndarray:
    """Return evenly spaced genes, with missing values masked."""
    n_genes = int(np.clip((1 << 22) // source.shape[0], 8, _PROBED_GENES))
    return np.ma.masked_invalid(
        source.columns(np.unique(np.linspace(0, source.shape[1] - 1, n_genes).astype(int)))
    )


def _is_centred(source: GeneSource) -> bool:
    values = _probe(source)
    offsets = np.ma.compressed(abs(values.mean(axis=0)) / values.std(axis=0))
    # Noise around zero, or log ratios, would be off by about 1 / √n.
    return bool(len(offsets) and np.median(offsets) < 0.05 / np.sqrt(len(values)))


def _bulk_exceeds_logs(source: GeneSource, survey: Survey) -> bool:
    """Tell linear values from logarithms with a few wild ones."""
    values = np.ma.compressed(_probe(source))
    values = values[values != 0]
    return bool(not len(values) or np.mean(values > LARGEST_LOG) > 0.1 or _typical_skew(source) > 0.15)


def _typical_skew(source: GeneSource) -> float:
    """Return the skew of the non-zero values' deciles, from −1 to 1."""
    values = np.ma.compressed(_probe(source))
    low, middle, high = np.quantile(np.append(values[values != 0], 0), [0.1, 0.5, 0.9])
    return float((high + low - 2 * middle) / (high - low)) if high > low else 0.0
