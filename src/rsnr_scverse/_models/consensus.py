"""Genes that robust SAM, RSNR and POS agree on, and that do not repeat each other."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .._blocks import GeneSource
from .._methods.mrmr import mrmr, unit_columns
from .._parallel import with_progress
from .._ranking import select_genes
from .fitting import number_by_appearance
from .preprocessing import clean, fit_cleaning
from .reading import read_gene_sets

VOTERS = ("robust_sam", "rsnr_mad", "pos")
# Each round of mRMR takes this many genes from the best twice as many that are left.
_ROUND = 20


def select_by_consensus(
    source: GeneSource,
    codes: np.ndarray,
    training: np.ndarray,
    *,
    n_genes: int,
    n_jobs: int | None,
    description: str | None,
) -> np.ndarray:
    """Give gene positions as splits × `n_genes`. The first of them do not depend on `n_genes`."""
    in_turn = np.argsort(number_by_appearance(codes))
    targets = in_turn if len(in_turn) > 2 else in_turn[:1]
    n_lists = len(targets)
    n_voted = max(300 // n_lists, 60)
    # A class may find some of its genes taken by another, so it brings more than its share.
    n_rounds = -(-min(n_genes, 2 * -(-n_genes // n_lists)) // _ROUND)
    n_short = (n_rounds + 1) * _ROUND
    depth = min(source.shape[1], n_lists * max(n_voted, n_short))
    chosen = select_genes(
        source,
        codes,
        training,
        methods=VOTERS,
        n_genes=depth,
        greedy=False,
        n_jobs=n_jobs,
        description=description,
    )
    lists = np.stack([chosen[voter] for voter in VOTERS], axis=1)
    # The classes took turns, so every `n_lists`-th gene of a voter is one class's.
    shortlists = [
        [_vote(voters[:, turn::n_lists], n_voted)[:n_short] for turn in range(min(n_lists, depth))] for voters in lists
    ]

    def choose() -> Iterator[np.ndarray]:
        matrices = read_gene_sets(source, (genes for by_class in shortlists for genes in by_class))
        for part, by_class, voters in zip(training, shortlists, lists, strict=True):
            orders = [
                genes[_thin_out(next(matrices)[part], codes[part], target, n_rounds)]
                for genes, target in zip(by_class, targets, strict=False)
            ]
            turns = np.concatenate([np.arange(len(order)) for order in orders])
            merged = np.concatenate(orders)[np.argsort(turns, kind="stable")]
            yield pd.unique(np.concatenate([merged, voters[0]]))[:n_genes]

    return np.array(list(with_progress(choose(), len(training), description)))


def _vote(lists: np.ndarray, n_voted: int) -> np.ndarray:
    """Order the lists' top genes by the geometric mean of their ranks; then the rest of the first list."""
    voted = lists[:, :n_voted]
    which, genes = pd.factorize(voted.ravel())
    credit = np.log((voted.shape[1] + 1) / np.arange(1, voted.shape[1] + 1))
    totals = np.bincount(which, weights=np.tile(credit, len(voted)))
    return pd.unique(np.concatenate([genes[np.argsort(-totals.round(9), kind="stable")], lists[0, n_voted:]]))


def _thin_out(values: np.ndarray, codes: np.ndarray, target: int, n_rounds: int) -> np.ndarray:
    """Order columns, which come best first, by mRMR on their cleaned values."""
    cleaned = clean(fit_cleaning(values, codes, "robust"), values, standardise=True)
    correlation = unit_columns((codes == target).astype(float)[:, None])[:, 0] @ unit_columns(cleaned)
    left = np.arange(values.shape[1])
    taken: list[np.ndarray] = []
    while len(left) and len(taken) < n_rounds:
        best = left[: 2 * _ROUND]
        picks = mrmr(cleaned[:, best], correlation[best], _ROUND)
        taken.append(best[picks])
        left = np.delete(left, picks)
    return np.concatenate(taken)
