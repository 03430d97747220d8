"""Bring new samples to a panel's sequencing depth.

Size factors even out depth within a cohort, but leave each cohort at its own typical depth.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from .._inputs.expression import Expression
from .._warn import warn

_PROBED_VALUES, _MOST_PROBED_GENES = 1 << 24, 2000
_LEAST_COUNT, _FEWEST_GENES = 5, 30


def describe_depth(training: Expression, var_names: pd.Index) -> pd.DataFrame:
    """Return the typical level of well-expressed genes, taken evenly from all, whether masked or not."""
    source = replace(training.source, genes=None)
    n_probed = np.clip(_PROBED_VALUES // source.shape[0], 1, _MOST_PROBED_GENES)
    genes = np.unique(np.linspace(0, len(var_names) - 1, n_probed).astype(int))
    levels = np.expm1(source.columns(genes).mean(axis=0))
    kept = levels >= _LEAST_COUNT
    return pd.DataFrame({"level": levels[kept]}, index=pd.Index(var_names[genes[kept]], dtype=object))


def match_depth(values: np.ndarray, new: Expression, depth: pd.DataFrame) -> np.ndarray:
    """Rescale each sample's logged values by its median ratio to those levels."""
    positions = new.var_names.get_indexer(depth.index)
    shared = positions >= 0
    if shared.sum() < _FEWEST_GENES:
        warn(
            "Too few well-expressed genes are shared with the training data to match its sequencing depth, so a "
            "cohort of another depth would be misjudged. Pass all genes, or normalise both cohorts together."
        )
        return values
    ratios = np.expm1(new.source.columns(positions[shared])) / depth["level"].to_numpy()[shared]
    factors = np.ma.median(np.ma.masked_invalid(ratios), axis=1).filled(0)
    return np.log1p(np.expm1(values) / np.where(factors > 0, factors, 1)[:, None])
