"""The robust signal-to-noise ratio: the difference of the medians over the sum of two robust spreads."""

import numpy as np

from .._engines.sorted_runs import measures, pairwise_scales
from .._engines.sorted_runs.measures import Batch
from .._engines.sorted_runs.signal_to_noise import signal_to_noise
from .._engines.sorted_runs.summary import OfRuns
from ._method import Method
from ._orders import GREEDY_THEN_STRENGTH


def _by_mad(batch: Batch) -> np.ndarray:
    return signal_to_noise(batch.runs, measures.median(batch), measures.mad(batch))


def _by_iqr(batch: Batch) -> np.ndarray:
    return signal_to_noise(batch.runs, measures.median(batch), measures.iqr(batch), fallback_factor=2.0)


def _by_qn(batch: Batch) -> np.ndarray:
    return signal_to_noise(batch.runs, measures.median(batch), pairwise_scales.qn(batch.runs), fallback_factor=1.25)


def _by_sn(batch: Batch) -> np.ndarray:
    return signal_to_noise(batch.runs, measures.median(batch), pairwise_scales.sn(batch.runs), fallback_factor=1.25)


def _rsnr(ratio: OfRuns, cost: int = 1) -> Method:
    return Method(
        needs=(ratio,),
        score=lambda summary, _: summary[ratio],
        order=GREEDY_THEN_STRENGTH,
        jumps_at_ties=True,
        cost=cost,
    )


WITH_MAD, WITH_IQR, WITH_QN, WITH_SN = _rsnr(_by_mad), _rsnr(_by_iqr), _rsnr(_by_qn, 10), _rsnr(_by_sn, 5)
