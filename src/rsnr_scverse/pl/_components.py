"""The two main directions in which samples differ."""

import numpy as np
import pandas as pd

from .._blocks import GeneSource, evenly_spaced
from ._logs import as_logs

MOST_VALUES = 1 << 24
N_VARIABLE_GENES = 500


def read_overview(source: GeneSource, *, linear: bool) -> pd.DataFrame:
    """Return samples × genes on a logarithmic scale: all genes, or in a large study evenly spaced ones."""
    values = source.columns(evenly_spaced(source.shape[1], max(MOST_VALUES // source.shape[0], 2)))
    values = np.where(np.isfinite(values), values, np.nan)
    return pd.DataFrame(as_logs(values) if linear else values)


def principal_components(values: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the samples' scores on two components of the most variable genes, and their shares of the variance."""
    centred = (values - values.mean()).fillna(0).to_numpy()
    chosen = centred[:, np.argsort(-centred.var(axis=0), kind="stable")[:N_VARIABLE_GENES]]
    # Two columns of zeros give even a single gene two components.
    chosen = np.pad(chosen, ((0, 0), (0, 2)))
    variances, directions = np.linalg.eigh(chosen.T @ chosen)
    scores = chosen @ directions[:, :-3:-1]
    scores *= np.sign(scores[np.abs(scores).argmax(axis=0), [0, 1]])
    return scores, np.maximum(variances[:-3:-1], 0) / (variances.sum() or 1)
