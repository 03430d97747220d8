"""Turn a classifier's scores into probabilities that held-out samples bear out."""

import numpy as np


def fit_sharpness(odds: np.ndarray, codes: np.ndarray, class_sizes: np.ndarray) -> float:
    """Give the factor on the scores that best predicts the true classes, from each class's held-out log-odds.

    One positive factor changes no call. As in Platt's method, a class of n samples can show a certainty of
    (n + 1) / (n + 2) at most, so that a small study without errors does not read as proof.
    """
    from scipy.optimize import minimize_scalar
    from scipy.special import log_expit, log_softmax

    scores = log_expit(odds.astype(np.float64))
    doubt = 1 / (class_sizes[codes, None] + 2)
    targets = np.where(codes[:, None] == np.arange(len(class_sizes)), 1 - doubt, doubt / (len(class_sizes) - 1))

    def loss(log_factor: float) -> float:
        return float(-(targets * log_softmax(np.exp(log_factor) * scores, axis=1)).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-12, 4), method="bounded").x))
