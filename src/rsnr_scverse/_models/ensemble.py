"""The mean of a random forest and a ridge logistic regression."""

import numpy as np

from .fitting import State, Training, log_shares, softmax
from .forest import fit_forest, vote_shares
from .linear import fit_logistic, score_linear


def fit_ensemble(training: Training) -> State:
    """Fit both members."""
    return {"forest": fit_forest(training), "logistic": fit_logistic(training, balanced=True)}


def score_ensemble(state: State, values: np.ndarray) -> np.ndarray:
    """Average the members' class shares."""
    logistic = softmax(score_linear(state["logistic"], values))
    return log_shares((vote_shares(state["forest"], values) + logistic) / 2)
