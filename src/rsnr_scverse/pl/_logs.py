"""Linear intensities on a scale that a plot can show."""

import numpy as np


def as_logs(values: np.ndarray) -> np.ndarray:
    """Take log2, after an offset that keeps zeros and negative values just under the small positive ones."""
    positive = values[values > 0]
    return np.log2(np.maximum(values, 0) + (np.quantile(positive, 0.05) if len(positive) else 1))
