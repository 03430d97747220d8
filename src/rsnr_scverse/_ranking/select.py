"""Select the top genes of many training sets at once."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from .._blocks import GeneSource
from .._engines.sorted_runs.design import Design
from .._engines.sorted_runs.labellings import Labellings
from .._engines.sorted_runs.summary import Summary, find_typical_variance, join, measure_block
from .._methods import METHODS
from .._methods._orders import Contrast
from .._parallel import map_threads, with_progress

_BATCH_BYTES = 1 << 27
_SMALL_MATRIX = 1 << 24


def select_genes(
    source: GeneSource,
    codes: np.ndarray,
    training: np.ndarray,
    *,
    methods: Sequence[str],
    n_genes: int,
    greedy: bool = True,
    n_jobs: int | None = None,
    description: str | None = None,
) -> dict[str, np.ndarray]:
    """Return each method's top genes as splits × `n_genes`, each split seeing only its `training` samples.

    More than two classes give their genes in turn, in the order in which they first appear.
    """
    n_classes = int(codes.max()) + 1
    targets = np.array([1]) if n_classes == 2 else codes[np.sort(np.unique(codes, return_index=True)[1])].astype(int)
    needs = {need for name in methods for need in METHODS[name].measures}
    bytes_per_split = source.shape[1] * len(targets) * (200 + source.shape[0] // 256)
    step = max(1, _BATCH_BYTES // bytes_per_split)
    fetch = _fetcher(source)

    def choose(labellings: Labellings, summary: Summary, split: int) -> list[np.ndarray]:
        used = labellings.codes[split] != n_classes
        contrasts = [
            Contrast(
                summary.of_contrast(split * len(targets) + column),
                codes[used] == target,
                len(codes),
                lambda genes: fetch(genes)[used],
                greedy,
                n_genes,
            )
            for column, target in enumerate(targets)
        ]
        return [_in_turn([_order(name, contrast)[:n_genes] for contrast in contrasts])[:n_genes] for name in methods]

    def choose_batch(first: int) -> list[list[np.ndarray]]:
        labellings = Labellings(
            np.where(training[first : first + step], codes, n_classes).astype(np.uint16), n_classes, targets
        )
        design = Design(labellings)
        on_block = partial(measure_block, design, needs, find_typical_variance(source, design, needs, n_jobs))
        summary = join(source.map_blocks(on_block, repeats=labellings.n_contrasts, n_jobs=n_jobs), paired=False)
        return list(map_threads(partial(choose, labellings, summary), range(len(labellings.codes)), n_jobs))

    batches = with_progress(map(choose_batch, range(0, len(training), step)), len(training), description, len)
    chosen = np.array([split for batch in batches for split in batch])
    return {name: chosen[:, index] for index, name in enumerate(methods)}


def _order(name: str, contrast: Contrast) -> np.ndarray:
    method = METHODS[name]
    constants = method.fit(contrast.summary)
    pvals = method.pvalue(contrast.summary, constants) if method.pvalue else None
    return method.order.arrange(contrast, method.strength(contrast.summary, constants), pvals)


def _in_turn(orders: list[np.ndarray]) -> np.ndarray:
    """Let each class take its best gene not yet taken."""
    if len(orders) == 1:
        return orders[0]
    taken: dict[int, None] = {}
    queues = [iter(order.tolist()) for order in orders]
    for turn in range(len(orders[0])):
        taken[next(gene for gene in queues[turn % len(queues)] if gene not in taken)] = None
    return np.array(list(taken))


def _fetcher(source: GeneSource) -> Callable[[np.ndarray], np.ndarray]:
    """Return a reader of genes, which holds a small matrix whole once it is first asked."""
    if source.shape[0] * source.shape[1] > _SMALL_MATRIX:
        return source.columns
    whole = cache(lambda: source.columns(np.arange(source.shape[1])))
    return lambda genes: whole().take(genes, axis=1)
