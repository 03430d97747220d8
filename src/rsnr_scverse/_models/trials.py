"""Fitting and testing many small models, in batches that can go to a thread or to a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._parallel import with_progress
from .fitting import Classifier
from .metrics import log_odds, roc_auc
from .model import apply_model, fit_models
from .preprocessing import Preprocess
from .splits import Splits

if TYPE_CHECKING:
    from .._blocks import GeneSource

# All three are counts of expression values.
MOST_READ_AT_ONCE = 32_000_000
WORK_IN_A_BATCH = 150_000
LARGE_TRIAL = 100_000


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


class _Batch(NamedTuple):
    """Trials with all that they need. `values` has a column for each of the sorted `genes`."""

    trials: list[Trial]
    parts: dict[int, tuple[np.ndarray, np.ndarray]]
    genes: np.ndarray
    values: np.ndarray


def run_trials(
    source: "GeneSource",
    codes: np.ndarray,
    splits: Splits,
    trials: Sequence[Trial],
    *,
    preprocess: Preprocess,
    n_jobs: int | None,
    description: str,
) -> Iterator[Outcome]:
    """Yield the outcomes of all trials, in order."""
    # Ctrl-C waits for running threads, so long trials go one at a time and share out their trees instead.
    large = len(codes) * max(len(trial.genes) for trial in trials) > LARGE_TRIAL
    run = partial(_run_batch, codes=codes, preprocess=preprocess, n_jobs=n_jobs if large else 1)
    done = source.map_tasks(run, _batches(source, splits, trials), 1 if large else n_jobs)
    total = sum(len(trial.slots) for trial in trials)
    return chain.from_iterable(with_progress(done, total, description, size=len))


def _batches(source: "GeneSource", splits: Splits, trials: Iterable[Trial]) -> Iterator[_Batch]:
    n_samples = source.shape[0]
    for read_together in _group_by_genes(trials, MOST_READ_AT_ONCE // n_samples):
        genes = _genes_of(read_together)
        values = source.columns(genes)
        for batch in _group_by_work(read_together, n_samples):
            own = _genes_of(batch)
            parts = {trial.split: (splits.training[trial.split], splits.test[trial.split]) for trial in batch}
            yield _Batch(batch, parts, own, values[:, genes.searchsorted(own)])


def _genes_of(trials: list[Trial]) -> np.ndarray:
    return np.unique(np.concatenate([trial.genes for trial in trials]))


def _group_by_genes(trials: Iterable[Trial], most_genes: int) -> Iterator[list[Trial]]:
    group: list[Trial] = []
    genes: set[int] = set()
    for trial in trials:
        genes.update(trial.genes.tolist())
        if group and len(genes) > most_genes:
            yield group
            group, genes = [], set(trial.genes.tolist())
        group.append(trial)
    yield group


def _group_by_work(trials: Iterable[Trial], n_samples: int) -> Iterator[list[Trial]]:
    group: list[Trial] = []
    work = 0
    for trial in trials:
        group.append(trial)
        for classifier in trial.classifiers:
            # The time of a user's estimator is unknown, so it fills a batch.
            work += WORK_IN_A_BATCH if classifier.decide else 500 + n_samples * len(trial.genes)
        if work >= WORK_IN_A_BATCH:
            yield group
            group, work = [], 0
    if group:
        yield group


def _run_batch(batch: _Batch, codes: np.ndarray, preprocess: Preprocess, n_jobs: int | None) -> list[Outcome]:
    outcomes = []
    for trial in batch.trials:
        training, test = batch.parts[trial.split]
        values = batch.values[:, batch.genes.searchsorted(trial.genes)]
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
