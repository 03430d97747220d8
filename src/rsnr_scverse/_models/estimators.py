"""Gene selection and robust preprocessing as steps of a scikit-learn `Pipeline`."""

from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .._blocks import open_genes
from .._checks import check_count, listed
from .._methods import read_methods
from .preprocessing import CLIP_MADS, OUTLIER_MADS, clean, fit_cleaning
from .selection import CONSENSUS, choose_genes


class _NeedsLabels(BaseEstimator):
    """A step that learns from classes and accepts missing values."""

    def _read_training(self, X: ArrayLike, y: ArrayLike, **options: Any) -> tuple[Any, np.ndarray, np.ndarray]:
        values, labels = validate_data(self, X, y, ensure_all_finite="allow-nan", ensure_min_samples=2, **options)
        check_classification_targets(labels)
        return values, *np.unique(labels, return_inverse=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


class RobustSelector(SelectorMixin, _NeedsLabels):
    """Keep the genes that a ranking method puts first, as :func:`~rsnr_scverse.tl.classify` does.

    It takes dense or sparse samples × genes values, which may be missing. Counts must be normalised first.

    Parameters
    ----------
    method
        Any of the `methods` of :func:`~rsnr_scverse.tl.classify`.
    n_genes
        The number of genes to keep, in total over all classes. If there are fewer, all are kept.
    greedy
        Whether RSNR and POS begin with the greedy subset.
    n_jobs
        The number of threads; by default all cores.

    Attributes
    ----------
    genes_ : numpy.ndarray
        The positions of the chosen genes, best first. `transform` keeps them in their original order.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.svm import SVC
    >>> adata = rs.datasets.all_bcrabl()
    >>> pipeline = make_pipeline(rs.RobustSelector(n_genes=10), rs.RobustPreprocessor(), SVC())
    >>> pipeline.fit(adata.X, adata.obs["label"])[0].genes_.shape
    (10,)
    """

    def __init__(
        self, method: str = "rsnr_mad", n_genes: int = 20, *, greedy: bool = True, n_jobs: int | None = None
    ) -> None:
        self.method = method
        self.n_genes = n_genes
        self.greedy = greedy
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose genes from the values `X` and the classes `y`."""
        methods = read_methods([self.method], also=[CONSENSUS])
        n_genes = check_count(self.n_genes, "n_genes", 1)
        values, classes, codes = self._read_training(X, y, accept_sparse=("csr", "csc"))
        if len(classes) < 2:
            raise ValueError(f"y has one class, {listed(classes)}. Choosing genes takes at least two.")
        self.genes_ = choose_genes(
            open_genes(values),
            codes,
            np.ones((1, len(codes)), dtype=bool),
            methods=methods,
            n_genes=min(n_genes, values.shape[1]),
            greedy=self.greedy,
            n_jobs=self.n_jobs,
        )[0, 0]
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.genes_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class RobustPreprocessor(OneToOneFeatureMixin, TransformerMixin, _NeedsLabels):
    """Neutralise outliers, clip and standardise, as `preprocess="robust"` does.

    Fitting learns each class's median and MAD. Transforming needs no labels and treats each sample alone.
    The result is dense, so put this step after the selection of genes.

    Parameters
    ----------
    outlier_mads
        A value this many scaled MADs outside all classes is replaced, like a missing one, by the midpoint
        of the class medians, which favours no class.
    clip_mads
        The other values are clipped this many scaled MADs outside the classes.

    Attributes
    ----------
    cleaning_ : dict
        For each gene the `fences` of outliers, their `fill`, the clipping `limits`, `centre` and `spread`.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> step = rs.RobustPreprocessor().fit([[1], [2], [3], [7], [8], [9]], list("aaabbb"))
    >>> step.transform([[5], [1000]]).ravel().tolist()
    [0.0, 0.0]
    """

    def __init__(self, *, outlier_mads: float = OUTLIER_MADS, clip_mads: float = CLIP_MADS) -> None:
        self.outlier_mads = outlier_mads
        self.clip_mads = clip_mads

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the values `X` and the classes `y`."""
        for name, value in (("outlier_mads", self.outlier_mads), ("clip_mads", self.clip_mads)):
            if not isinstance(value, Real) or not 0 < value < np.inf:
                raise ValueError(f"{name} must be a finite number above 0, not {value!r}.")
        values, _, codes = self._read_training(X, y, accept_sparse="csr", dtype=np.float64)
        self.cleaning_ = fit_cleaning(_dense(values), codes, "robust", self.outlier_mads, self.clip_mads)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Give the cleaned z-scores of `X`."""
        check_is_fitted(self)
        values = validate_data(
            self, X, reset=False, accept_sparse="csr", dtype=np.float64, ensure_all_finite="allow-nan"
        )
        return clean(self.cleaning_, _dense(values), standardise=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _dense(values: Any) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.toarray()
