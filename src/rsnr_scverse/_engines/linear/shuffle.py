"""Data without an effect, made by moving each gene's residuals among the samples of a batch."""

import numpy as np
from scipy import sparse

from ..._jit import draw, inline_kernel, lean_kernel
from .fit import Values
from .model import Model
from .solve import Gene, Solution, load, make_scratch, refit

_MOST_TRIES = 30


def shuffle_residuals(
    model: Model, data: Values, class_weights: np.ndarray, outliers: np.ndarray, seeds: np.ndarray, n_draws: int
) -> Values:
    """Return `n_draws` rows for each gene, after Freedman and Lane (1983).

    The residuals of the model without the tested term are standardised by their weights, and moved.
    """
    batches = model.batches[model.order]
    shuffled = np.empty((len(data.values) * n_draws, len(batches)))
    places, numbers = np.empty((3, len(batches)), np.uint32), np.empty((3, len(batches)))
    tested = model.columns[-1, model.cell[model.order]]
    numbers[2] = tested - (np.bincount(batches, tested) / np.bincount(batches))[batches]
    weights = np.array([np.ones(model.n_classes), class_weights])
    _shuffle(model, *make_scratch(model), data, weights, outliers, batches, seeds.copy(), places, numbers, shuffled)
    return data._replace(values=shuffled)


@lean_kernel
def _shuffle(
    model: Model,
    solution: Solution,
    gene: Gene,
    data: Values,
    class_weights: np.ndarray,
    outliers: np.ndarray,
    batches: np.ndarray,
    seeds: np.ndarray,
    places: np.ndarray,
    numbers: np.ndarray,
    shuffled: np.ndarray,
) -> None:
    members, batch_first, sources = places[0], places[1], places[2]
    standardised, spread, tested = numbers[0], numbers[1], numbers[2]
    n_draws, n_other_columns = len(shuffled) // max(len(data.values), 1), len(model.columns) - model.n_tested
    for row in range(len(data.values)):
        precision = data.precision[min(row, len(data.precision) - 1)]
        load(gene, model, data.values[row], precision, class_weights[int(data.judged[row])])
        n_present = 0
        for i in range(len(batches)):
            gene.weight[i] *= outliers[row, model.order[i]] == 0
            if gene.precision[i] > 0:
                same = n_present > 0 and batches[members[n_present - 1]] == batches[i]
                members[n_present], batch_first[n_present] = i, batch_first[n_present - 1] if same else n_present
                n_present += 1
        refit(model, solution, gene, n_other_columns)
        for i in members[:n_present]:
            spread[i] = 1 / np.sqrt(gene.precision[i])
            standardised[i] = gene.residual[i] / spread[i]
        for out in range(row * n_draws, (row + 1) * n_draws):
            _rearrange(members[:n_present], batch_first, tested, seeds[row : row + 1], sources)
            shuffled[out] = np.nan
            for place in range(n_present):
                shuffled[out, model.order[members[place]]] = standardised[sources[place]] * spread[members[place]]


@inline_kernel
def _rearrange(
    members: np.ndarray, batch_first: np.ndarray, tested: np.ndarray, state: np.ndarray, sources: np.ndarray
) -> None:
    """Shuffle within batches, but not into the observed labelling or its mirror image, if there is any other."""
    for _ in range(_MOST_TRIES):
        for place in range(len(members)):
            other = batch_first[place] + draw(state, place - batch_first[place] + 1)
            sources[place] = sources[other]
            sources[other] = members[place]
        kept = whole = 0.0
        for place in range(len(members)):
            kept += tested[members[place]] * tested[sources[place]]
            whole += tested[members[place]] ** 2
        if abs(kept) < whole * (1 - 1e-9):
            return


def shuffle_samples(block: sparse.csc_array, batches: np.ndarray, seeds: np.ndarray) -> sparse.csc_array:
    """Give each stored value to a random sample of its batch, in time that grows with the non-zero values only."""
    samples, start = np.empty_like(block.indices), np.r_[0, np.cumsum(np.bincount(batches))]
    pool, swaps = np.argsort(batches, kind="stable"), np.empty((2, len(batches)), np.int64)
    _move(block.indptr, block.indices, batches, start, start.copy(), pool, swaps, seeds.copy(), samples)
    return sparse.csc_array((block.data, samples, block.indptr), block.shape)


@lean_kernel
def _move(
    gene_start: np.ndarray,
    samples: np.ndarray,
    batches: np.ndarray,
    batch_start: np.ndarray,
    free: np.ndarray,
    pool: np.ndarray,
    swaps: np.ndarray,
    seeds: np.ndarray,
    moved: np.ndarray,
) -> None:
    for gene in range(len(seeds)):
        first, n_stored, state = gene_start[gene], gene_start[gene + 1] - gene_start[gene], seeds[gene : gene + 1]
        for k in range(n_stored):
            batch = batches[samples[first + k]]
            place = free[batch]
            other = place + draw(state, batch_start[batch + 1] - place)
            moved[first + k] = pool[other]
            swaps[0, k], swaps[1, k] = other, pool[other]
            pool[other], free[batch] = pool[place], place + 1
        # Put the pool back, so that a gene's draw does not depend on the genes before it.
        for k in range(n_stored - 1, -1, -1):
            pool[swaps[0, k]] = swaps[1, k]
            free[batches[samples[first + k]]] -= 1
