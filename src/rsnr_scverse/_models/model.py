"""Preprocessing and a classifier together. Cross-validation and stored panels both go through here."""

from collections.abc import Iterable, Iterator

import numpy as np

from .fitting import Classifier, State, Training, number_by_appearance
from .preprocessing import Preprocess, clean, fit_cleaning


def fit_models(
    values: np.ndarray,
    codes: np.ndarray,
    classifiers: Iterable[Classifier],
    *,
    preprocess: Preprocess,
    seed: int,
    n_jobs: int | None,
) -> Iterator[State]:
    """Fit each classifier to training values, which may be missing, of classes that all occur."""
    cleaning = fit_cleaning(values, codes, preprocess)
    by_appearance = number_by_appearance(codes)
    for classifier in classifiers:
        # Ties must not follow the order of the categories. A user's priors or class weights must.
        numbers = by_appearance if classifier.decide is None else np.arange(len(by_appearance))
        standardise = classifier.standardises or preprocess is not None
        cleaned = clean(cleaning, values, standardise=standardise)
        fitted = classifier.fit(Training(cleaned, numbers[codes], len(numbers), seed, n_jobs))
        yield {"cleaning": cleaning, "standardise": standardise, "class_numbers": numbers, "fitted": fitted}


def apply_model(model: State, classifier: Classifier, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each sample's predicted class, and its scores as samples × classes."""
    cleaned = clean(model["cleaning"], values, standardise=bool(model["standardise"]))
    scores = classifier.score(model["fitted"], cleaned)
    decided = scores.argmax(axis=1) if classifier.decide is None else classifier.decide(model["fitted"], cleaned)
    numbers = model["class_numbers"]
    return np.argsort(numbers)[decided], scores[:, numbers]
