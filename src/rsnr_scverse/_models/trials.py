"""Fitting and testing many small models, in batches that can go to a thread or to a cluster."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from .._blocks import GeneSource
from .._parallel import with_progress
from .fitting import Classifier
from .metrics import log_odds, roc_auc
from .model import apply_model, fit_models
from .preprocessing import Preprocess
from .reading import read_gene_sets
from .splits import Splits

# Both are counts of expression values.
WORK_IN_A_BATCH = 150_000
LARGE_TRIAL = 100_000

Level = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From a split's training and test masks to the test samples' values of all genes, as they are to be classified."""


class Trial(NamedTuple):
    """One set of genes in one split, for some classifiers. The caller files outcomes under `slots`."""

    split: int
    genes: np.ndarray
    classifiers: list[Classifier]
    slots: list[tuple[int, ...]]
    seed: int


class Outcome(NamedTuple):
    """What one classifier made of the test samples of one split."""

    split: int
    slot: tuple[int, ...]
    predicted: np.ndarray
    odds: np.ndarray
    roc_auc: float


class _Task(NamedTuple):
    """A trial with all that it needs."""

    trial: Trial
    values: np.ndarray
    training: np.ndarray
    test: np.ndarray


def run_trials(
    source: GeneSource,
    codes: np.ndarray,
    splits: Splits,
    trials: Sequence[Trial],
    *,
    preprocess: Preprocess,
    level: Level | None,
    n_jobs: int | None,
    description: str,
) -> Iterator[Outcome]:
    """Yield the outcomes of all trials, in order."""
    # Ctrl-C waits for running threads, so long trials go one at a time and share out their trees instead.
    large = len(codes) * max(len(trial.genes) for trial in trials) > LARGE_TRIAL
    run = partial(_run_batch, codes=codes, preprocess=preprocess, n_jobs=n_jobs if large else 1)
    done = source.map_tasks(run, _batches(source, splits, trials, level), 1 if large else n_jobs)
    total = sum(len(trial.slots) for trial in trials)
    shown = with_progress(done, total, description, size=len)
    return chain.from_iterable(shown)


def _batches(source: GeneSource, splits: Splits, trials: Sequence[Trial], level: Level | None) -> Iterator[list[_Task]]:
    levelled = level and lru_cache(1)(lambda split: level(splits.training[split], splits.test[split]))
    batch: list[_Task] = []
    work = 0
    for trial, values in zip(trials, read_gene_sets(source, (trial.genes for trial in trials)), strict=True):
        if levelled:
            values[splits.test[trial.split]] = levelled(trial.split)[:, trial.genes]
        batch.append(_Task(trial, values, splits.training[trial.split], splits.test[trial.split]))
        for classifier in trial.classifiers:
            # The time of a user's estimator is unknown, so it fills a batch.
            work += WORK_IN_A_BATCH if classifier.decide else 500 + values.size
        if work >= WORK_IN_A_BATCH:
            yield batch
            batch, work = [], 0
    if batch:
        yield batch


def _run_batch(batch: list[_Task], codes: np.ndarray, preprocess: Preprocess, n_jobs: int | None) -> list[Outcome]:
    outcomes = []
    for trial, values, training, test in batch:
        models = fit_models(
            values[training],
            codes[training],
            trial.classifiers,
            preprocess=preprocess,
            seed=trial.seed,
            n_jobs=n_jobs,
        )
        for model, classifier, slot in zip(models, trial.classifiers, trial.slots, strict=True):
            predicted, scores = apply_model(model, classifier, values[test])
            odds = log_odds(scores)
            outcomes.append(Outcome(trial.split, slot, predicted, odds, roc_auc(codes[test], odds)))
    return outcomes
