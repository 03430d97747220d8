"""What kind of values a matrix holds."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._blocks import GeneSource


@dataclass(frozen=True)
class Survey:
    """The values other than missing ones. Zeros count, whether stored or not."""

    minimum: float
    maximum: float
    mean: float
    whole_numbers: bool
    has_zeros: bool


def survey_values(source: GeneSource, n_jobs: int | None) -> Survey:
    """Go once over the values."""
    parts = np.array([_survey(np.empty(0)), *source.map_values(_survey, n_jobs)])
    lowest, highest, total, non_zero, missing, fractions = parts.T
    present = source.shape[0] * source.shape[1] - missing.sum()
    has_zeros = bool(non_zero.sum() - missing.sum() < present)
    return Survey(
        min(lowest.min(), 0 if has_zeros else np.inf),
        max(highest.max(), 0 if has_zeros else -np.inf),
        sum(total.tolist()) / max(present, 1),
        not fractions.any(),
        has_zeros,
    )


def _survey(values: np.ndarray) -> tuple[float, ...]:
    non_zero, missing = int(np.count_nonzero(values != 0)), 0
    if len(values) and np.isnan(values.max()):
        missing, values = int(np.count_nonzero(values != values)), values[values == values]
    if not len(values):
        return np.inf, -np.inf, 0, non_zero, missing, False
    fractions = values.dtype.kind == "f" and any(
        (part != np.rint(part)).any() for part in (values[:100], values)
    )
    with np.errstate(invalid="ignore", over="ignore"):
        total = values.sum(dtype=np.result_type(values, np.float32))
    return float(values.min()), float(values.max()), float(total), non_zero, missing, fractions


def find_unequal_depths(source: GeneSource, n_jobs: int | None) -> tuple[float, float] | None:
    """Return the least and greatest library size, if they differ by over 10% and by more than the genes' noise."""
    sizes, noise = np.zeros(source.shape[0]), 0.0
    for block_sizes, block_noise in source.map_blocks(_library_sizes, n_jobs=n_jobs, description="Checking"):
        sizes, noise = sizes + block_sizes, noise + block_noise
    return (sizes.min(), sizes.max()) if sizes.max() > 1.1 * sizes.min() and sizes.var() > 4 * noise else None


def _library_sizes(block: sparse.csc_array, first: int) -> tuple[np.ndarray, float]:
    counts = sparse.csc_array(
        (np.nan_to_num(block.data).astype(float), block.indices, block.indptr), block.shape
    )
    variances = counts.power(2).mean(axis=0) - counts.mean(axis=0) ** 2
    return counts.sum(axis=1), variances.sum()


def find_beyond(source: GeneSource, limit: float, n_jobs: int | None) -> np.ndarray:
    """Return the genes that hold a value beyond ± the limit."""
    return np.concatenate(list(source.map_blocks(_largest_magnitudes, n_jobs=n_jobs))) > limit


def _largest_magnitudes(block: sparse.csc_array, first: int) -> np.ndarray:
    magnitudes = np.where(np.isnan(block.data), 0, np.abs(block.data)).astype(float)
    return (
        sparse.csc_array((magnitudes, block.indices, block.indptr), block.shape).max(axis=0).toarray().ravel()
    )
