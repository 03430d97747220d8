"""Classifiers with a closed form or a linear score: LDA, naive Bayes and ridge logistic regression."""

import numpy as np

from .fitting import State, Training, two_sided

LOGISTIC_C = 0.1


def _class_means(training: Training, values: np.ndarray) -> np.ndarray:
    return np.array([values[training.codes == code].mean(axis=0) for code in range(training.n_classes)])


def _log_priors(training: Training) -> np.ndarray:
    return np.log(training.class_sizes / len(training.codes))


def fit_lda(training: Training) -> State:
    """Fit LDA with the pooled correlations shrunk toward zero by the OAS rule (Chen et al. 2010)."""
    means = _class_means(training, training.values)
    residuals = training.values - means[training.codes]
    n_samples, n_genes = residuals.shape
    # The floor keeps a gene that is constant within each class, and so separates them perfectly.
    spread = np.maximum(residuals.std(axis=0), 1e-3)
    _, singular, axes = np.linalg.svd(residuals / spread, full_matrices=False)
    variances = singular**2 / n_samples
    trace, squares = variances.sum(), (variances**2).sum()
    excess = (n_samples + 1) * (squares - trace**2 / n_genes)
    shrinkage = min(1.0, (squares + trace**2) / excess) if excess > 0 else 1.0
    # The inverse acts along the axes and as a constant elsewhere, so no genes × genes matrix is formed.
    along_axes = 1 / ((1 - shrinkage) * variances + shrinkage) - 1 / shrinkage
    scaled = means / spread
    weights = (scaled / shrinkage + (scaled @ axes.T * along_axes) @ axes) / spread
    return {"weights": weights, "intercepts": _log_priors(training) - (weights * means).sum(axis=1) / 2}


def fit_logistic(training: Training, *, balanced: bool = False) -> State:
    """Fit ridge logistic regression, multinomial for more than two classes."""
    from sklearn.linear_model import LogisticRegression

    sizes = training.class_sizes
    class_weights = sizes.mean() / sizes if balanced else np.ones(len(sizes))
    # Weighting all samples by C is the one way to set the penalty that every scikit-learn release accepts.
    weights = LOGISTIC_C * class_weights[training.codes]
    fitted = LogisticRegression(max_iter=2000).fit(training.values, training.codes, sample_weight=weights)
    if training.n_classes > 2:
        return {"weights": fitted.coef_, "intercepts": fitted.intercept_}
    return {"weights": two_sided(fitted.coef_[0]).T, "intercepts": two_sided(fitted.intercept_)[0]}


def score_linear(state: State, values: np.ndarray) -> np.ndarray:
    """Apply one row of weights for each score."""
    return values @ np.ascontiguousarray(state["weights"]).T + state["intercepts"]


def fit_naive_bayes(training: Training) -> State:
    """Fit a normal distribution to each gene and class, on z-scores."""
    means = _class_means(training, training.values)
    variances = _class_means(training, (training.values - means[training.codes]) ** 2)
    # Without a floor, one gene that is constant in a class would overrule all others.
    return {"means": means, "variances": np.maximum(variances, 1e-3), "log_priors": _log_priors(training)}


def score_naive_bayes(state: State, values: np.ndarray) -> np.ndarray:
    """Give the log of prior times likelihood."""
    deviances = [
        ((values - mean) ** 2 / variance + np.log(variance)).sum(axis=1)
        for mean, variance in zip(state["means"], state["variances"], strict=True)
    ]
    return state["log_priors"] - np.column_stack(deviances) / 2
