"""What the linear model says of each gene, whichever method ranks it."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from .._engines.linear.blocks import BlockFit
from .._engines.linear.model import Model
from .._engines.linear.prior import Moderated
from .._inference.detection import found_in_one_class

STATUSES = ("tested", "only in group", "only in reference", "constant", "too few values", "too few counts")
TESTED, ONLY_IN_GROUP, ONLY_IN_REFERENCE, CONSTANT, TOO_FEW_VALUES, TOO_FEW_COUNTS = range(len(STATUSES))
EFFECTS = ("effect", "se", "ci_low", "ci_high", "mean_group", "mean_reference", "pct_nz_group", "pct_nz_reference")


def find_status(model: Model, observed: BlockFit, *, two_classes: bool) -> np.ndarray:
    """Say of each gene whether it is tested, or why not."""
    fit = observed.fit
    side = (
        found_in_one_class(fit.present, fit.possible, np.bincount(model.classes))
        if two_classes
        else np.zeros(len(fit.df))
    )
    conditions = [~observed.enough_counts, side > 0, side < 0, ~fit.has_enough_values, ~fit.testable]
    return np.select(conditions, [TOO_FEW_COUNTS, ONLY_IN_GROUP, ONLY_IN_REFERENCE, TOO_FEW_VALUES, CONSTANT], TESTED)


def describe_effects(
    model: Model, observed: BlockFit, status: np.ndarray, moderated: Moderated, non_zero: np.ndarray | None
) -> pd.DataFrame:
    """Give the effect with its 95% interval, and for two classes their means and shares of non-zero values."""
    fit, tested, columns = observed.fit, status == TESTED, {name: np.full(len(status), np.nan) for name in EFFECTS}
    if not moderated.joint:
        effect, error = moderated.fit.effect, moderated.standard_error
        dfs, which = np.unique(moderated.df, return_inverse=True)
        reach = stdtrit(dfs, 0.975)[which] * error
        for name, values in zip(EFFECTS, (effect, error, effect - reach, effect + reach), strict=False):
            columns[name][tested] = values
    if non_zero is not None:
        for side, (name, size) in enumerate(zip(("reference", "group"), np.bincount(model.classes), strict=True)):
            # Under other terms, a gene that cannot be tested has no adjusted means.
            known = (fit.present[:, side] > 0) & (tested | (not model.has_other_terms) | (fit.effect == 0))
            columns[f"mean_{name}"] = np.where(known, fit.baseline + model.class_rows[side, 0] * fit.effect, np.nan)
            columns[f"pct_nz_{name}"] = non_zero[:, side] / size
    return pd.DataFrame({**columns, "status": pd.Categorical.from_codes(status, pd.Index(STATUSES, dtype=object))})
