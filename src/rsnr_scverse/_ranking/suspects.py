"""Samples that look like the other class."""

import numpy as np

from .._blocks import GeneSource
from .._engines.linear.prior import Moderated
from .._engines.linear.setup import Setup
from .._inference.distributions import two_sided
from .._inference.fdr import benjamini_hochberg

_FEWEST_GENES, _MOST_GENES, _MOST_SAMPLES = 10, 200, 2000


def share_like_other_class(source: GeneSource, setup: Setup, moderated: Moderated, tested: np.ndarray) -> np.ndarray:
    """Give each sample the share of the best genes in which it lies nearer to the other class than to its own.

    Such values are never outliers, so a swapped label shows only here. It is NaN without enough significant genes,
    and for thousands of samples, which are cells.
    """
    best = np.argsort(-np.abs(moderated.t), kind="stable")[:_MOST_GENES]
    pvals = two_sided(moderated.t[best], moderated.df[best]) * len(moderated.t) / max(len(best), 1)
    best = best[benjamini_hochberg(pvals) < 0.05]
    classes = setup.model.classes
    if len(best) < _FEWEST_GENES or len(classes) > _MOST_SAMPLES:
        return np.full(len(classes), np.nan)
    fit = moderated.fit.take(best)
    values = setup.adjust(setup.prepare(np.ascontiguousarray(source.columns(np.flatnonzero(tested)[best]).T))[1])
    centres = fit.baseline[:, None] + np.outer(fit.effect, setup.model.class_rows[:, 0])
    sizes = np.bincount(classes)[classes]
    # A sample has pulled its own class's mean toward itself.
    crossed = np.abs(values - centres[:, classes]) * sizes / (sizes - 1) > np.abs(values - centres[:, 1 - classes])
    with np.errstate(invalid="ignore"):
        return crossed.sum(axis=0) / np.isfinite(values).sum(axis=0)
