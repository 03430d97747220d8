"""A whole method in one file: the difference of the classes' midranges, over a constant from all genes."""

import numpy as np

from rsnr_scverse._methods._method import Method
from rsnr_scverse._methods._orders import BY_STRENGTH


def gap(batch):
    runs = batch.runs
    midrange = (runs.values[runs.start] + runs.values[runs.start + runs.length - 1]) / 2
    return midrange[1::2] - midrange[::2]


METHOD = Method(
    needs=(gap,),
    fit=lambda summary: {"typical_gap": np.abs(summary[gap]).mean()},
    score=lambda summary, fitted: summary[gap] / fitted["typical_gap"],
    order=BY_STRENGTH,
    score_name="Midrange gap",
)
