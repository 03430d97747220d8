"""Simulated studies with a known truth, for calibration.py. The first 100 of 2,000 genes have the effect."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import anndata as ad
import numpy as np
import pandas as pd

import rsnr_scverse as rs

N_GENES, N_TRUE = 2000, 100
NOISE = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "t(3)": lambda rng, shape: rng.standard_t(3, shape),
    "log-normal": lambda rng, shape: rng.lognormal(size=shape),
}


class Scenario(NamedTuple):
    """`make(rng, effect)` gives data with `var["truth"]`. The effect is in SDs, or for counts a log2 fold change."""

    make: Callable
    effect: float
    options: dict = {}  # noqa: RUF012


def labelled(values, classes, truth, **obs):
    obs = pd.DataFrame({"label": np.array(["a", "b"])[classes], **obs}, index=np.arange(len(values)).astype(str))
    return ad.AnnData(values, obs=obs, var=pd.DataFrame({"truth": truth}, index=np.arange(len(truth)).astype(str)))


def true_effects(rng, effect):
    return effect * rng.choice([-1, 1], N_GENES) * (np.arange(N_GENES) < N_TRUE)


def two_classes(rng, effect, sizes, *, noise="normal", dirty=False, first_sd=1, on_off=0, missing=None, swap=False):
    """Genes with SDs from 0.3 exp(N(0, 0.5²)). Dirty data has one value far above all others in 35% of the genes."""
    classes, truth = np.repeat([0, 1], sizes), true_effects(rng, effect)
    values = NOISE[noise](rng, (len(classes), N_GENES))
    values[: sizes[0]] *= first_sd
    values += np.outer(classes, truth)
    if dirty:
        genes = rng.choice(N_GENES, int(0.35 * N_GENES), replace=False)
        values[rng.integers(len(values), size=len(genes)), genes] = values.max() + rng.uniform(10, 30, len(genes))
    spread = 0.3 * np.exp(rng.normal(0, 0.5, N_GENES))
    values *= spread
    for gene in range(N_GENES - on_off, N_GENES):
        values[rng.permutation(len(classes))[: len(classes) // 2], gene] += 6
    if missing is not None:
        values[rng.random(values.shape) < np.array(missing)[classes, None]] = np.nan
    if swap:
        classes[0] = 1
    return labelled(values + 8, classes, truth * spread)


def subgroup(rng, effect):
    """In the true genes, 15 of the 100 cases are raised by `effect` log2 units. All genes have 1% of outliers."""
    classes, values = np.repeat([0, 1], 100), rng.normal(8, 0.5, (200, N_GENES))
    for gene in range(N_TRUE):
        values[100 + rng.permutation(100)[:15], gene] += effect
    values += 4 * (rng.random(values.shape) < 0.01)
    return labelled(values, classes, 0.15 * np.abs(true_effects(rng, effect)))


def batches(rng, effect, cells):
    """`cells` has each batch's two class sizes. Batches differ by 2 SDs in each gene."""
    classes = np.repeat(np.arange(np.size(cells)) % 2, np.ravel(cells))
    batch = np.repeat(np.arange(len(cells)), np.sum(cells, axis=1))
    return _beside(rng, effect, classes, rng.normal(0, 2, (len(cells), N_GENES))[batch], batch=batch.astype(str))


def covariate(rng, effect, n):
    """Age correlates with the class at about 0.6, and moves each gene by about 1 SD for each of its own."""
    classes = np.repeat([0, 1], n)
    age = rng.normal(size=2 * n) + 1.5 * classes
    return _beside(rng, effect, classes, np.outer(age, rng.normal(size=N_GENES)), age=age)


def _beside(rng, effect, classes, other_terms, **obs):
    truth, spread = true_effects(rng, effect), 0.3 * np.exp(rng.normal(0, 0.5, N_GENES))
    values = rng.normal(size=other_terms.shape) + other_terms + np.outer(classes, truth)
    return labelled(values * spread + 8, classes, truth * spread, **obs)


def counts(rng, effect, n, depth):
    """Negative binomial counts, the second class sequenced `depth` times as deep."""
    classes, truth = np.repeat([0, 1], n), true_effects(rng, effect)
    means = np.exp(rng.normal(4, 2, N_GENES)) * depth ** classes[:, None] * 2.0 ** np.outer(classes, truth)
    adata = labelled(rng.negative_binomial(10, 10 / (10 + means)).astype(float), classes, truth)
    rs.pp.normalize_counts(adata)
    return adata


def _plain(sizes, effect, **setting):
    return Scenario(partial(two_classes, sizes=sizes, **setting), effect)


def _in_batches(cells, effect, option="batch_key"):
    return Scenario(partial(batches, cells=cells), effect, {option: "batch"})


SCENARIOS = {
    "3 v 3": _plain((3, 3), 6),
    "5 v 5": _plain((5, 5), 3),
    "5 v 5, dirty": _plain((5, 5), 3, dirty=True),
    "10 v 10": _plain((10, 10), 2),
    "10 v 10, dirty": _plain((10, 10), 2, dirty=True),
    "20 v 20": _plain((20, 20), 1.3),
    "20 v 20, dirty": _plain((20, 20), 1.3, dirty=True),
    "10 v 10, 2% on/off genes": _plain((10, 10), 2, on_off=40),
    "20 v 20, 2% on/off genes": _plain((20, 20), 1.3, on_off=40),
    "10 v 10, one swapped label": _plain((10, 10), 2, swap=True),
    "5 v 20, twice the SD in the 5": _plain((5, 20), 4, first_sd=2),
    "10 v 50, twice the SD in the 10": _plain((10, 50), 2.5, first_sd=2),
    "5 v 5, three times the SD in one": _plain((5, 5), 6, first_sd=3),
    "100 v 100, 15% of cases respond": Scenario(subgroup, 4),
    "5 v 5, heavy tails": _plain((5, 5), 5, noise="t(3)"),
    "5 v 5, skewed": _plain((5, 5), 5, noise="log-normal"),
    "10 v 50, skewed": _plain((10, 50), 2.5, noise="log-normal"),
    "10 v 10, 20% missing": _plain((10, 10), 2.5, missing=(0.2, 0.2)),
    "15 v 15, one class 70% missing": _plain((15, 15), 3, missing=(0.7, 0)),
    "Batches (12, 4), (4, 12)": _in_batches([(12, 4), (4, 12)], 2),
    "Batches (20, 0), (10, 10), (0, 20)": _in_batches([(20, 0), (10, 10), (0, 20)], 2),
    "Batches (6, 4), (4, 6) and 4 singletons": _in_batches([(6, 4), (4, 6), *[(1, 0), (0, 1)] * 2], 2),
    "4 pairs": _in_batches([(1, 1)] * 4, 5, "paired_by"),
    "10 pairs": _in_batches([(1, 1)] * 10, 2.5, "paired_by"),
    "15 v 15, age correlated with class": Scenario(partial(covariate, n=15), 2, {"design": "~ label + age"}),
    "Counts, 2 v 2": Scenario(partial(counts, n=2, depth=1), 3),
    "Counts, 5 v 5, twice the depth in one": Scenario(partial(counts, n=5, depth=2), 1.5),
    "Counts, 20 v 20, five times the depth in one": Scenario(partial(counts, n=20, depth=5), 0.7),
}
