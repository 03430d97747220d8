"""From the splitting arguments of `classify` to checked splits."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
from anndata import AnnData

from .._checks import check_count, listed
from .._inputs.labels import Labels
from .._models import splits as splitting
from .._models.splits import LEAST_IN_TRAINING, Splits


def make_splits(
    adata: AnnData,
    labels: Labels,
    units: np.ndarray,
    *,
    cv: Any,
    n_splits: int,
    test_size: float,
    split_by: str | None,
    seed: int,
) -> Splits:
    """Draw or read the splits, and refuse any that would leak or that cannot be trained on."""
    codes, rng = labels.codes, np.random.default_rng(seed)
    _check_classes(labels, units, split_by)
    if cv is None:
        check_count(n_splits, "n_splits", 1, splitting.most_splits(len(codes)))
        if not isinstance(test_size, Real) or not 0 < test_size < 1:
            raise ValueError(f"test_size must be a share between 0 and 1, such as 0.3, not {test_size!r}.")
        splits = splitting.random_splits(codes, units, n_splits, test_size, rng)
    elif isinstance(cv, Integral):
        n_folds = check_count(cv, "cv", 2, min(units.max() + 1, splitting.most_splits(len(codes))))
        splits = splitting.folds(codes, units, n_folds, rng)
    elif hasattr(cv, "split") and not isinstance(cv, str | type):
        pairs = splitting.ask_splitter(cv, codes, None if split_by is None else units, seed)
        splits = splitting.from_positions(pairs, len(codes))
    elif isinstance(cv, Iterable) and not isinstance(cv, str):
        splits = Splits(*(part[:, labels.rows] for part in splitting.from_positions(cv, adata.n_obs)))
    else:
        raise TypeError(
            f"cv must be a scikit-learn splitter such as LeaveOneOut(), a number of folds, "
            f"or pairs of training and test positions, not {cv!r}."
        )
    _check_parts(splits, labels, units, split_by)
    return splits


def _check_classes(labels: Labels, units: np.ndarray, split_by: str | None) -> None:
    for code, name in enumerate(labels.names):
        own = units[labels.codes == code]
        if len(own) <= LEAST_IN_TRAINING:
            raise ValueError(
                f"Class {name!r} has {len(own)} samples, too few to cross-validate: that takes "
                f"{LEAST_IN_TRAINING} to train on and 1 to test. Add samples, or leave it out with groups=."
            )
        if own.min() == own.max():
            raise ValueError(
                f"All samples of class {name!r} have the same {split_by!r}, so it cannot be both trained on "
                "and tested. Choose another split_by, or leave the class out with groups=."
            )


def _check_parts(splits: Splits, labels: Labels, units: np.ndarray, split_by: str | None) -> None:
    counts = splitting.count_classes(splits.training, labels.codes)
    for number, (training, test) in enumerate(zip(*splits, strict=True)):
        if (short := counts[number] < LEAST_IN_TRAINING).any():
            raise ValueError(
                f"Split {number} leaves fewer than {LEAST_IN_TRAINING} samples of "
                f"{listed(np.array(labels.names)[short])} to train on. "
                "Use smaller test parts, or leave the class out with groups=."
            )
        if not test.any():
            raise ValueError(f"Split {number} has no sample to test. Choose another cv or split_by.")
        if (training & test).any():
            raise ValueError(f"Split {number} of cv tests samples that it trains on. Keep the parts apart.")
        if split_by is not None and np.isin(units[test], units[training]).any():
            raise ValueError(
                f"Split {number} of cv has samples of one {split_by!r} on both sides. Use a splitter that "
                "honours groups, such as LeaveOneGroupOut() or StratifiedGroupKFold(), or a number of folds."
            )
