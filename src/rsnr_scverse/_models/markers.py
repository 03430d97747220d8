"""What each gene of a panel contributes, for any classifier."""

import numpy as np
import pandas as pd

from .._blocks import evenly_spaced
from .fitting import Classifier, State
from .metrics import log_odds
from .model import apply_model
from .profile import describe_classes

_MOST_SAMPLES = 40


def describe_markers(
    model: State, classifier: Classifier, values: np.ndarray, codes: np.ndarray, sharpness: float
) -> pd.DataFrame:
    """Give the class that each gene marks (`code`), whether it is `higher` there, and its `weight`.

    The weight is the mean rise in that class's log-odds when the gene alone moves from the other classes'
    level to this class's.
    """
    centres = describe_classes(values, codes)["centres"]
    others = (centres.sum(axis=0) - centres) / (len(centres) - 1)
    # Of two classes, each gene marks both. The one in which it is higher is named.
    marked = (centres if len(centres) == 2 else np.abs(centres - others)).argmax(axis=0)
    samples, weights = values[evenly_spaced(len(values), _MOST_SAMPLES)], []
    for gene, code in enumerate(marked):
        both = np.vstack([samples, samples])
        both[:, gene] = np.repeat([others[code, gene], centres[code, gene]], len(samples))
        odds = log_odds(sharpness * apply_model(model, classifier, both)[1])[:, code]
        weights.append(float(np.mean(odds[len(samples) :] - odds[: len(samples)])))
    higher = (centres > others)[marked, np.arange(len(marked))]
    return pd.DataFrame({"code": marked, "higher": higher, "weight": weights})
