"""Simulated inputs for the speed benchmarks."""

import anndata as ad
import numpy as np
import pandas as pd
from scipy import sparse

DISTINCT_CELLS = 50_000


def with_labels(values, codes):
    labels = pd.Categorical.from_codes(codes, [f"group {code}" for code in range(codes.max() + 1)])
    return ad.AnnData(values, obs=pd.DataFrame({"label": labels}, index=np.arange(len(codes)).astype(str)))


def arrays(n_samples, n_genes, n_groups=2, *, ties=False, missing=0.0):
    """Log intensities, with 2% of the genes raised in one group."""
    rng = np.random.default_rng(0)
    codes = np.arange(n_samples) % n_groups
    values = rng.standard_normal((n_samples, n_genes), np.float32) + rng.uniform(6, 10, n_genes).astype(np.float32)
    values[:, ::50] += codes[:, None] == rng.integers(n_groups, size=len(values[0, ::50]))
    if ties:
        values = values.round() + np.float32(0.5)
    if missing:
        values[rng.random(values.shape, np.float32) < missing] = np.nan
    return with_labels(values, codes)


def with_covariates(n_samples, n_genes, n_covariates):
    """Return log intensities with numeric columns in `obs`, and the design that has them all."""
    adata, names = arrays(n_samples, n_genes), [f"x{index}" for index in range(n_covariates)]
    adata.obs[names] = np.random.default_rng(1).normal(size=(n_samples, n_covariates))
    return adata, " + ".join(["~ label", *names])


def pairs(n_pairs, n_genes):
    adata = arrays(2 * n_pairs, n_genes)
    adata.obs["pair"] = (np.arange(2 * n_pairs) // 2).astype(str)
    return adata


def counts(n_samples, n_genes):
    """Negative binomial counts of unequal depth, with 2% of the genes doubled in one group."""
    rng, codes = np.random.default_rng(0), np.arange(n_samples) % 2
    means = np.exp(rng.normal(3, 2.5, n_genes)) * rng.lognormal(0, 0.3, (n_samples, 1))
    means[:, ::50] *= 1 + codes[:, None]
    return with_labels(rng.negative_binomial(8, 8 / (8 + means)), codes)


def cells(n_cells, n_genes=20_000, n_groups=10):
    """Log-normalised Poisson counts, 8% filled: genes from rare to ubiquitous, and 100 markers for each group."""
    rng = np.random.default_rng(0)
    means = np.tile(rng.lognormal(-3.78, 1.85, n_genes), (n_groups, 1))
    for row in means:
        row[rng.choice(n_genes, 100, replace=False)] *= rng.lognormal(2, 0.7, 100)
    size, parts = min(n_cells, DISTINCT_CELLS) // n_groups, []
    for row in means:
        depth = rng.lognormal(0, 0.3, size)
        genes = np.repeat(np.arange(n_genes, dtype=np.int32), rng.poisson(row * size))
        owners = rng.choice(np.repeat(np.arange(size, dtype=np.int32), (20 * depth).astype(int)), len(genes))
        parts.append(sparse.csr_matrix((np.ones(len(genes), np.float32), (owners, genes)), (size, n_genes)))
    order = rng.permutation(size * n_groups)
    counts = sparse.vstack(parts, format="csr")[order]
    scale = 1e4 / np.asarray(counts.sum(axis=1)).ravel()

    # Larger sets repeat these counts with other size factors, written in place to hold them only once.
    copies, lengths = max(1, n_cells // len(order)), np.diff(counts.indptr)
    values = np.empty((copies, counts.nnz), np.float32)
    for copy in values:
        factors = (scale * rng.lognormal(0, 0.05, len(scale))).astype(np.float32)
        np.log1p(counts.data * np.repeat(factors, lengths), out=copy)
    start = np.r_[0, np.cumsum(np.tile(lengths, copies))].astype(np.int32)
    matrix = sparse.csr_matrix((values.ravel(), np.tile(counts.indices, copies), start), (len(start) - 1, n_genes))
    adata = with_labels(matrix, np.tile(order // size, copies))
    adata.uns["log1p"] = {"base": None}
    return adata


def uniform_cells(n_cells, n_genes=20_000, n_groups=10):
    """Give the same fill, with every gene alike and no markers."""
    rng = np.random.default_rng(0)
    rows = [sparse.csr_matrix(rng.random((1000, n_genes), np.float32) < 0.08) for _ in range(n_cells // 1000)]
    matrix = sparse.vstack(rows, format="csr").astype(np.float32)
    matrix.data = np.log1p(rng.lognormal(1, 0.6, matrix.nnz).astype(np.float32))
    adata = with_labels(matrix, rng.integers(n_groups, size=n_cells))
    adata.uns["log1p"] = {"base": None}
    return adata
