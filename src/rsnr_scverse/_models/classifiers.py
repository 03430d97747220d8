"""The classifiers by name, and the adapter that lets any scikit-learn estimator stand among them."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from .._checks import check_choice
from . import ensemble, forest, linear, neighbours, svm
from .fitting import Classifier, State, Training, two_sided

CLASSIFIERS = {
    "svm": Classifier(svm.fit_linear_svm, svm.score_linear_svm, standardises=True),
    "svm_rbf": Classifier(svm.fit_rbf_svm, svm.score_rbf_svm, standardises=True, most_samples=50_000),
    "knn": Classifier(neighbours.fit_knn, neighbours.score_knn, most_samples=200_000),
    "rf": Classifier(forest.fit_forest, forest.score_forest),
    "lda": Classifier(linear.fit_lda, linear.score_linear, standardises=True),
    "nb": Classifier(linear.fit_naive_bayes, linear.score_naive_bayes, standardises=True),
    "logistic": Classifier(linear.fit_logistic, linear.score_linear, standardises=True),
    "ensemble": Classifier(ensemble.fit_ensemble, ensemble.score_ensemble, standardises=True),
}


def read_classifiers(classifiers: str | Iterable[str] | Mapping[str, Any], n_training: int) -> dict[str, Classifier]:
    """Look up names, wrap estimators, and refuse a classifier that cannot take so many samples."""
    if isinstance(classifiers, str):
        classifiers = [classifiers]
    if hasattr(classifiers, "fit") or not isinstance(classifiers, Iterable):
        classifiers = [classifiers]  # type: ignore[list-item]
    pairs = classifiers.items() if isinstance(classifiers, Mapping) else [(name, name) for name in classifiers]
    found = {}
    for name, choice in pairs:
        if not isinstance(name, str):
            raise TypeError(f"Classifiers need names, which {name!r} is not. Pass {{'name': estimator}}.")
        found[name] = _look_up(choice, n_training) if isinstance(choice, str) else _wrap(name, choice)
    if not found:
        raise ValueError(f"classifiers is empty. Choose from: {', '.join(CLASSIFIERS)}.")
    return found


def _look_up(name: str, n_training: int) -> Classifier:
    check_choice(name, CLASSIFIERS, "classifier")
    most = CLASSIFIERS[name].most_samples
    if most is not None and n_training > most:
        raise ValueError(
            f"The time of {name!r} grows with the square of the samples, so it trains on at most {most:,}, "
            f"not {n_training:,}. Use another classifier, such as 'lda' or 'logistic', or a subsample."
        )
    return CLASSIFIERS[name]


def _wrap(name: str, estimator: Any) -> Classifier:
    from sklearn.base import is_regressor

    needed = ("fit", "predict", "get_params")
    if isinstance(estimator, type) or not all(hasattr(estimator, need) for need in needed) or is_regressor(estimator):
        raise TypeError(
            f"Classifier {name!r} is {estimator!r}. Pass an instance of a scikit-learn classifier, "
            "such as LogisticRegression()."
        )
    return Classifier(partial(_fit_estimator, estimator), _score_estimator, decide=_ask_estimator)


def _fit_estimator(template: Any, training: Training) -> State:
    from sklearn.base import clone

    estimator = clone(template)
    unseeded = [
        name for name, value in estimator.get_params().items() if name.endswith("random_state") and value is None
    ]
    estimator.set_params(**dict.fromkeys(unseeded, training.seed))
    estimator.fit(training.values, training.codes)
    return {"estimator": estimator, "n_classes": training.n_classes}


def _score_estimator(state: State, values: np.ndarray) -> np.ndarray:
    estimator = state["estimator"]
    if hasattr(estimator, "predict_proba"):
        shares = estimator.predict_proba(values)
    elif hasattr(estimator, "decision_function"):
        margins = estimator.decision_function(values)
        return two_sided(margins) if margins.ndim == 1 else margins
    else:
        shares = np.eye(state["n_classes"])[_ask_estimator(state, values)]
    return np.log(np.maximum(np.asarray(shares, dtype=np.float64), np.finfo(np.float64).tiny))


def _ask_estimator(state: State, values: np.ndarray) -> np.ndarray:
    return np.ravel(state["estimator"].predict(values)).astype(np.intp)
