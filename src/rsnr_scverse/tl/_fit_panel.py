"""One final gene panel and its classifier."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from .._checks import check_choice
from .._inputs.expression import choose_matrix, read_expression
from .._inputs.labels import Labels, read_labels
from .._methods import read_methods
from .._models.classifiers import read_classifiers
from .._models.evaluation import Experiment, make_plan
from .._models.fitting import one_blas_thread
from .._models.model import fit_models
from .._models.preprocessing import MODES
from .._models.scale_check import describe_scale
from .._models.selection import CONSENSUS
from .._results.entries import as_texts
from .._results.normalization import counts_layer_of
from .._results.panel import claim_panel, write_panel
from ._depth import describe_depth
from ._experiment import read_sizes, read_units


def fit_panel(
    adata: AnnData,
    groupby: str,
    *,
    method: str = "consensus",
    classifier: str = "ensemble",
    n_genes: int | Literal["auto"] = 20,
    groups: Literal["all"] | Sequence[str] = "all",
    split_by: str | None = None,
    preprocess: Literal["robust", "standard"] | None = "robust",
    greedy: bool = True,
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | np.ndarray | None = None,
    scale: Literal["auto", "log2", "log1p", "linear"] = "auto",
    rng: int | np.random.Generator | None = 0,
    n_jobs: int | None = None,
    key_added: str | None = None,
    copy: bool = False,
) -> AnnData | None:
    """Choose genes and fit a classifier on all samples, for :func:`~rsnr_scverse.tl.predict` to apply.

    This gives no estimate of the error. :func:`~rsnr_scverse.tl.classify` with the same settings does.

    Parameters
    ----------
    adata
        Samples × genes. Missing values are allowed.
    groupby
        The column of `obs` that holds the classes.
    method
        How to choose genes: one of the `methods` of :func:`~rsnr_scverse.tl.classify`. `"consensus"`
        combines robust SAM, RSNR and POS, and avoids redundant genes.
    classifier
        One of its named `classifiers`. `"ensemble"` averages a forest and a logistic regression.
        `"knn"` stores the panel genes' values of all samples, and `"svm_rbf"` those of some.
    n_genes
        The number of genes, in total over all classes. `"auto"` picks 5, 10, 20, 30 or 50 by five-fold
        cross-validation.
    split_by
        A column of `obs`, such as the patient, whose samples stay in one fold of `n_genes="auto"`.
    groups, preprocess, greedy, layer, use_raw, mask_var, scale, rng, n_jobs
        As in :func:`~rsnr_scverse.tl.classify`.
    key_added
        The key in `uns` and the column in `var`, in place of `"panel"`.
    copy
        Whether to return a changed copy.

    Returns
    -------
    A copy if `copy=True`, else `None`. Two slots are written:

    `uns["panel"]`
        `genes` (best first), `classes`, `params` and the fitted model, as plain arrays.
    `var["panel"]`
        Whether a gene is in the panel.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.fit_panel(adata, "label")
    >>> int(adata.var["panel"].sum())
    20
    """
    key = claim_panel(adata, key_added, copy=copy)
    check_choice(preprocess, MODES, "preprocess")
    _check_single(method, classifier, n_genes)
    methods = read_methods(method, also=[CONSENSUS])
    labels = read_labels(adata, groupby, groups)
    units = read_units(adata, split_by, labels)
    classifiers = list(read_classifiers(classifier, len(units)).values())
    expression = read_expression(
        adata, layer=layer, use_raw=use_raw, mask_var=mask_var, scale=scale, rows=labels.rows, n_jobs=n_jobs
    )
    sizes, tune = read_sizes(n_genes, len(expression.var_names))
    experiment = Experiment(
        expression.source, labels.codes, units, methods, classifiers, sizes, tune, preprocess, greedy, n_jobs
    )
    seed = int(np.random.default_rng(rng).integers(2**31))
    with one_blas_thread():
        plan = make_plan(experiment, np.ones((1, len(units)), dtype=bool), np.array([seed]))
        genes = plan.genes[0, 0, : plan.n_genes.item()]
        values = expression.source.columns(genes)
        (model,) = fit_models(values, labels.codes, classifiers, preprocess=preprocess, seed=seed, n_jobs=n_jobs)

    params = {
        "groupby": groupby,
        "method": method,
        "classifier": classifier,
        "n_genes": len(genes),
        "auto": tune,
        "preprocess": preprocess,
        "greedy": bool(greedy),
        "layer": layer,
        "use_raw": bool(use_raw),
        "scale": expression.scale,
    }
    entry = {
        "genes": as_texts(expression.var_names[genes]),
        "classes": _class_labels(adata.obs[groupby], labels),
        "model": model,
        "profile": describe_scale(values, labels.codes),
    }
    if counts_layer_of(adata) and expression.scale == "log1p":
        entry["depth"] = describe_depth(expression, choose_matrix(adata, layer, use_raw)[1].index)
    return write_panel(adata, key, params, entry, copy=copy)


def _class_labels(column: pd.Series, labels: Labels) -> np.ndarray:
    """Keep numbers and booleans as they are, so that predictions can be compared with such labels."""
    first = labels.rows[np.unique(labels.codes, return_index=True)[1]]
    values = pd.Index(column.iloc[first].tolist())
    return values.to_numpy() if values.dtype.kind in "biuf" else as_texts(labels.names)


def _check_single(method: object, classifier: object, n_genes: object) -> None:
    if not isinstance(classifier, str):
        raise TypeError(
            f"classifier must be one name, not {classifier!r}: a panel is stored without pickle. For your "
            "own estimator, make a Pipeline of rs.RobustSelector, rs.RobustPreprocessor and it."
        )
    for name, value in (("method", method), ("n_genes", n_genes)):
        if np.iterable(value) and not isinstance(value, str):
            raise TypeError(f"A panel has one {name}, not {value!r}. Compare several with rs.tl.classify.")
