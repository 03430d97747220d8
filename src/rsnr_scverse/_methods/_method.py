"""What a method's file declares."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._engines.sorted_runs.summary import Measure, Summary
from .._inference.statistic import Statistic
from ._orders import Order


@dataclass(frozen=True, kw_only=True)
class Method(Statistic):
    """A statistic, the order in which it selects genes, and how it is shown."""

    order: Order
    unsigned: Callable[[Summary], np.ndarray] | None = None
    """The score as users know it, if that has no direction."""
    score_name: str = "Score"
    """What the signed score is called on an axis."""

    @property
    def measures(self) -> set[Measure]:
        """What must be measured to score and order genes."""
        return {*self.needs, *self.order.needs}
