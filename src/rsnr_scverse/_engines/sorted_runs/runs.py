"""Deal sorted genes into sorted runs, two for each contrast: the rest, then the target class."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._jit import lean_kernel, unsigned, vector_kernel, window
from .labellings import Labellings
from .sorting import SortedGenes

_MOST_PAIRS = 1 << 14


class Runs(NamedTuple):
    """A batch of runs. Runs `2 * pair` and `2 * pair + 1` are the two sides of one gene and contrast.

    Where both sides have both quartiles at zero, as in most single-cell genes, each is stood for by a single
    zero, which has the same median, spreads and core interval. `count` and the moments are always the true ones.
    """

    values: np.ndarray
    start: np.ndarray
    length: np.ndarray
    count: np.ndarray  # type: ignore[assignment]
    known_mean: np.ndarray
    known_variance: np.ndarray
    """Negative until it is asked for."""
    first_pair: int
    """The position of this batch among all pairs, which go by gene, then labelling, then target."""

    def moments(self, wanted: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return the means and variances, worked out at least where they are `wanted`."""
        unknown = self.known_variance < 0
        _fill_moments(self, by_side(unknown if wanted is None else unknown & wanted))
        return self.known_mean, self.known_variance


def by_side(marked: np.ndarray) -> np.ndarray:
    """List marked runs, one side after the other: loops over runs of one length are better predicted."""
    return np.concatenate([2 * np.flatnonzero(marked[::2]), 2 * np.flatnonzero(marked[1::2]) + 1])


def deal(genes: SortedGenes, labellings: Labellings) -> Iterator[Runs]:
    """Yield batches of runs that fit the processor's cache. Each is overwritten by the next."""
    room = 2 * genes.n_samples + 2
    values = np.empty(max(1 << 19, min(16 * room, 1 << 21), room + 1))
    values[0] = 0
    tally = np.empty((4, labellings.n_classes + 1))
    classes = labellings.gene_codes, labellings.sizes, labellings.targets
    done, n_pairs = 0, genes.n_genes * labellings.n_contrasts
    while done < n_pairs:
        n_runs = 2 * min(n_pairs - done, _MOST_PAIRS)
        (start, length), (count, mean, variance) = np.empty((2, n_runs), np.int64), np.empty((3, n_runs))
        end = 2 * _deal(genes, *classes, tally, Runs(values, start, length, count, mean, variance, done))
        yield Runs(values, start[:end], length[:end], count[:end], mean[:end], variance[:end], done)
        done += end // 2


