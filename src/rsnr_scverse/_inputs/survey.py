"""What kind of values a matrix holds."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .._blocks import GeneSource, evenly_spaced

_PROBED_SAMPLES = 12


@dataclass(frozen=True)
class Survey:
    """The values other than missing ones. Zeros count, whether stored or not."""

    minimum: float
    maximum: float
    whole_numbers: bool
    samples: np.ndarray
    """A few evenly spaced samples with all their genes, masked or not."""

    @property
    def non_zero(self) -> np.ndarray:
        """The values of those samples, other than zeros and missing ones."""
        return self.samples[np.isfinite(self.samples) & (self.samples != 0)]

    @property
    def like_counts(self) -> bool:
        """Whether linear values are counts. Of estimated counts, as from Salmon, only some are whole numbers."""
        if self.minimum < 0 or self.whole_numbers:
            return self.minimum >= 0
        values = self.non_zero
        return bool(4 * np.count_nonzero(values == np.rint(values)) > len(values))


def survey_values(source: GeneSource, n_jobs: int | None) -> Survey:
    """Go once over the values."""
    parts = np.array([_survey(np.empty(0)), *source.map_values(_survey, n_jobs)])
    lowest, highest, non_zero, missing, fractions = parts.T
    present = source.shape[0] * source.shape[1] - missing.sum()
    has_zeros = bool(non_zero.sum() - missing.sum() < present)
    return Survey(
        min(lowest.min(), 0 if has_zeros else np.inf),
        max(highest.max(), 0 if has_zeros else -np.inf),
        not fractions.any(),
        replace(source, genes=None).samples(evenly_spaced(source.shape[0], _PROBED_SAMPLES)),
    )


def _survey(values: np.ndarray) -> tuple[float, ...]:
    non_zero, missing = int(np.count_nonzero(values != 0)), 0
    if len(values) and np.isnan(values.max()):
        missing, values = int(np.count_nonzero(values != values)), values[values == values]
    if not len(values):
        return np.inf, -np.inf, non_zero, missing, False
    fractions = values.dtype.kind == "f" and any((part != np.rint(part)).any() for part in (values[:100], values))
    return float(values.min()), float(values.max()), non_zero, missing, fractions


def find_unequal_depths(source: GeneSource, n_jobs: int | None) -> tuple[float, float] | None:
    """Return the least and greatest library size, if they differ by over 10% and by more than the genes' noise.

    The sums of logarithms are tried too, as a few dominant genes can make the plain sums noisy.
    """
    sums, noise = np.zeros((2, source.shape[0])), np.zeros(2)
    for block_sums, block_noise in source.map_blocks(_library_sizes, n_jobs=n_jobs, description="Checking"):
        sums, noise = sums + block_sums, noise + block_noise
    least, greatest = sums[0].min(), sums[0].max()
    return (least, greatest) if greatest > 1.1 * least and (sums.var(axis=1) > 4 * noise).any() else None


def _library_sizes(block: sparse.csc_array, first: int) -> tuple[list[np.ndarray], list[float]]:
    counts = np.nan_to_num(block.data.astype(float), posinf=0).clip(0)
    forms = [sparse.csc_array((data, block.indices, block.indptr), block.shape) for data in (counts, np.log1p(counts))]
    noise = [np.square(form.data).sum() / block.shape[0] - np.square(form.mean(axis=0)).sum() for form in forms]
    return [form.sum(axis=1) for form in forms], noise


def find_varying(source: GeneSource) -> np.ndarray:
    """Mark the genes that are neither constant nor all missing."""
    return np.concatenate(list(source.map_blocks(_vary, description="Checking")))


def _vary(block: sparse.csc_array, first: int) -> np.ndarray:
    n_stored = np.diff(block.indptr)
    filled, varies = n_stored > 0, np.zeros(block.shape[1], bool)
    lowest, highest = (extreme.reduceat(block.data, block.indptr[:-1][filled]) for extreme in (np.fmin, np.fmax))
    varies[filled] = (lowest < highest) | (~np.isnan(lowest) & (n_stored[filled] < block.shape[0]))
    return varies


def find_beyond(source: GeneSource, limit: float, n_jobs: int | None) -> np.ndarray:
    """Return the genes that hold a value beyond ± the limit."""
    return np.concatenate(list(source.map_blocks(_largest_magnitudes, n_jobs=n_jobs))) > limit


def _largest_magnitudes(block: sparse.csc_array, first: int) -> np.ndarray:
    magnitudes = np.where(np.isnan(block.data), 0, np.abs(block.data)).astype(float)
    return sparse.csc_array((magnitudes, block.indices, block.indptr), block.shape).max(axis=0).toarray().ravel()
