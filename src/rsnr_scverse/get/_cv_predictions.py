"""What cross-validation predicted for the samples that it held out."""

from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from .._checks import check_choice
from .._results.entries import as_texts
from .._results.validation import StoredValidation, repeat_rows


def cv_predictions(
    adata: AnnData,
    *,
    method: str | None = None,
    classifier: str | None = None,
    n_genes: int | Literal["auto"] | None = None,
    per: Literal["sample", "split", "class"] = "sample",
    key: str = "classify",
) -> pd.DataFrame:
    """Give the held-out predictions of :func:`~rsnr_scverse.tl.classify`.

    A sample that is wrong in every split and with every classifier may be mislabelled.

    Parameters
    ----------
    adata
        Holds the result.
    method, classifier, n_genes
        Keep only these; by default all.
    per
        What a row is; see below. Of a run with more than ten million scores, `"split"` and `"class"`
        cover only the first splits.
    key
        The result's key in `uns`.

    Returns
    -------
    A frame with `method`, `classifier`, `n_genes`, `sample`, its true `label` and `predicted`.

    `per="sample"`
        A row for each sample that was tested. `predicted` is the most frequent prediction, `n_tested`
        the number of splits and `error` the share of them that were wrong.
    `per="split"`
        A row for each `split` and test sample, with `correct`.
    `per="class"`
        A row for each `split`, test sample and class (`group`), with the `score` of that class against
        the rest: log-odds, or an SVM's margin. These give ROC curves.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.classify(adata, "label", methods="rsnr_mad", classifiers="lda", n_genes=20, n_splits=20)
    >>> always_wrong = rs.get.cv_predictions(adata).query("error == 1")
    """
    check_choice(per, ("sample", "split", "class"), "per")
    stored = StoredValidation(adata, key)
    settings = stored.settings(method, classifier, n_genes)
    if per == "sample":
        return _per_sample(stored, settings)
    rows = np.asarray(stored.entry["held_out_samples"])
    split = np.cumsum(stored.entry["splits"]["n_test"].to_numpy()).searchsorted(np.arange(len(rows)), "right")
    table = _list_samples(stored, settings, rows)
    table.insert(3, "split", np.tile(split, len(settings)))
    table["predicted"] = stored.named(stored.by_setting("held_out_predicted")[settings.index].ravel())
    if per == "split":
        return table.assign(correct=table["label"] == table["predicted"])
    groups = np.tile(np.arange(len(stored.classes)), len(table))
    scores = stored.by_setting("held_out_odds")[settings.index].ravel()
    return repeat_rows(table, len(stored.classes)).assign(group=stored.named(groups), score=scores)


def _list_samples(stored: StoredValidation, settings: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    table = repeat_rows(settings, len(rows))
    rows = np.tile(rows, len(settings))
    return table.assign(sample=as_texts(stored.entry["samples"].index)[rows], label=stored.named(stored.codes[rows]))


def _per_sample(stored: StoredValidation, settings: pd.DataFrame) -> pd.DataFrame:
    votes = stored.by_setting("votes")[settings.index]
    rows = np.flatnonzero(votes[0].any(axis=1))
    votes = votes[:, rows]
    n_tested = votes.sum(axis=2, dtype=np.int64)
    n_right = votes[:, np.arange(len(rows)), stored.codes[rows]]
    return _list_samples(stored, settings, rows).assign(
        predicted=stored.named(votes.argmax(axis=2).ravel()),
        n_tested=n_tested.ravel(),
        error=((n_tested - n_right) / n_tested).ravel(),
    )
