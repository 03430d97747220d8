"""limma's moderated t (Smyth 2004), without the outliers. For a joint test it is the moderated F."""

import numpy as np

from .._engines.linear.prior import Moderated
from .._inference.distributions import exponential_tail, half_squared_z, two_sided
from ._method import Method
from ._orders import BY_PVALUE


def _pvalue(moderated: Moderated, constants: object) -> np.ndarray:
    return two_sided(moderated.t, moderated.df, moderated.fit.tested_df if moderated.joint else None)


METHOD = Method(
    title="Robust t",
    fit=lambda moderated: moderated.prior._asdict(),
    score=lambda moderated, _: moderated.t**2 if moderated.joint else moderated.t,
    test_statistic=lambda moderated, _: half_squared_z(moderated.t, moderated.df),
    pvalue=_pvalue,
    log_tail=exponential_tail,
    order=BY_PVALUE,
)
