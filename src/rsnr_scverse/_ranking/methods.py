"""The registry. Ranking, cross-validation and the selector all take their methods from here."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import ndtr, stdtr

from .._stats import moderated
from .._stats.difference import Difference, divide
from .._stats.sam import choose_s0
from . import orders
from .summary import Summary

Constants = Mapping[str, Any]
Formula = Callable[[Summary, Constants], np.ndarray]


@dataclass(frozen=True)
class Method:
    """How a method turns measurements into scores, p-values and an order."""

    needs: tuple[str, ...]
    """The measures behind its strength, which are repeated under permutation."""
    score: Formula
    """Finite and signed, 0 for no effect."""
    order: Callable[[orders.Contrast, np.ndarray, np.ndarray | None], np.ndarray]
    order_needs: tuple[str, ...] = ()
    fit: Callable[[Summary], Constants] = lambda summary: {}
    """The constants that it takes from all genes of a contrast. They stay fixed under permutation."""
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


_TIE_BREAK = ("tie_break",)
_GREEDY = ("masks",)


def _rsnr(name: str, cost: int = 1) -> Method:
    return Method(
        (name,),
        lambda summary, _: summary[name],
        orders.greedy_then_strength,
        _TIE_BREAK + _GREEDY,
        jumps_at_ties=True,
        cost=cost,
    )


def _s0(difference: Difference) -> Constants:
    return {"s0": choose_s0(difference.effect[difference.testable], difference.pooled_error[difference.testable])}


def _sam(summary: Summary, constants: Constants) -> np.ndarray:
    return summary.classical.over(summary.classical.pooled_error + constants["s0"])


def _robust_sam(summary: Summary, constants: Constants) -> np.ndarray:
    return summary.robust.over((summary.robust.pooled_error + constants["s0"]) * summary.robust.welch_factor)


def _variance_prior(summary: Summary) -> Constants:
    trimmed = summary.trimmed
    variance, df = moderated.fit_variance_prior(trimmed.pooled_variance[trimmed.testable], trimmed.df[trimmed.testable])
    return {"prior_variance": variance, "prior_df": df}


def _robust_t(summary: Summary, prior: Constants) -> tuple[np.ndarray, np.ndarray]:
    t = moderated.moderated_t(summary.trimmed, prior["prior_variance"], prior["prior_df"])
    return t, moderated.moderated_df(summary.trimmed, prior["prior_df"])


def _welch_t(summary: Summary) -> tuple[np.ndarray, np.ndarray]:
    return summary.classical.over(summary.classical.welch_error), summary.classical.welch_df()


def _two_sided(t: np.ndarray, df: np.ndarray) -> np.ndarray:
    return 2 * stdtr(df, -np.abs(t))


def _rank_z(summary: Summary, constants: Constants) -> np.ndarray:
    return divide(summary["rank_sum"], summary["rank_sum_sd"], 0) * summary.classical.testable


def _rank_pvalue(summary: Summary, constants: Constants) -> np.ndarray:
    # SciPy's defaults: a continuity correction for the rank-sum test, none for the signed-rank test.
    correction = 0 if summary.paired else divide(np.array(0.5), summary["rank_sum_sd"], 0)
    return np.minimum(2 * ndtr(correction - np.abs(_rank_z(summary, constants))), 1)


def _class_correlation(summary: Summary, constants: Constants) -> np.ndarray:
    difference = summary.classical
    return divide(difference.effect, np.hypot(difference.effect, np.sqrt(difference.df) * difference.pooled_error), 0)


METHODS = {
    "rsnr_mad": _rsnr("rsnr_mad"),
    "rsnr_iqr": _rsnr("rsnr_iqr"),
    "rsnr_qn": _rsnr("rsnr_qn", cost=10),
    "rsnr_sn": _rsnr("rsnr_sn", cost=5),
    "pos": Method(
        ("pos",),
        lambda summary, _: orders.direction(summary) * (1 - summary["pos"]),
        orders.greedy_then_overlap,
        _TIE_BREAK + _GREEDY,
        test_statistic=lambda summary, _: 1 - summary["pos"],
        jumps_at_ties=True,
    ),
    "robust_sam": Method(
        ("robust",), _robust_sam, orders.by_pvalue, fit=lambda summary: _s0(summary.robust), has_sam_plot=True
    ),
    "robust_t": Method(
        ("trimmed",),
        lambda summary, prior: _robust_t(summary, prior)[0],
        orders.by_pvalue,
        fit=_variance_prior,
        test_statistic=lambda summary, prior: moderated.surprise(*_robust_t(summary, prior)),
        pvalue=lambda summary, prior: _two_sided(*_robust_t(summary, prior)),
        has_exponential_tail=True,
    ),
    "sam": Method(
        ("moments",),
        _sam,
        orders.by_pvalue,
        fit=lambda summary: _s0(summary.classical),
        recentres=False,
        has_sam_plot=True,
    ),
    "t_test": Method(
        ("moments",),
        lambda summary, _: _welch_t(summary)[0],
        orders.by_pvalue,
        test_statistic=lambda summary, _: moderated.surprise(*_welch_t(summary)),
        pvalue=lambda summary, _: _two_sided(*_welch_t(summary)),
        permutes="within batches",
        recentres=False,
        has_exponential_tail=True,
    ),
    "wilcoxon": Method(
        ("rank_sum",),
        _rank_z,
        orders.by_pvalue,
        pvalue=_rank_pvalue,
        permutes="within batches",
        recentres=False,
    ),
    "snr": Method(("snr",), lambda summary, _: summary["snr"], orders.by_strength, _TIE_BREAK, recentres=False),
    "mrmr": Method(("moments",), _class_correlation, orders.by_mrmr, permutes="never"),
    "gclust": Method(("moments",), _class_correlation, orders.by_gclust, _GREEDY, permutes="never"),
}


def check_methods(methods: str | Iterable[str]) -> list[str]:
    """Return the names without repeats, or say which is unknown."""
    names = list(dict.fromkeys([methods] if isinstance(methods, str) or not isinstance(methods, Iterable) else methods))
    unknown = [name for name in names if name not in METHODS]
    if unknown or not names:
        problem = f"Unknown method {unknown[0]!r}" if unknown else "No method was given"
        raise ValueError(f"{problem}. Choose from: {', '.join(map(repr, METHODS))}.")
    return names


def measures_for(methods: Iterable[str]) -> set[str]:
    """Return what must be measured to score and order genes."""
    return {need for name in methods for need in METHODS[name].needs + METHODS[name].order_needs}
