"""Training and test parts. A unit is what stays on one side: a sample, or all samples of a patient."""

import warnings
from collections.abc import Iterable
from copy import copy
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from .fitting import number_by_appearance

LEAST_IN_TRAINING = 2
MOST_SPLITS = 100_000
MOST_SPLITS_TIMES_SAMPLES = 1_000_000_000
_SAMPLES_TO_TEST, _MOST_REPEATS = 300, 4


class Splits(NamedTuple):
    """Two boolean arrays of splits × samples."""

    training: np.ndarray
    test: np.ndarray


def most_splits(n_samples: int) -> int:
    """Give the number of splits that may be asked for."""
    return min(MOST_SPLITS, MOST_SPLITS_TIMES_SAMPLES // n_samples)


def count_classes(parts: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Count the samples of each class in each part, as parts × classes."""
    return np.array([np.bincount(codes[part], minlength=codes.max() + 1) for part in parts])


def random_splits(
    codes: np.ndarray, units: np.ndarray, n_splits: int, test_size: float, rng: np.random.Generator
) -> Splits:
    """Draw the same share of each class's units for testing, but never none or nearly all of them."""
    strata = _stratify(codes, units)
    members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    kept = 1 if len(strata) < len(codes) else LEAST_IN_TRAINING
    quotas = [min(max(round(test_size * len(own)), 1), max(len(own) - kept, 0)) for own in members]
    test = np.zeros((n_splits, len(codes)), dtype=bool)
    for part in test:
        # Units of uneven size or of several classes can leave too little of a class to train on.
        for _ in range(50):
            tested = np.zeros(len(strata), dtype=bool)
            for own, quota in zip(members, quotas, strict=True):
                tested[rng.choice(own, quota, replace=False)] = True
            part[:] = tested[units]
            if count_classes(~part[None], codes).min() >= LEAST_IN_TRAINING:
                break
        else:
            break  # The caller's check of the splits names the class.
    return Splits(~test, test)


def folds(codes: np.ndarray, units: np.ndarray, n_folds: int, rng: np.random.Generator) -> Splits:
    """Deal the units of each class into folds, each of which is tested once."""
    strata = _stratify(codes, units)
    fold_of = np.empty(len(strata), dtype=np.intp)
    fold_of[np.lexsort([rng.random(len(strata)), strata])] = np.arange(len(strata)) % n_folds
    test = fold_of[units] == np.arange(min(n_folds, len(strata)))[:, None]
    return Splits(~test, test)


def repeated_folds(codes: np.ndarray, units: np.ndarray, n_folds: int, least: int, rng: np.random.Generator) -> Splits:
    """Deal folds, several times if the samples are few. Keep those that leave `least` of each class to train on."""
    n_repeats = int(np.clip(_SAMPLES_TO_TEST // len(codes), 1, _MOST_REPEATS))
    test = np.vstack([folds(codes, units, n_folds, rng).test for _ in range(n_repeats)])
    test = test[count_classes(~test, codes).min(axis=1) >= least]
    return Splits(~test, test)


def inner_folds(training: np.ndarray, codes: np.ndarray, units: np.ndarray, seed: int) -> Splits:
    """Cut a training part into five folds, and keep those that leave enough of each class to train on."""
    own_units = np.unique(units[training], return_inverse=True)[1]
    inner = folds(codes[training], own_units, 5, np.random.default_rng(seed))
    usable = count_classes(inner.training, codes[training]).min(axis=1) >= LEAST_IN_TRAINING
    if not usable.any():
        raise ValueError(
            f"n_genes='auto' cross-validates within the training samples, and classes of "
            f"{np.bincount(codes[training]).tolist()} samples are too few for that. Give a number of genes."
        )
    test = np.zeros((usable.sum(), len(codes)), dtype=bool)
    test[:, training] = inner.test[usable]
    return Splits(training & ~test, test)


def ask_splitter(splitter: Any, codes: np.ndarray, groups: np.ndarray | None, seed: int) -> Iterable[Any]:
    """Get the pairs of positions from a scikit-learn splitter, seeding it if it shuffles without a seed."""
    if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
        splitter = copy(splitter)
        splitter.random_state = seed
    with warnings.catch_warnings():
        # The splits are checked against the groups afterwards, with a clearer message.
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        try:
            yield from splitter.split(np.empty((len(codes), 1)), number_by_appearance(codes)[codes], groups)
        except ValueError as error:
            hint = " Name the column of groups in split_by." if "groups" in str(error) and groups is None else ""
            raise ValueError(f"cv={splitter!r} cannot split these samples: {error}{hint}") from error


def from_positions(pairs: Iterable[Any], n_samples: int) -> Splits:
    """Turn pairs of training and test positions into splits."""
    masks = []
    for pair in islice(pairs, most_splits(n_samples) + 1):
        masks.append(np.zeros((2, n_samples), dtype=bool))
        try:
            training, test = pair
            masks[-1][0, training] = masks[-1][1, test] = True
        except (IndexError, TypeError, ValueError) as error:
            raise ValueError(
                f"cv must give pairs of training and test positions below {n_samples}, but: {error}"
            ) from error
    if not 0 < len(masks) <= most_splits(n_samples):
        raise ValueError(f"cv must give between 1 and {most_splits(n_samples):,} splits of {n_samples:,} samples.")
    return Splits(*np.stack(masks, axis=1))


def _stratify(codes: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Put each unit with the rarest class that it holds, so that rare classes reach both sides."""
    codes = number_by_appearance(codes)[codes]
    n_classes = codes.max() + 1
    unit, code = np.divmod(np.unique(units * n_classes + codes), n_classes)
    rarity = np.argsort(np.argsort(np.bincount(code), kind="stable"))
    strata = np.full(units.max() + 1, n_classes)
    np.minimum.at(strata, unit, rarity[code])
    return strata
