"""Put each sample on the training data's scale, by where its values stand among its own reference genes.

A value's place runs from 0 to 1, and no rising transformation of the sample changes it. The aligned value is what
the training data have at that place. No label is used.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from .._blocks import GeneSource, evenly_spaced
from .._blocks.storage import as_block
from .._jit import lean_kernel
from .reading import some_samples

Result = TypeVar("Result")

# Among fewer genes, those that differ between the classes would move the places of all others.
LEAST_REFERENCE = 200
_MOST_REFERENCE = 5000
_REFERENCE_VALUES = 1 << 25
_MOST_SAMPLES = 500


class Reference(NamedTuple):
    """Gene positions by rising level, and the training data's values at evenly spaced places."""

    genes: np.ndarray
    quantiles: np.ndarray


class Ladders(NamedTuple):
    """Each sample's reference values: the non-zero ones sorted and end to end, and the number of zeros."""

    values: np.ndarray
    starts: np.ndarray
    n_zeros: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        """The number of values of each sample."""
        return np.diff(self.starts) + self.n_zeros


def _choose_reference(source: GeneSource, n_jobs: int | None) -> np.ndarray:
    """Give the positions of the genes that are most often detected; among equals, evenly spread ones."""
    n_samples, n_genes = source.shape
    detected = np.concatenate(list(source.map_blocks(_count_detected, n_jobs=n_jobs)))
    spread_out = np.arange(n_genes) * (np.sqrt(5) - 1) / 2 % 1
    most = np.clip(_REFERENCE_VALUES // n_samples, 1000, _MOST_REFERENCE)
    return np.sort(np.lexsort([spread_out, -detected])[: min(most, np.count_nonzero(detected))])


def _count_detected(block: sparse.csc_array, first: int) -> np.ndarray:
    return np.diff(np.concatenate([[0], np.cumsum(np.isfinite(block.data))])[block.indptr])


def fit_reference(source: GeneSource, n_jobs: int | None) -> Reference | None:
    """Choose reference genes and learn the typical sample's distribution over them, unless they are too few."""
    genes = _choose_reference(source, n_jobs)
    if len(genes) < LEAST_REFERENCE:
        return None
    values = some_samples(source, genes, evenly_spaced(source.shape[0], _MOST_SAMPLES))
    finite = np.isfinite(values)
    enough = finite.sum(axis=1) >= LEAST_REFERENCE
    if enough.mean() < 0.5:
        return None
    grid = np.linspace(0, 1, len(genes))
    by_sample = [np.sort(row[kept]) for row, kept in zip(values[enough], finite[enough], strict=True)]
    quantiles = np.median([np.interp(grid, np.linspace(0, 1, len(row)), row) for row in by_sample], axis=0)
    places = np.full(values.shape, np.nan)
    places[enough] = [places_among(ladder, row) for ladder, row in zip(by_sample, values[enough], strict=True)]
    levels = np.nansum(places, axis=0) / np.maximum(finite[enough].sum(axis=0), 1)
    return Reference(genes[np.argsort(levels, kind="stable")], quantiles)


def places_among(ladder: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Give the places of values among sorted ones."""
    flat = np.ascontiguousarray(values, np.float64).ravel()
    one = Ladders(ladder, np.array([0, len(ladder)]), np.zeros(1, np.int64))
    return _places(one, np.zeros(len(flat), np.int32), flat).reshape(values.shape)


def align_samples(source: GeneSource, reference: Reference, n_jobs: int | None) -> "Aligned":
    """Align a source of all genes. The reference genes are positions in it, or -1 where it lacks them."""
    shared = np.flatnonzero(reference.genes >= 0)
    only_shared = replace(source, genes=np.sort(reference.genes[shared]))
    rows = sparse.hstack(list(only_shared.map_blocks(lambda block, _: block.tocsr(), n_jobs=n_jobs)), format="csr")
    n_zeros = len(shared) - np.diff(rows.indptr).astype(np.int64)
    rows.data[np.isnan(rows.data)] = 0
    rows.eliminate_zeros()
    for start, stop in zip(rows.indptr[:-1], rows.indptr[1:], strict=True):
        rows.data[start:stop].sort()
    ladders = Ladders(rows.data, rows.indptr.astype(np.int64), n_zeros)
    # The shared genes may be mostly high or low ones, so a place among them becomes one among all.
    grid = np.linspace(0, 1, len(reference.genes))
    among_all = np.interp(grid, np.linspace(0, 1, len(shared)), grid[shared])
    quantiles = np.interp(among_all, grid, reference.quantiles)
    quantiles[0] = reference.quantiles[0]
    return Aligned(source.storage, source.rows, ladders=ladders, quantiles=quantiles, all_rows=source.rows)


@dataclass(frozen=True)
class Aligned(GeneSource):
    """A source that aligns values as it hands them out. A sample with too few reference values keeps its own."""

    ladders: Ladders = field(kw_only=True)
    quantiles: np.ndarray = field(kw_only=True)
    all_rows: np.ndarray | None = field(kw_only=True)
    """The rows of the storage, in rising order, that the ladders belong to."""

    def map_blocks(self, function: Callable[[sparse.csc_array, int], Result], **options: Any) -> Iterator[Result]:
        """Yield `function(aligned block, first gene)` in gene order."""
        return self._plain().map_blocks(partial(_on_aligned, function, *self._recipe()), **options)

    def map_values(self, function: Callable[[np.ndarray], Result], n_jobs: int | None) -> Iterator[Result]:
        """Yield `function` of flat runs of the aligned values."""
        return self.map_blocks(lambda block, _: function(block.data), n_jobs=n_jobs)

    def columns(self, genes: np.ndarray) -> np.ndarray:
        """Return some aligned genes."""
        return _align_dense(*self._recipe(), self._plain().columns(genes))

    def _plain(self) -> GeneSource:
        return GeneSource(self.storage, self.rows, self.genes)

    def _recipe(self) -> tuple[Ladders, np.ndarray, np.ndarray]:
        rows = np.arange(self.shape[0]) if self.rows is None else self.rows
        owners = rows if self.all_rows is None else self.all_rows.searchsorted(rows)
        return self.ladders, self.quantiles, owners.astype(np.int32)


def _on_aligned(
    function: Callable[[sparse.csc_array, int], Result],
    ladders: Ladders,
    quantiles: np.ndarray,
    owners: np.ndarray,
    block: sparse.csc_array,
    first: int,
) -> Result:
    if _align(ladders, quantiles, owners, np.zeros(len(owners))).any():
        return function(as_block(_align_dense(ladders, quantiles, owners, block.toarray())), first)
    # Sample by sample, so that each one's reference values stay in the processor's cache.
    rows = block.tocsr()
    rows.data = _align(ladders, quantiles, np.repeat(owners, np.diff(rows.indptr)), rows.data)
    return function(as_block(rows.tocsc()), first)


def _align_dense(ladders: Ladders, quantiles: np.ndarray, owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    return _align(ladders, quantiles, np.repeat(owners, values.shape[1]), values.ravel()).reshape(values.shape)


def _align(ladders: Ladders, quantiles: np.ndarray, owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    places = _places(ladders, owners, values.astype(np.float64, copy=False))
    aligned = quantiles[np.rint(np.nan_to_num(places) * (len(quantiles) - 1)).astype(np.intp)]
    return np.where(np.isnan(places), values, aligned)


def _places(ladders: Ladders, owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    places = np.empty(len(values))
    _find_places(*ladders, owners, values, places)
    return places


@lean_kernel
def _find_places(
    ladders: np.ndarray,
    starts: np.ndarray,
    n_zeros: np.ndarray,
    owners: np.ndarray,
    values: np.ndarray,
    places: np.ndarray,
) -> None:
    for i in range(len(values)):
        value, owner = values[i], owners[i]
        ladder = ladders[starts[owner] : starts[owner + 1]]
        size = len(ladder) + n_zeros[owner]
        if value != value or size < LEAST_REFERENCE:
            places[i] = np.nan
            continue
        below = up_to = 0
        left = len(ladder)
        while left > 1:
            half = left >> 1
            below += half * (ladder[below + half - 1] < value)
            up_to += half * (ladder[up_to + half - 1] <= value)
            left -= half
        if left:
            below += ladder[below] < value
            up_to += ladder[up_to] <= value
        below += n_zeros[owner] * (value > 0)
        up_to += n_zeros[owner] * (value >= 0)
        # Ties share their middle place, but for the lowest: how many genes go undetected depends on the depth.
        places[i] = min((below + up_to - 1) / (2 * (size - 1)), 1.0) if below else 0.0
