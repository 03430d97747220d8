"""Compiled growing and walking of classification trees.

A node is a `gene`, a `threshold` and a `link`. A value up to the threshold goes to node `link`, a larger
one to `link + 1`. In a leaf the gene is -1 and the link is the class.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import boolean
from numba.extending import intrinsic

from .._jit import draw, lean_kernel

_ONE = np.uint64(1)


class Presorted(NamedTuple):
    """Training values, sorted once for all trees. Each array is genes × samples."""

    values: np.ndarray
    sample_at: np.ndarray
    place_of: np.ndarray


class Nodes(NamedTuple):
    """The nodes of any number of trees."""

    gene: np.ndarray
    threshold: np.ndarray
    link: np.ndarray


class Workspace(NamedTuple):
    """Scratch arrays of one thread. Indices are unsigned, which spares numba's wrap-around checks."""

    members: np.ndarray
    draws: np.ndarray
    bounds: np.ndarray
    candidates: np.ndarray
    in_node: np.ndarray
    on_left: np.ndarray
    marks: np.ndarray
    marked_words: np.ndarray
    random_state: np.ndarray


def presort(values: np.ndarray) -> Presorted:
    """Sort each column of a samples × genes array."""
    by_gene = np.ascontiguousarray(values.T, dtype=np.float64)
    sample_at = np.argsort(by_gene, axis=1, kind="stable").astype(np.uint32)
    place_of = np.empty_like(sample_at)
    np.put_along_axis(place_of, sample_at, np.arange(len(values), dtype=np.uint32), axis=1)
    return Presorted(np.take_along_axis(by_gene, sample_at, axis=1), sample_at, place_of)


