"""Robust SAM (Shahjaman et al.): SAM's d from minimum β-divergence estimates."""

import numpy as np

from .._engines.linear.prior import Moderated
from .._inference.distributions import two_sided
from .._inference.statistic import Constants
from ._method import Method
from ._orders import BY_PVALUE
from ._s0 import choose_s0

_TYPICAL_GENES, _STEPS = 64, 100


def _fit(moderated: Moderated) -> Constants:
    """Choose s0 as if every gene had the typical weights, so that it damps small variances and not large counts."""
    fit = moderated.fit
    unit = 1.0 if moderated.joint else float(np.sqrt(np.median(fit.unscaled)))
    spread = np.sqrt(fit.beta_variance)
    s0 = choose_s0(fit.beta_signal * unit, spread * unit)
    shrunk = np.sqrt(moderated.prior.shrink(fit.beta_variance, fit.df))
    t_for_d = np.divide(spread + s0 / unit, shrunk, out=np.ones(len(spread)), where=shrunk > 0)
    typical = np.argsort(t_for_d, kind="stable")[
        ((np.arange(_TYPICAL_GENES) + 0.5) * len(spread) / _TYPICAL_GENES).astype(int)
    ]
    return {
        "s0": s0,
        "added": np.array(s0 / unit),
        "t_for_d": t_for_d[typical],
        "df": moderated.df[typical],
        "tested_df": fit.tested_df[typical] if moderated.joint else None,
    }


def _d(moderated: Moderated, fitted: Constants) -> np.ndarray:
    return moderated.over(moderated.fit.beta_signal, np.sqrt(moderated.fit.beta_variance) + fitted["added"])


def _log_tail(d: np.ndarray, fitted: Constants) -> np.ndarray:
    """Under the variance prior a gene's moderated t is independent of its spread, so d's tail is a mean of t's."""
    steps = np.r_[0, np.geomspace(0.05 / max(fitted["t_for_d"][-1], 1), max(d.max(initial=0), 1), _STEPS)]
    tails = two_sided(np.outer(steps, fitted["t_for_d"]), fitted["df"], fitted["tested_df"]).mean(axis=1)
    return np.interp(d, steps, np.log(np.maximum(tails, 1e-300)))


METHOD = Method(title="Robust SAM", fit=_fit, score=_d, log_tail=_log_tail, order=BY_PVALUE, has_sam_plot=True)
