"""What a test needs to know of a method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .._engines.sorted_runs.summary import Measure, Summary

Constants = Mapping[str, Any]
Formula = Callable[[Summary, Constants], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Statistic:
    """How measures become a score, and how that score behaves under no effect."""

    needs: tuple[Measure, ...]
    """The measures behind its strength, which are repeated under permutation."""
    score: Formula
    """Finite and signed, 0 for no effect."""
    fit: Callable[[Summary], Constants] = lambda summary: {}
    """The constants that it takes from all genes of a contrast. They stay fixed under permutation, and are stored."""
    test_statistic: Formula | None = None
    """What is compared with the null, if not the score's absolute value."""
    pvalue: Formula | None = None
    """P-values by formula, for when there are no permutations."""
    permutes: Literal["always", "within batches", "never"] = "always"
    recentres: bool = True
    """Whether plainly separated genes lose their effect before permuting; a robust score would find it again."""
    has_exponential_tail: bool = False
    jumps_at_ties: bool = False
    """Whether a large tie makes the null far wider, so that other genes should not borrow from it."""
    has_sam_plot: bool = False
    cost: int = 1
    """The time of a permutation, relative to the default methods'."""

    def strength(self, summary: Summary, constants: Constants, score: np.ndarray | None = None) -> np.ndarray:
        """Return how extreme each gene is, in either direction."""
        if self.test_statistic is not None:
            return self.test_statistic(summary, constants)
        return np.abs(self.score(summary, constants) if score is None else score)
