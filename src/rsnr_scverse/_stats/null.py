"""P-values from permuted statistics, pooled over the genes of a stratum."""

import numpy as np

_TAIL_SIZE = 100
_STEPS = 500
_ROUNDING = 1e-6
"""Null values are `float32`, and one that equals the observed value must count as at least as extreme."""


class PooledNull:
    """Counts, for each gene of one contrast, the null values at least as extreme. It keeps none but the tail."""

    def __init__(self, observed: np.ndarray, strata: np.ndarray) -> None:
        self._order = np.argsort(observed)  # Sorted keys make searching several times faster.
        self._observed = (observed[self._order] * (1 - _ROUNDING)).astype(np.float32)
        self._strata = strata
        ranked_strata = strata[self._order]
        self._members = {stratum: np.flatnonzero(ranked_strata == stratum) for stratum in np.unique(strata)}
        self._size = dict.fromkeys(self._members, 0)
        self._largest = dict.fromkeys(self._members, -np.inf)
        self._exceeding = np.zeros(len(observed), np.int64)
        # The null of all strata is also counted between the observed values, which may lie far apart.
        positive = self._observed[self._observed > 0]
        between = (
            np.geomspace(positive[len(positive) // 2], positive[-1], _STEPS) if len(positive) else positive
        )
        self._steps = np.union1d(self._observed, between.astype(np.float32))
        self._exceeding_anywhere = np.zeros(len(self._steps), np.int64)
        self._tail = np.empty(0, np.float32)

    def add(self, first_gene: int, null: np.ndarray) -> None:
        """Count the values of consecutive genes × permutations. Negative ones are left out."""
        strata = self._strata[first_gene : first_gene + len(null)]
        present, sizes = np.unique(strata, return_counts=True)
        small = []
        for stratum, n_genes in zip(present, sizes, strict=True):
            values = _sorted_values(null[strata == stratum] if len(present) > 1 else null)
            members = self._members[stratum]
            self._exceeding[members] += len(values) - np.searchsorted(values, self._observed[members])
            self._size[stratum] += len(values)
            self._largest[stratum] = values[-1:].max(initial=self._largest[stratum])
            if 2 * n_genes > len(null):
                self._add_anywhere(values)
            else:
                small.append(values)
        if small:
            self._add_anywhere(np.sort(np.concatenate(small)))

    def _add_anywhere(self, values: np.ndarray) -> None:
        self._exceeding_anywhere += len(values) - np.searchsorted(values, self._steps)
        self._tail = np.sort(np.concatenate([self._tail, values[-_TAIL_SIZE:]]))[-_TAIL_SIZE:]

    def pvalues(self, *, fit_tail: bool) -> np.ndarray:
        """Return (1 + null values at least as extreme) / (1 + null values), within each stratum.

        A gene beyond its whole stratum's null goes on down as the null of all strata does from there, so
        that a gene with few like it can still be found. With `fit_tail` that null has an exponential tail.
        """
        floor = 1 / (1 + sum(self._size.values()))
        overall = (1 + self._exceeding_anywhere) * floor
        scale = float(np.mean(self._tail - self._tail[0], dtype=float)) if len(self._tail) else 0
        if fit_tail and scale > 0:
            overall *= np.exp(
                -np.minimum(np.maximum(self._steps - self._tail[-1], 0, dtype=float) / scale, 600)
            )
        pvals = np.empty(len(self._observed))
        for stratum, members in self._members.items():
            pvals[members] = (1 + self._exceeding[members]) / (1 + self._size[stratum])
            beyond = members[self._exceeding[members] == 0]
            if len(beyond):
                edge = max(overall[np.searchsorted(self._steps, self._largest[stratum], side="right")], floor)
                pvals[beyond] = (
                    np.maximum(pvals[beyond] / edge, 1)
                    * overall[np.searchsorted(self._steps, self._observed[beyond])]
                )
        unsorted = np.empty_like(pvals)
        unsorted[self._order] = pvals
        return unsorted


def _sorted_values(null: np.ndarray) -> np.ndarray:
    values = np.sort(null, axis=None)
    return values[np.searchsorted(values, np.float32(0)) :]
