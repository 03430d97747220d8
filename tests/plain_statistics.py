"""The definitions, written the slow and obvious way, and small data to try them on."""

import anndata as ad
import numpy as np
import pandas as pd

import rsnr_scverse as rs

ALL_METHODS = [
    *("robust_sam", "robust_t", "rsnr_mad", "rsnr_iqr", "rsnr_qn", "rsnr_sn", "pos"),
    *("sam", "t_test", "wilcoxon", "snr", "mrmr", "gclust"),
]


def labelled(values, labels, **columns):
    """Make an AnnData whose labels are given, or are "a", "b", ... for a tuple of class sizes."""
    if isinstance(labels, tuple):
        labels = np.repeat(list("abcdefghij"[: len(labels)]), labels)
    obs = pd.DataFrame({"label": labels, **columns}, index=[f"s{i}" for i in range(values.shape[0])])
    return ad.AnnData(values, obs=obs, var=pd.DataFrame(index=[f"g{i}" for i in range(values.shape[1])]))


def ranked(values, labels, **options):
    adata = labelled(values, labels)
    rs.tl.rank_genes_robust(adata, "label", **{"scale": "log2"} | options)
    return adata


def awkward_values(seed, n_samples, n_genes=120):
    """Skewed, tied, sparse, negative, constant and missing values, a kind for each gene."""
    rng = np.random.default_rng(seed)
    shape = (n_samples, n_genes)
    kinds = [
        rng.normal(size=shape),
        rng.standard_t(2, shape),
        rng.lognormal(size=shape),
        rng.poisson(1.5, shape),
        rng.integers(-2, 3, shape),
        rng.normal(3, 1, shape) * (rng.random(shape) < rng.random(n_genes)),
        rng.normal(0, 1, shape) * (rng.random(shape) < 0.15),
    ]
    values = np.choose(np.arange(n_genes) % len(kinds), kinds).astype(np.float32).astype(float)
    values[rng.random(shape) < rng.choice([0, 0, 0.2], n_genes)] = np.nan
    values[:, -3:] = [0, 7, np.nan]
    return values


def classes_of(values, in_target):
    """Yield each gene's two classes without their missing values."""
    for gene in values.T:
        yield gene[~in_target & ~np.isnan(gene)], gene[in_target & ~np.isnan(gene)]


def mad(values):
    return np.median(np.abs(values - np.median(values)))


def core_interval(values):
    ordered = np.sort(values)
    lower, upper = (ordered[max(round(share * len(values)), 1) - 1] for share in (0.25, 0.75))
    return 2.5 * lower - 1.5 * upper, 2.5 * upper - 1.5 * lower


def within(values, interval):
    return (interval[0] <= values) & (values <= interval[1])
