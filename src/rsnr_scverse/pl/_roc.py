"""ROC curves of the held-out scores."""

from itertools import cycle

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes

from .. import get
from ._cv_choices import panel_size, pick
from ._style import GREY, LINE_STYLES, add_legend, canvas, colors_of, label, shorten

FALSE_POSITIVE_RATES = np.linspace(0, 1, 501)


def roc(
    adata: AnnData,
    *,
    classifier: str | None = None,
    n_genes: int | str | None = None,
    group: str | None = None,
    key: str = "classify",
    ax: Axes | None = None,
) -> Axes:
    """Draw each method's ROC curve, averaged over the splits.

    Where a test part lacks a class, as in leave-one-out, the scores of all splits make one curve.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.classify`.
    classifier
        One of the classifiers that were tried; by default the first.
    n_genes
        One of the numbers of genes that were tried; by default the middle one.
    group
        The class to tell from the rest. By default the positive one, or with more than two the mean of all.
    key
        Where in `uns` the result is.
    ax
        Axes to draw on.

    Returns
    -------
    The Axes.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.classify(adata, "label", classifiers="lda", n_splits=10)
    >>> ax = rs.pl.roc(adata)
    """
    summary = get.cv_summary(adata, key=key)
    settings = pick(pick(summary, "classifier", classifier), "n_genes", n_genes)
    setting = settings.iloc[0]
    scores = get.cv_predictions(
        adata, classifier=setting["classifier"], n_genes=setting["n_genes"], per="class", key=key
    )
    group = summary.attrs.get("positive") if group is None else str(group)
    if group is not None:
        scores = pick(scores, "group", group)
    scores = scores.assign(is_positive=scores["label"] == scores["group"])
    parts = ["group"] if setting["pooled"] else ["group", "split"]
    curves = {
        method: [_curve(part) for _, part in rows.groupby(parts, observed=True) if part["is_positive"].nunique() == 2]
        for method, rows in scores.groupby("method", sort=False, observed=True)
    }
    if not all(curves.values()):
        raise ValueError(f"The test parts never held both {group or 'a class'} and another. Use more splits.")
    target = "mean over classes" if group is None else f"detecting {shorten(group)}"
    with canvas(ax, 3.4, 3.4, f"{setting['classifier']}, {panel_size(settings)}: {target}") as ax:
        ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)
        lines = []
        for (method, color), style in zip(colors_of(curves).items(), cycle(LINE_STYLES)):
            rates = np.mean([np.interp(FALSE_POSITIVE_RATES, *curve) for curve in curves[method]], axis=0)
            area = np.mean([np.trapezoid(tpr, fpr) for fpr, tpr in curves[method]])
            text = f"{label(method)} (AUC {area:.3f})"
            lines += ax.plot([0, *FALSE_POSITIVE_RATES], [0, *rates], color=color, linestyle=style, label=text)
        ax.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        add_legend(ax, lines)
    return ax


def _curve(part: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the false and true positive rates at each distinct score."""
    level = np.unique(-part["score"].to_numpy(), return_inverse=True)[1] + 1
    positive = part["is_positive"].to_numpy()
    false, true = (np.bincount(level, weights=side).cumsum() for side in (~positive, positive))
    return false / false[-1], true / true[-1]
