"""Welch's t-test, or the paired one."""

import numpy as np

from .._engines.sorted_runs.measures import MOMENTS
from .._engines.sorted_runs.summary import Summary
from .._inference.moderated import half_squared_z, two_sided
from ._method import Method
from ._orders import BY_PVALUE


def _t_and_df(summary: Summary) -> tuple[np.ndarray, np.ndarray]:
    return summary.classical.over(summary.classical.welch_error), summary.classical.welch_df()


METHOD = Method(
    needs=MOMENTS,
    score=lambda summary, _: _t_and_df(summary)[0],
    test_statistic=lambda summary, _: half_squared_z(*_t_and_df(summary)),
    pvalue=lambda summary, _: two_sided(*_t_and_df(summary)),
    order=BY_PVALUE,
    permutes="within batches",
    recentres=False,
    has_exponential_tail=True,
)
