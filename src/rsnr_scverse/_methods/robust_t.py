"""limma's moderated t (Smyth 2004), without the outliers."""

import numpy as np

from .._engines.sorted_runs.measures import TRIMMED
from .._engines.sorted_runs.summary import Summary
from .._inference import moderated
from .._inference.statistic import Constants
from ._method import Method
from ._orders import BY_PVALUE


def _fit_prior(summary: Summary) -> Constants:
    trimmed = summary.trimmed
    variance, df = moderated.fit_variance_prior(trimmed.pooled_variance[trimmed.testable], trimmed.df[trimmed.testable])
    return {"prior_variance": variance, "prior_df": df}


def _t_and_df(summary: Summary, prior: Constants) -> tuple[np.ndarray, np.ndarray]:
    t = moderated.moderated_t(summary.trimmed, prior["prior_variance"], prior["prior_df"])
    return t, moderated.moderated_df(summary.trimmed, prior["prior_df"])


METHOD = Method(
    needs=TRIMMED,
    fit=_fit_prior,
    score=lambda summary, prior: _t_and_df(summary, prior)[0],
    test_statistic=lambda summary, prior: moderated.half_squared_z(*_t_and_df(summary, prior)),
    pvalue=lambda summary, prior: moderated.two_sided(*_t_and_df(summary, prior)),
    order=BY_PVALUE,
    has_exponential_tail=True,
)