@lean_kernel
def _deal(
    genes: SortedGenes, codes: np.ndarray, sizes: np.ndarray, targets: np.ndarray, tally: np.ndarray, runs: Runs
) -> int:
    n_samples, left_out = codes.shape[2], sizes.shape[1] - 1
    gene, contrast = divmod(runs.first_pair, len(sizes) * len(targets))
    labelling, column = divmod(contrast, len(targets))
    free = 1
    for pair in range(len(runs.start) // 2):
        if free + 2 * n_samples + 2 > len(runs.values):
            return pair
        first, missing, stop = genes.start[gene], genes.first_missing[gene], genes.start[gene + 1]
        labels, target = codes[min(gene, len(codes) - 1), labelling], targets[column]
        n_target = sizes[labelling, target]
        n_rest = n_samples - sizes[labelling, left_out] - n_target
        rest, own = 2 * pair, 2 * pair + 1
        n_zeros = n_samples - (stop - first)
        all_zero = 3 * (missing - first) <= n_zeros
        if all_zero:
            if column == 0 or pair == 0:
                _tally_classes(labels, genes.samples[first:stop], genes.values[first:missing], tally)
            for run, size in ((rest, n_rest), (own, n_target)):
                all_zero &= _summarise(tally, target, run == rest, size, run, runs)
        if all_zero:
            runs.start[rest] = runs.start[own] = 0
            runs.length[rest] = runs.length[own] = 1
        else:
            for i in range(missing, stop):
                code = labels[genes.samples[i]]
                n_target -= code == target
                n_rest -= (code != target) & (code != left_out)
            # Each run has room in front, into which its negative values make way for its zeros.
            rest_first = free + min(n_zeros, n_rest)
            own_first = rest_first + n_rest + 1 + min(n_zeros, n_target)
            free = own_first + n_target + 1
            owners, present = (
                window(genes.samples, first, missing - first),
                window(genes.values, first, missing - first),
            )
            rest_end, own_end = _split(owners, present, labels, target, left_out, runs.values, rest_first, own_first)
            for run, begin, end, size in ((rest, rest_first, rest_end, n_rest), (own, own_first, own_end, n_target)):
                runs.start[run], runs.length[run], runs.count[run], runs.known_variance[run] = (
                    end - size,
                    size,
                    size,
                    -1,
                )
                if end - begin < size:
                    _insert_zeros(runs.values[end - size : end], size - (end - begin))
        column += 1
        if column == len(targets):
            column, labelling = 0, labelling + 1
            if labelling == len(sizes):
                labelling, gene = 0, gene + 1
    return len(runs.start) // 2


@lean_kernel
def _split(
    samples: np.ndarray,
    present: np.ndarray,
    labels: np.ndarray,
    target: int,
    left_out: int,
    values: np.ndarray,
    rest_end: int,
    own_end: int,
) -> tuple[int, int]:
    """Append each value to the run of its side, and return the runs' new ends."""
    for i in range(len(present)):
        # Written to both runs and kept in one, which spares a branch that cannot be predicted.
        code = labels[samples[i]]
        values[unsigned(own_end)] = values[unsigned(rest_end)] = present[i]
        own_end += code == target
        rest_end += (code != target) & (code != left_out)
    return rest_end, own_end


@lean_kernel
def _insert_zeros(run: np.ndarray, n_zeros: int) -> None:
    n_negative = 0
    while n_zeros + n_negative < len(run) and run[n_zeros + n_negative] < 0:
        run[n_negative] = run[n_zeros + n_negative]
        n_negative += 1
    zeros = run[n_negative : n_negative + n_zeros]
    for i in range(n_zeros):
        zeros[i] = 0


@lean_kernel
def _tally_classes(labels: np.ndarray, samples: np.ndarray, present: np.ndarray, tally: np.ndarray) -> None:
    """Per class: the non-zero values' number, sum and sum of squares, and the number missing."""
    for code in range(tally.shape[1]):
        tally[0, code] = tally[1, code] = tally[2, code] = tally[3, code] = 0
    for i in range(len(present)):
        code, value = labels[samples[i]], present[i]
        tally[0, code] += 1
        tally[1, code] += value
        tally[2, code] += value * value
    for i in range(len(present), len(samples)):
        tally[3, labels[samples[i]]] += 1


@lean_kernel
def _summarise(tally: np.ndarray, target: int, others: bool, size: int, run: int, runs: Runs) -> bool:
    """Take one side's moments from the tally; return whether both its quartiles are zero."""
    non_zero = total = squares = missing = 0.0
    for code in range(0 if others else target, tally.shape[1] - 1 if others else target + 1):
        if (code != target) == others:
            non_zero += tally[0, code]
            total += tally[1, code]
            squares += tally[2, code]
            missing += tally[3, code]
    runs.count[run] = n = size - missing
    runs.known_mean[run] = total / max(n, 1.0)
    runs.known_variance[run] = max(squares - total * runs.known_mean[run], 0.0) / max(n - 1, 1.0)
    return n > 0 and (non_zero == 0 or 4 * non_zero <= n - 3)


@lean_kernel
def _fill_moments(runs: Runs, wanted: np.ndarray) -> None:
    for run in wanted:
        runs.known_mean[run], runs.known_variance[run] = moments(window(runs.values, runs.start[run], runs.length[run]))


@vector_kernel
def moments(run: np.ndarray) -> tuple[float, float]:
    """Return the mean and variance of sorted values, or zeros where there are too few."""
    n = len(run)
    centre = run[n // 2] if n else 0.0
    total = squares = 0.0
    for i in range(n):
        total += run[i] - centre
        squares += (run[i] - centre) ** 2
    shift = total / max(n, 1)
    return centre + shift, max(squares - total * shift, 0.0) / max(n - 1, 1)
