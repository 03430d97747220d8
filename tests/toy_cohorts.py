"""Small data for the tests of classification."""

import anndata as ad
import numpy as np
import pandas as pd

CLASSES = ["NEG", "BCR/ABL", "other"]


def cohort(sizes=(12, 12), n_genes=60, *, n_informative=12, effect=2.0, missing=0.0, seed=0):
    """Make normal values, of which each of the first genes is higher in one class."""
    rng = np.random.default_rng(seed)
    codes = np.repeat(np.arange(len(sizes)), sizes)
    values = rng.normal(size=(len(codes), n_genes))
    values[:, :n_informative] += effect * (codes[:, None] == np.arange(n_informative) % len(sizes))
    values[rng.random(values.shape) < missing] = np.nan
    obs = pd.DataFrame(
        {
            "label": pd.Categorical.from_codes(codes, CLASSES[: len(sizes)]),
            "batch": np.arange(len(codes)) % 3,
        },
        index=[f"s{row}" for row in range(len(codes))],
    )
    return ad.AnnData(values, obs, pd.DataFrame(index=[f"g{column}" for column in range(n_genes)]))


def study(sizes, n_genes=400, *, effect=3.0, seed=0):
    """Make log2 intensities: a cohort whose genes have levels of their own, the same under every seed."""
    adata = cohort(sizes, n_genes, n_informative=min(30, n_genes), effect=effect, seed=seed)
    adata.X = 0.4 * adata.X + np.random.default_rng(99).uniform(5, 12, n_genes)
    adata.obs["label"] = adata.obs["label"].cat.remove_unused_categories()
    return adata


def with_values(adata, values):
    return ad.AnnData(np.asarray(values), adata.obs.copy(), adata.var.copy())


def on_another_platform(adata):
    """Give each gene another level and gain."""
    rng = np.random.default_rng(7)
    return with_values(adata, adata.X * rng.uniform(0.8, 1.2, adata.n_vars) + rng.normal(0, 1, adata.n_vars))
