"""How well a panel did on a cohort whose classes are known."""

import numpy as np
import pandas as pd
from anndata import AnnData

from .._checks import listed
from .._models.metrics import area_interval, check_confidence, roc_auc, wilson_interval
from .._results.predictions import read_predictions
from .._warn import warn


def validation(adata: AnnData, groupby: str, *, confidence: float = 0.95, key: str = "predicted") -> pd.DataFrame:
    """Compare the predictions of :func:`~rsnr_scverse.tl.predict` with the true classes.

    The figures hold for new patients only if these samples had no part in fitting the panel. The intervals
    take the samples to be independent, so they are too narrow for many cells of few patients.

    Parameters
    ----------
    adata
        Holds the predictions.
    groupby
        The column of `obs` with the true classes. Samples without one of the panel's classes, or without a
        prediction, are left out and counted in a warning.
    confidence
        The level of the intervals.
    key
        The predictions' column in `obs`.

    Returns
    -------
    A row for each class (`group`), with its number of samples `n` and

    `sensitivity`
        The share of its samples that were given this class, with Wilson's interval in `sensitivity_low` and
        `sensitivity_high`.
    `specificity`
        The share of the other samples that were not given this class, likewise.
    `roc_auc`
        The area under its ROC curve against the rest, with Newcombe's score interval.

    A figure is NaN if the cohort lacks the samples that it needs. `attrs` holds the overall `error` and the
    `balanced_error`, which weighs all classes alike.

    See Also
    --------
    rsnr_scverse.pl.confusion : Draws true against predicted classes.
    rsnr_scverse.pl.roc : Draws the ROC curves.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> trained, new = adata[:50].copy(), adata[50:].copy()
    >>> rs.tl.fit_panel(trained, "label")
    >>> rs.tl.predict(new, trained)
    >>> int(rs.get.validation(new, "label")["n"].sum())
    29
    """
    check_confidence(confidence)
    classes, labels, predicted, shares = read_predictions(adata, groupby, key)
    known = np.isin(labels, classes)
    if n_left_out := adata.n_obs - known.sum():
        others = "" if known.all() else f" The panel does not know {listed(pd.unique(labels[~known]))}."
        warn(f"Left out {n_left_out} of {adata.n_obs} samples that lack a prediction or a known class.{others}")
    labels, predicted, shares = labels[known], predicted[known], shares[known]
    rows = []
    for code, name in enumerate(classes):
        own, called = labels == name, predicted == name
        figures = {
            "sensitivity": _rate(called[own], confidence),
            "specificity": _rate(~called[~own], confidence),
            "roc_auc": _area(own, shares[:, code], confidence),
        }
        rows.append({"group": name, "n": int(own.sum())})
        for figure, numbers in figures.items():
            rows[-1] |= dict(zip([figure, f"{figure}_low", f"{figure}_high"], numbers, strict=True))
    table = pd.DataFrame(rows)
    table.attrs = {
        "error": float(np.mean(labels != predicted)),
        "balanced_error": float(1 - table["sensitivity"].mean()),
    }
    return table


def _rate(hits: np.ndarray, confidence: float) -> list[float]:
    return [hits.mean(), *wilson_interval(hits.mean(), len(hits), confidence)] if len(hits) else [np.nan] * 3


def _area(own: np.ndarray, shares: np.ndarray, confidence: float) -> list[float]:
    area = roc_auc(own.astype(int), np.column_stack([-shares, shares]))
    return [np.nan] * 3 if np.isnan(area) else [area, *area_interval(area, own.sum(), (~own).sum(), confidence)]