def grow(genes: Presorted, codes: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, Nodes]:
    """Grow a tree for each seed, and return the roots and the nodes."""
    n_genes, n_samples = genes.values.shape
    n_classes = int(codes.max()) + 1
    capacity = 2 * n_samples * len(seeds)
    nodes = Nodes(np.empty(capacity, np.int32), np.empty(capacity), np.empty(capacity, np.int32))
    workspace = Workspace(
        members=np.empty(n_samples, np.uint32),
        draws=np.empty(n_samples, np.int32),
        bounds=np.empty((2 * n_samples, 2), np.uint32),
        candidates=np.empty(n_genes, np.uint32),
        in_node=np.empty(n_classes),
        on_left=np.empty(n_classes),
        marks=np.zeros(n_samples // 64 + 1, np.uint64),
        marked_words=np.zeros(n_samples // 4096 + 1, np.uint64),
        random_state=np.empty(1, np.uint64),
    )
    roots = np.empty(len(seeds), np.int32)
    used = _grow_trees(genes, codes.astype(np.uint32), seeds, int(np.sqrt(n_genes)), workspace, roots, nodes)
    return roots, Nodes(*(array[:used].copy() for array in nodes))


def _count_trailing_zeros(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(boolean, False))

    return word(word), generate


_lowest_bit: Any = intrinsic(_count_trailing_zeros)


@lean_kernel
def _best_cut(
    genes: Presorted, gene: int, codes: np.ndarray, members: np.ndarray, work: Workspace
) -> tuple[float, float]:
    """Return the Gini purity and the threshold of a gene's best cut; purity 0 if it is constant.

    The members are put in order by marking their places in a two-level bit set and reading it back,
    which takes linear time in nodes of any size.
    """
    values, sample_at, place_of = genes.values[gene], genes.sample_at[gene], genes.place_of[gene]
    marks, marked_words, in_node, on_left = work.marks, work.marked_words, work.in_node, work.on_left
    for sample in members:
        place = np.uint64(place_of[sample])
        marks[place >> np.uint64(6)] |= _ONE << (place & np.uint64(63))
        marked_words[place >> np.uint64(12)] |= _ONE << ((place >> np.uint64(6)) & np.uint64(63))
    n_left = n_right = squares_left = squares_right = 0.0
    for code in range(len(in_node)):
        on_left[code] = 0.0
        n_right += in_node[code]
        squares_right += in_node[code] * in_node[code]
    best = below = above = 0.0
    previous = np.inf
    for group in range(len(marked_words)):
        words = marked_words[group]
        marked_words[group] = 0
        while words:
            word = np.uint64(64 * group) + _lowest_bit(words)
            words &= words - _ONE
            bits = marks[word]
            marks[word] = 0
            while bits:
                place = np.uint64(64) * word + _lowest_bit(bits)
                bits &= bits - _ONE
                value = values[place]
                purity = (squares_left * n_right + squares_right * n_left) / (n_left * n_right)
                if (value > previous) & (purity > best):
                    best, below, above = purity, previous, value
                previous = value
                sample = sample_at[place]
                code, weight = codes[sample], work.draws[sample]
                squares_left += weight * (2 * on_left[code] + weight)
                squares_right -= weight * (2 * (in_node[code] - on_left[code]) - weight)
                on_left[code] += weight
                n_left += weight
                n_right -= weight
    middle = below / 2 + above / 2
    return best, middle if middle < above else below


@lean_kernel
def _grow_trees(
    genes: Presorted,
    codes: np.ndarray,
    seeds: np.ndarray,
    n_tried: int,
    work: Workspace,
    roots: np.ndarray,
    nodes: Nodes,
) -> int:
    n_genes, n_samples = genes.values.shape
    draws, bounds, candidates, in_node = work.draws, work.bounds, work.candidates, work.in_node
    node = 0
    for tree in range(len(seeds)):
        work.random_state[0] = seeds[tree]
        for gene in range(n_genes):
            candidates[gene] = gene
        for sample in range(n_samples):
            draws[sample] = 0
        for _ in range(n_samples):
            draws[draw(work.random_state, n_samples)] += 1
        n_members = 0
        for sample in range(n_samples):
            work.members[n_members] = sample
            n_members += draws[sample] > 0
        root = roots[tree] = node
        bounds[0, 0], bounds[0, 1] = 0, n_members
        used = root + 1
        while node < used:
            start, stop = bounds[node - root, 0], bounds[node - root, 1]
            members = work.members[start:stop]
            for code in range(len(in_node)):
                in_node[code] = 0.0
            n_drawn = 0
            for sample in members:
                in_node[codes[sample]] += draws[sample]
                n_drawn += draws[sample]
            best, best_gene, best_threshold = 0.0, -1, 0.0
            leaf_class = codes[members[0]]
            if in_node[leaf_class] < n_drawn:
                for tried in range(n_genes):
                    if tried >= n_tried and best > 0:
                        break
                    other = tried + draw(work.random_state, n_genes - tried)
                    gene = candidates[other]
                    candidates[other] = candidates[tried]
                    candidates[tried] = gene
                    purity, threshold = _best_cut(genes, gene, codes, members, work)
                    if purity > best:
                        best, best_gene, best_threshold = purity, gene, threshold
                if best_gene < 0:
                    # Equal samples of several classes: a random one votes, so votes average to the shares.
                    ticket = draw(work.random_state, n_drawn)
                    for sample in members:
                        if ticket >= 0:
                            leaf_class = codes[sample]
                        ticket -= draws[sample]
            nodes.gene[node], nodes.threshold[node], nodes.link[node] = best_gene, best_threshold, leaf_class
            if best_gene >= 0:
                n_left = 0
                for at in range(len(members)):
                    sample = members[at]
                    members[at] = members[n_left]
                    members[n_left] = sample
                    n_left += genes.values[best_gene, genes.place_of[best_gene, sample]] <= best_threshold
                nodes.link[node] = used
                bounds[used - root, 0], bounds[used - root, 1] = start, start + n_left
                bounds[used - root + 1, 0], bounds[used - root + 1, 1] = start + n_left, stop
                used += 2
            node += 1
    return node


@lean_kernel
def add_votes(roots: np.ndarray, nodes: Nodes, values: np.ndarray, votes: np.ndarray) -> None:
    """Add each tree's vote on each sample to a samples × classes array."""
    for root in roots:
        for sample in range(len(values)):
            node = root
            while nodes.gene[node] >= 0:
                node = nodes.link[node] + (values[sample, nodes.gene[node]] > nodes.threshold[node])
            votes[sample, nodes.link[node]] += 1
