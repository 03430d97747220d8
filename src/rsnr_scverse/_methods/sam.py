"""SAM's d (Tusher et al. 2001): the difference of the means over its standard error plus s0."""

from .._engines.sorted_runs.measures import MOMENTS
from ._method import Method
from ._orders import BY_PVALUE
from ._s0 import fit_s0

METHOD = Method(
    needs=MOMENTS,
    fit=lambda summary: fit_s0(summary.classical),
    score=lambda summary, fitted: summary.classical.over(summary.classical.pooled_error + fitted["s0"]),
    order=BY_PVALUE,
    recentres=False,
    has_sam_plot=True,
)
