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
