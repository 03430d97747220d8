"""The simulations of the two papers, with the true genes marked."""

from numbers import Real

import numpy as np
import pandas as pd
from anndata import AnnData

from .._checks import check_count
from .._results.recorded_scale import record_scale

MOST_VALUES = 1_000_000_000


def simulate_rsnr(
    n_samples: int = 100,
    n_genes: int = 120,
    *,
    n_informative: int = 20,
    outlier_fraction: float = 0.0,
    rng: int | np.random.Generator | None = 0,
) -> AnnData:
    """Simulate the logistic model of Hamraz et al.

    Half of the informative genes are N(0, 1) and half U(0, 1), with coefficients from U(−5, 5). The class
    is Bernoulli with logit 1.5 η − 1.5, where η is the linear predictor plus N(0, 1) noise. The other genes
    are N(5, 10²). The paper does not give the number of informative genes, their mix or the noise of η.

    Parameters
    ----------
    n_samples, n_genes
        The shape of the data.
    n_informative
        The number of genes that the class depends on.
    outlier_fraction
        The share of values that are drawn from N(20, 60²) in the five most important genes, after the
        classes were drawn. The paper uses 0 and 0.2. All else is the same for the same `rng`.
    rng
        The seed.

    Returns
    -------
    Samples × genes, with `obs["label"]` (`"control"`, `"case"`), `var["informative"]`, `var["coefficient"]`
    and the boolean `layers["outlier"]`.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> int(rs.datasets.simulate_rsnr(outlier_fraction=0.2).layers["outlier"].sum())
    100
    """
    _check_shape(check_count(n_samples, "n_samples", 4), n_genes, n_informative)
    check_fraction(outlier_fraction, "outlier_fraction")
    generator = np.random.default_rng(rng)
    values = generator.normal(5, 10, (n_samples, n_genes))
    informative = generator.choice(n_genes, n_informative, replace=False)
    normal, uniform = informative[::2], informative[1::2]
    values[:, normal] = generator.normal(size=(n_samples, len(normal)))
    values[:, uniform] = generator.random((n_samples, len(uniform)))
    coefficients = np.zeros(n_genes)
    coefficients[informative] = generator.uniform(-5, 5, n_informative)
    predictor = values @ coefficients + generator.normal(size=n_samples)
    is_case = generator.logistic(size=n_samples) < 1.5 * predictor - 1.5

    importance = np.abs(coefficients)
    importance[uniform] /= np.sqrt(12)
    outlier = np.zeros(values.shape, dtype=bool)
    for gene in np.argsort(-importance, kind="stable")[: min(5, n_informative)]:
        outlier[generator.choice(n_samples, round(outlier_fraction * n_samples), replace=False), gene] = True
    values[outlier] = generator.normal(20, 60, outlier.sum())
    adata = _assemble(values, is_case, outlier, {"informative": coefficients != 0, "coefficient": coefficients})
    record_scale(adata, "linear")
    return adata


def simulate_robust_sam(
    n_per_class: int = 10,
    n_genes: int = 10_000,
    *,
    n_informative: int = 200,
    effect: float = 4.0,
    noise_variance: float = 0.1,
    outlier_fraction: float = 0.0,
    rng: int | np.random.Generator | None = 0,
) -> AnnData:
    """Simulate the two normal classes of Shahjaman et al.

    All means are 2, except that each informative gene is lower by `effect` in one class: in the controls
    for one half of these genes, in the cases for the other. The defaults are the paper's, and easy;
    `effect=0.5` is a setting in which methods differ.

    Parameters
    ----------
    n_per_class
        The samples of each class, half for training and half for testing. The paper uses 10 and 40.
    n_genes, n_informative
        The number of all genes, and of those that differ.
    effect
        The difference of the class means.
    noise_variance
        The variance within a class.
    outlier_fraction
        The share of genes that get one outlier in the training half: the greatest value of the data plus
        U(10, 30), a size that the paper does not give. The paper uses 0, 0.05, 0.2 and 0.35. All else is
        the same for the same `rng`.
    rng
        The seed.

    Returns
    -------
    Samples × genes, with `obs["label"]` (`"control"`, `"case"`), `obs["split"]` (`"train"`, `"test"`),
    `var["informative"]`, `var["effect"]` (case minus control) and the boolean `layers["outlier"]`.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.simulate_robust_sam(outlier_fraction=0.35)
    >>> adata[adata.obs["split"] == "train"].shape
    (10, 10000)
    """
    _check_shape(2 * check_count(n_per_class, "n_per_class", 2), n_genes, n_informative)
    check_fraction(outlier_fraction, "outlier_fraction")
    if not (np.isfinite(effect) and 0 < noise_variance < np.inf):
        raise ValueError(f"effect must be finite and noise_variance above 0, not {effect} and {noise_variance}.")
    generator = np.random.default_rng(rng)
    is_case = np.repeat([False, True], n_per_class)
    is_test = np.tile(np.arange(n_per_class) >= n_per_class / 2, 2)
    effects = np.zeros(n_genes)
    effects[generator.choice(n_genes, n_informative, replace=False)] = np.resize([effect, -effect], n_informative)
    values = generator.normal(2, np.sqrt(noise_variance), (len(is_case), n_genes))
    values[is_case] += np.minimum(effects, 0)
    values[~is_case] -= np.maximum(effects, 0)

    genes = generator.choice(n_genes, round(outlier_fraction * n_genes), replace=False)
    outlier = np.zeros(values.shape, dtype=bool)
    outlier[generator.choice(np.flatnonzero(~is_test), len(genes)), genes] = True
    values[outlier] = values.max() + generator.uniform(10, 30, len(genes))
    adata = _assemble(values, is_case, outlier, {"informative": effects != 0, "effect": effects})
    adata.obs["split"] = pd.Categorical.from_codes(is_test.astype(int), ["train", "test"])
    record_scale(adata, "log2")
    return adata


def check_fraction(value: float, name: str) -> None:
    """Refuse what is not a share."""
    if not isinstance(value, Real) or not 0 <= value <= 1:
        raise ValueError(f"{name} must be a share between 0 and 1, such as 0.1, not {value!r}.")


def _check_shape(n_samples: int, n_genes: int, n_informative: int) -> None:
    check_count(n_informative, "n_informative", 0, check_count(n_genes, "n_genes", 1))
    if n_samples * n_genes > MOST_VALUES:
        raise ValueError(f"{n_samples:,} × {n_genes:,} is more than {MOST_VALUES:,} values. Ask for fewer.")


def _assemble(values: np.ndarray, is_case: np.ndarray, outlier: np.ndarray, var: dict[str, np.ndarray]) -> AnnData:
    label = pd.Categorical.from_codes(is_case.astype(int), ["control", "case"])
    return AnnData(
        values,
        obs=pd.DataFrame({"label": label}, index=[f"sample_{row}" for row in range(len(values))]),
        var=pd.DataFrame(var, index=[f"gene_{column}" for column in range(values.shape[1])]),
        layers={"outlier": outlier},
    )
