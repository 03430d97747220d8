"""One small study, analysed in each way that gives another kind of ranking."""

from functools import cache

import anndata as ad
import numpy as np
import pandas as pd

import rsnr_scverse as rs

KINDS = {
    "classes": ("strain", {}),
    "several classes": ("stage", {"batch_key": "strain"}),
    "counts": ("strain", {"design": "~ strain + age"}),
    "slope": ("age", {"design": "~ age + strain"}),
    "interaction": ("strain:age", {"design": "~ strain * age"}),
    "joint interaction": ("strain:stage", {"design": "~ strain * stage"}),
    "omnibus": ("stage", {"omnibus": True}),
}
UNTESTED = ["g98", "g99"]


def study():
    """Each term moves ten genes of its own, half of them down. The last two genes cannot be tested."""
    rng, n = np.random.default_rng(0), 36
    mutant, stage, age = np.arange(n) % 2, np.arange(n) // 12, rng.uniform(20, 80, n)
    values = rng.normal(8, 0.4, (n, 100))
    for first, term in enumerate([mutant, stage == 1, age / 40, mutant * (age - 50) / 25, mutant * (stage == 2)]):
        values[:, 10 * first : 10 * first + 10] += 2 * np.outer(term, [1, -1] * 5)
    values[5, 60], values[:, 98], values[:, 99] = 14, 0, np.nan
    obs = pd.DataFrame(
        {
            "strain": pd.Categorical.from_codes(mutant, ["wild", "mutant"]),
            "stage": pd.Categorical.from_codes(stage, ["I", "II", "III"]),
            "age": age,
        }
    )
    return ad.AnnData(values, obs.rename(index="s{}".format), pd.DataFrame(index=[f"g{i}" for i in range(100)]))


@cache
def result_of(kind):
    adata, (groupby, options) = study(), KINDS[kind]
    if kind == "counts":
        adata.X = np.random.default_rng(0).poisson(np.nan_to_num(2**adata.X - 1) * np.linspace(1, 2, 36)[:, None])
        rs.pp.normalize_counts(adata)
    rs.tl.rank_genes_robust(adata, groupby, n_perms=20, scale="auto" if kind == "counts" else "log2", **options)
    rs.tl.enrich(adata, {f"set {i}": adata.var_names[i : i + 10] for i in range(0, 90, 10)})
    return adata
