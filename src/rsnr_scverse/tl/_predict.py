"""Applying a stored panel to new samples."""

from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from .._checks import check_choice
from .._inputs.expression import choose_matrix
from .._models.classifiers import CLASSIFIERS
from .._models.cohort import LEAST_COHORT, holds_several_classes, normal_scores, score_cohort
from .._models.fitting import one_blas_thread, softmax
from .._models.model import apply_model
from .._models.profile import find_unfamiliar, measure_shift, move_profile, score_markers
from .._results.entries import Entry
from .._results.panel import read_panel
from .._results.predictions import claim_predictions, write_predictions
from ._panel_scale import NewSamples, as_profiled, read_new_samples
from ._predict_checks import (
    check_absent,
    check_agreement,
    check_direction,
    check_levelled,
    check_missing,
    check_not_centred,
    check_shift,
    check_sizes,
    warn_of_absent,
)

_ONE_BY_ONE = (
    "classify each sample on its own with align='sample'. Samples from another laboratory or platform then need "
    "check_scale=False, and more of their calls are wrong."
)


def predict(
    adata: AnnData,
    trained: AnnData,
    *,
    align: Literal["sample", "cohort"] = "sample",
    key: str = "panel",
    layer: str | None = None,
    use_raw: bool = False,
    scale: Literal["auto", "log2", "log1p", "ln", "log10", "linear"] = "auto",
    check_scale: bool = True,
    n_jobs: int | None = None,
    key_added: str | None = None,
    copy: bool = False,
) -> AnnData | None:
    """Classify new samples with a panel from :func:`~rsnr_scverse.tl.fit_panel`.

    Parameters
    ----------
    adata
        The new samples, best with all their genes, in any order. Up to half of the panel's genes may be absent.
    trained
        Holds the panel in `uns[key]`. Its samples are not needed.
    align
        `"sample"` classifies each sample on its own, whatever its overall level, depth, unit or base of
        logarithm. `"cohort"` is for another laboratory or platform. It compares the new samples with each other,
        gene by gene, so it needs at least 10 of them, of more than one class.
    key
        The panel's key in `trained.uns`.
    layer
        The layer of `adata` to read in place of `X`.
    use_raw
        Whether to read `adata.raw`.
    scale
        The scale of the values. `"auto"` refuses raw counts of unequal depth where they cannot be aligned.
    check_scale
        Whether to refuse calls that cannot be trusted: with `"sample"`, of samples that differ from the
        training data gene by gene; with `"cohort"`, of a cohort that seems to hold one class, or that is better
        classified sample by sample; with both, of values that run backwards, as Ct values do.
    n_jobs
        The number of threads that read the data; by default all cores.
    key_added
        The name of the slots, in place of `"predicted"`.
    copy
        Whether to return a changed copy.

    Returns
    -------
    A copy if `copy=True`, else `None`. These slots are written:

    `obs["predicted"]`
        The class; missing for a sample without a value in any gene of the panel.
    `obs["predicted_confidence"]`
        That class's probability. It is calibrated for samples like those of the training study.
    `obs["predicted_unfamiliar"]`
        Whether the sample is unlike its predicted class, and so may belong to none of the panel's classes.
    `obsm["predicted_probabilities"]`
        The probabilities of all classes, in the order of `uns["predicted_probabilities"]["classes"]`.

    See Also
    --------
    rsnr_scverse.get.validation : How good the predictions are, where the true classes are known.
    rsnr_scverse.pp.collapse_probes : Gives two cohorts the same gene names.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> trained, new = adata[:60].copy(), adata[60:].copy()
    >>> rs.tl.fit_panel(trained, "label")
    >>> rs.tl.predict(new, trained)
    >>> new.obsm["predicted_probabilities"].shape
    (19, 2)
    """
    name = claim_predictions(adata, key_added, copy=copy)
    check_choice(align, ("sample", "cohort"), "align")
    panel = read_panel(trained, key)
    if not adata.n_obs:
        raise ValueError("adata has no samples to predict. Check how it was subset.")
    present = check_absent(panel, choose_matrix(adata, layer, use_raw)[1].index)
    alone = align == "sample"
    new = read_new_samples(adata, panel, alone=alone, layer=layer, use_raw=use_raw, scale=scale, n_jobs=n_jobs)
    kept = ~check_missing(new.given, present, adata.obs_names, panel["genes"])
    new = NewSamples(*(part[kept] for part in new))
    profile, profiled = panel["profile"], as_profiled(panel["alignment"], new.aligned)
    if check_scale:
        check_direction(panel, new)
    with one_blas_thread():
        if alone:
            shift = measure_shift(profile, profiled)
            if check_scale:
                check_not_centred(panel, new.given)
                check_sizes(panel, new)
                check_shift(shift, adata.obs_names[kept])
                check_levelled(panel, new)
            foreign = shift.foreign
            predicted, scores = _classify_alone(panel, new, profiled, foreign & new.by_place)
        else:
            predicted, scores = _classify_together(panel, new, profiled, check_scale)
            profiled = profiled if new.by_place.all() else new.aligned
            profile, foreign = move_profile(profile, profiled, predicted), np.zeros(len(profiled), bool)
    warn_of_absent(panel, present)

    codes, shares = np.full(adata.n_obs, -1), np.full((adata.n_obs, scores.shape[1]), np.nan)
    codes[kept], shares[kept] = predicted, softmax(scores)
    unfamiliar = None
    if "furthest" in profile:
        unfamiliar = np.zeros(adata.n_obs, bool)
        unfamiliar[kept] = foreign | find_unfamiliar(profile, profiled, predicted)
    classes = pd.Categorical.from_codes(codes, panel["classes"].tolist())
    params = {"align": align, "key": key, "check_scale": bool(check_scale), "n_absent": int((~present).sum())}
    return write_predictions(adata, name, params, classes, shares, unfamiliar, copy=copy)


