"""Applying a stored panel to new samples."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from .._checks import listed
from .._inputs.expression import choose_matrix, read_expression
from .._models.classifiers import CLASSIFIERS
from .._models.fitting import one_blas_thread, softmax
from .._models.model import apply_model
from .._models.scale_check import find_other_scale
from .._results.normalization import counts_layer_of
from .._results.panel import claim_predictions, read_panel, write_predictions
from .._warn import warn
from ._depth import match_depth


def predict(
    adata: AnnData,
    trained: AnnData,
    *,
    key: str = "panel",
    layer: str | None = None,
    use_raw: bool = False,
    scale: Literal["auto", "log2", "log1p", "linear"] = "auto",
    check_scale: bool = True,
    n_jobs: int | None = None,
    key_added: str | None = None,
    copy: bool = False,
) -> AnnData | None:
    """Classify new samples with a panel from :func:`~rsnr_scverse.tl.fit_panel`.

    Each sample is classified on its own, so one is enough. The values must have been measured and
    normalised like the training data: batch effects are not removed. If both went through
    :func:`~rsnr_scverse.pp.normalize_counts`, each sample is brought to the training data's depth.

    Parameters
    ----------
    adata
        The new samples. All genes of the panel must be in `var_names`, in any order.
    trained
        Holds the panel in `uns[key]`. Its samples are not needed.
    key
        The panel's key in `trained.uns`.
    layer
        The layer of `adata` to read in place of `X`.
    use_raw
        Whether to read `adata.raw`.
    scale
        The scale of the values. `"auto"` refuses raw counts of unequal depth.
    check_scale
        Whether to refuse data on plainly another scale than the training data, such as log against
        linear. If no more than half of the samples look so, they are named in a warning.
    n_jobs
        The number of threads that read the data; by default all cores.
    key_added
        The name of the slots, in place of `"predicted"`.
    copy
        Whether to return a changed copy.

    Returns
    -------
    A copy if `copy=True`, else `None`. Three slots are written:

    `obs["predicted"]`
        The class; missing for a sample without a value in any gene of the panel.
    `obs["predicted_confidence"]`
        That class's share of the classifier's support. It is not a calibrated probability.
    `obsm["predicted_probabilities"]`
        The shares of all classes, in the order of the categories of `obs["predicted"]`.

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
    panel = read_panel(trained, key)
    values = _read_values(adata, panel, layer=layer, use_raw=use_raw, scale=scale, n_jobs=n_jobs)
    empty = _check_missing(values, adata.obs_names, panel["genes"])
    if check_scale:
        _check_scale(panel, values[~empty], adata.obs_names[~empty])
    with one_blas_thread():
        predicted, scores = apply_model(panel["model"], CLASSIFIERS[panel["params"]["classifier"]], values)
    shares = np.where(empty[:, None], np.nan, softmax(scores))
    classes = pd.Categorical.from_codes(np.where(empty, -1, predicted), panel["classes"].tolist())
    return write_predictions(adata, name, classes, shares, copy=copy)


def _read_values(
    adata: AnnData,
    panel: Mapping[str, Any],
    *,
    layer: str | None,
    use_raw: bool,
    scale: Any,
    n_jobs: int | None,
) -> np.ndarray:
    if not adata.n_obs:
        raise ValueError("adata has no samples to predict. Check how it was subset.")
    genes = pd.Index(list(map(str, panel["genes"])))
    names = choose_matrix(adata, layer, use_raw)[1].index
    if len(absent := genes[~genes.isin(names)]):
        raise KeyError(
            f"{len(absent)} of the panel's {len(genes)} genes are not in var_names: {listed(absent)}. "
            "Use the same kind of identifier as in training, "
            "or fit the panel on the genes that both have (mask_var=)."
        )
    if scale == "auto" and len(names) == len(genes) and panel["profile"]["whole"] > 0.9:
        # Like the training data, these may be whole numbers, and sums of marker genes are no library sizes.
        scale = "linear"
    expression = read_expression(adata, layer=layer, use_raw=use_raw, scale=scale, n_jobs=n_jobs)
    values = expression.source.columns(expression.var_names.get_indexer(genes))
    if "depth" in panel and counts_layer_of(adata) and expression.scale == "log1p":
        return match_depth(values, expression, panel["depth"])
    return values


def _check_missing(values: np.ndarray, samples: pd.Index, genes: np.ndarray) -> np.ndarray:
    """Say where too much is missing, and mark the samples that have no value at all."""
    missing = np.isnan(values)
    if missing.all():
        raise ValueError("All values of the panel's genes are missing. Check the data, and layer=.")
    if len(values) > 1 and (unmeasured := missing.all(axis=0)).any():
        warn(f"No sample has a value for the panel's genes {listed(genes[unmeasured])}.")
    if (thin := missing.mean(axis=1) > 0.5).any():
        warn(
            f"Most of the panel's genes are missing in the samples {listed(samples[thin])}. "
            "Their predictions are weak, and a sample without any value gets none."
        )
    return missing.all(axis=1)


def _check_scale(panel: Mapping[str, Any], values: np.ndarray, samples: pd.Index) -> None:
    signs = find_other_scale(panel["profile"], values)
    odd = np.any(list(signs.values()), axis=0)
    if not odd.any():
        return
    finding = (
        f"{odd.sum()} of {len(odd)} samples seem to be on another scale than the panel's training data: "
        f"{listed(samples[odd], 5)}. They have {max(signs, key=lambda sign: signs[sign].sum())}."
    )
    if odd.mean() > 0.5:
        raise ValueError(
            f"{finding} Normalise and log them as the training data were, or pick that form with layer=. "
            "If the scale is right, pass check_scale=False."
        )
    warn(f"{finding} Many outliers can do that too. Check these samples.")
