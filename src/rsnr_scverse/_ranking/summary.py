"""The per-gene part of every method: what is measured on a block, under any number of labellings."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from .._blocks import GeneSource
from .._stats import beta, pairwise_scales
from .._stats.difference import Difference
from .._stats.lazy import lazy
from .._stats.order import locate
from .._stats.overlap import Masks, find_masks, overlap_scores
from .._stats.rank_sum import rank_sums
from .._stats.runs import Runs, deal
from .._stats.signal_to_noise import signal_to_noise
from .._stats.sorting import SortedGenes, sort_genes
from .design import Design

MOST_SAMPLES_TO_MODERATE = 200
"""With more, the typical gene would weigh under 2% in a variance, and is not worth a pass over the data."""

Fields = dict[str, np.ndarray]

_MADE_OF = {
    "rank_sum": ["moments", "median_difference"],
    "tie_break": ["moments", "median_difference"],  # The rank sum, only where the medians are equal.
    "masks": ["pos", "cores"],
}


@dataclass(frozen=True)
class Summary:
    """Measurements of genes. A last axis of two is (rest, target)."""

    fields: Fields
    paired: bool

    def __getitem__(self, name: str) -> np.ndarray:
        return self.fields[name]

    def of_contrast(self, index: int) -> "Summary":
        """Take one contrast of a summary whose first axis is the contrasts."""
        return replace(
            self,
            fields={name: field if name == "words" else field[index] for name, field in self.fields.items()},
        )

    @lazy
    def classical(self) -> Difference:
        """The difference of the means."""
        return Difference(self["count"], self["mean"], self["variance"], self.paired)

    @lazy
    def robust(self) -> Difference:
        """The difference of the β-estimates."""
        return Difference(self["kept"], self["beta_mean"], self["beta_variance"], self.paired)

    @lazy
    def trimmed(self) -> Difference:
        """The difference of the means without outliers."""
        return Difference(self["kept"], self["kept_mean"], self["kept_variance"], self.paired)

    @property
    def masks(self) -> Masks:
        """The samples that each gene covers."""
        return Masks(*(self[name] for name in Masks._fields))


@dataclass(frozen=True)
class _Batch:
    """The measures of a batch of runs, each a method that gives fields. They share what they can."""

    runs: Runs
    typical_variance: np.ndarray | None
    exact: bool

    @lazy
    def _location(self) -> np.ndarray:
        median_mad_iqr = np.empty((3, len(self.runs.start)))
        locate(*self.runs[:3], *median_mad_iqr)
        return median_mad_iqr

    @lazy
    def _beta(self) -> beta.BetaFit:
        median, mad, _ = self._location
        return beta.fit_beta(self.runs, median, mad, self.mad_variance()["mad_variance"], exact=self.exact)

    @lazy
    def _overlap(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        (low, high), pos = np.empty((2, len(self.runs.start))), np.empty(len(self.runs.start) // 2)
        overlap_scores(*self.runs[:3], low, high, pos)
        return low, high, pos

    def _ratio(self, centre: np.ndarray, spread: np.ndarray, fallback_factor: float = 1.0) -> np.ndarray:
        ratio = np.empty(len(centre) // 2)
        signal_to_noise(*self.runs[:4], centre, spread, fallback_factor, ratio)
        return ratio

    def moments(self) -> Fields:
        mean, variance = self.runs.moments()
        return {"count": self.runs.count, "mean": mean, "variance": variance}

    def mad_variance(self) -> Fields:
        variance = np.empty(len(self.runs.start) // 2)
        typical = np.empty(0) if self.typical_variance is None else self.typical_variance
        beta.moderate(self.runs.count, self._location[1], typical, self.runs.first_pair, variance)
        return {"mad_variance": variance}

    def median_difference(self) -> Fields:
        return {"median_difference": self._location[0, 1::2] - self._location[0, ::2]}

    def rsnr_mad(self) -> Fields:
        return {"rsnr_mad": self._ratio(*self._location[:2])}

    def rsnr_iqr(self) -> Fields:
        return {"rsnr_iqr": self._ratio(self._location[0], self._location[2], 2.0)}

    def rsnr_qn(self) -> Fields:
        return {"rsnr_qn": self._ratio(self._location[0], pairwise_scales.qn(self.runs), 1.25)}

    def rsnr_sn(self) -> Fields:
        return {"rsnr_sn": self._ratio(self._location[0], pairwise_scales.sn(self.runs), 1.25)}

    def snr(self) -> Fields:
        mean, variance = self.runs.moments()
        return {"snr": self._ratio(mean, np.sqrt(variance))}

    def pos(self) -> Fields:
        return {"pos": self._overlap[2]}

    def cores(self) -> Fields:
        return {"core_low": self._overlap[0], "core_high": self._overlap[1]}

    def robust(self) -> Fields:
        return {"kept": self._beta.kept, "beta_mean": self._beta.mean, "beta_variance": self._beta.variance}

    def trimmed(self) -> Fields:
        mean, variance = beta.trimmed_moments(self.runs, self._beta)
        return {"kept": self._beta.kept, "kept_mean": mean, "kept_variance": variance}

    def limits(self) -> Fields:
        return {"low_limit": self._beta.low, "high_limit": self._beta.high}


def measure(
    genes: SortedGenes,
    design: Design,
    needs: Collection[str],
    typical_variance: np.ndarray | None,
    *,
    exact: bool = True,
) -> Fields:
    """Measure a block as genes × contrasts. `needs` names measures of `_Batch`, or those made of them."""
    of_batches = {part for need in needs for part in _MADE_OF.get(need, [need])}
    shape = (genes.n_genes, design.labellings.n_contrasts)
    fields: Fields = {}
    for runs in deal(genes, design.labellings):
        batch, n_pairs = _Batch(runs, typical_variance, exact), len(runs.start) // 2
        for need in of_batches:
            for name, values in getattr(batch, need)().items():
                sides = len(values) // n_pairs
                if name not in fields:
                    fields[name] = np.empty(shape if sides == 1 else (*shape, 2))
                fields[name].ravel()[runs.first_pair * sides :][: len(values)] = values
    if "rank_sum" in needs or "tie_break" in needs:
        tied = fields["median_difference"] == 0
        wanted = tied | ("rank_sum" in needs)
        excess, sd = rank_sums(genes, design.labellings, fields["count"], wanted, paired=design.paired)
        fields |= {"rank_sum": excess, "rank_sum_sd": sd} if "rank_sum" in needs else {}
        fields |= {"tie_break": excess * tied} if "tie_break" in needs else {}
    if "masks" in needs:
        fields |= find_masks(genes, design.labellings, fields.pop("core_low"), fields.pop("core_high"))._asdict()
    return fields


def measure_block(
    design: Design,
    needs: Collection[str],
    typical_variance: np.ndarray | None,
    block: sparse.csc_array,
    first: int,
) -> Fields:
    """Adjust, sort and measure a block."""
    return measure(sort_genes(design.adjust(block)[0]), design, needs, typical_variance)


def join(blocks: Iterable[Fields], *, paired: bool) -> Summary:
    """Join blocks into one summary of contrasts × genes."""
    parts: dict[str, list[np.ndarray]] = {}
    n_words = 0
    for fields in blocks:
        if "words" in fields:
            fields["start"] = fields["start"] + n_words
            n_words += len(fields["words"])
        for name, field in fields.items():
            parts.setdefault(name, []).append(field if name == "words" else field.swapaxes(0, 1))
    return Summary({name: np.concatenate(parts.pop(name), axis=int(name != "words")) for name in list(parts)}, paired)


def find_typical_variance(
    source: GeneSource, design: Design, needs: Collection[str], n_jobs: int | None
) -> np.ndarray | None:
    """Return the median gene's robust variance in each contrast, where the outlier rule wants it."""
    if not {"robust", "trimmed", "limits"} & set(needs) or source.shape[0] > MOST_SAMPLES_TO_MODERATE:
        return None
    on_block = partial(measure_block, design, ["mad_variance"], None)
    blocks = source.map_blocks(on_block, repeats=design.labellings.n_contrasts, n_jobs=n_jobs)
    variances = join(blocks, paired=design.paired)["mad_variance"]
    return np.array([np.median(row[row > 0]) if row.any() else 0.0 for row in variances])