def _classify_alone(
    panel: Entry, new: NewSamples, profiled: np.ndarray, foreign: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    classifier = CLASSIFIERS[panel["params"]["classifier"]]
    predicted, scores = apply_model(panel["model"], classifier, new.aligned[:, : len(panel["genes"])])
    scores = scores * panel["sharpness"]
    if foreign.any():
        scores[foreign] = score_markers(panel["profile"], profiled[foreign])
        predicted[foreign] = scores[foreign].argmax(axis=1)
    return predicted, scores


def _classify_together(
    panel: Entry, new: NewSamples, profiled: np.ndarray, check: bool
) -> tuple[np.ndarray, np.ndarray]:
    if "patterns" not in panel:
        raise ValueError("Panels from release 0.1.0 do not hold what align='cohort' needs. Run rs.tl.fit_panel again.")
    if len(profiled) < LEAST_COHORT:
        raise ValueError(
            f"align='cohort' compares the new samples with each other, so it needs at least {LEAST_COHORT}, not "
            f"{len(profiled)}. Add samples from the same laboratory, or {_ONE_BY_ONE}"
        )
    n_genes = len(panel["genes"])
    measured = ~np.isnan(new.given).all(axis=0)
    patterns, ranked = panel["patterns"][:, measured], normal_scores(new.aligned[:, :n_genes][:, measured])
    scores = score_cohort(patterns, ranked)
    predicted = scores.argmax(axis=1)
    # Without reference genes, the samples' levels say nothing about their classes.
    places = profiled if new.by_place.all() else None
    if check and places is not None and not (shift := measure_shift(panel["profile"], places)).is_general:
        check_agreement(_classify_alone(panel, new, places, shift.foreign)[0], predicted)
    if check and not holds_several_classes(patterns, ranked, predicted, panel["profile"], places):
        raise ValueError(
            "The new samples show no sign of holding more than one class, and align='cohort' would cut a single "
            "class in two. Or the panel's genes do not tell the classes apart on this platform. If you know that "
            f"the classes are mixed, keep align='cohort' and add check_scale=False. Otherwise {_ONE_BY_ONE}"
        )
    return predicted, scores
