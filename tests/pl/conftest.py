import anndata as ad
import numpy as np
import pandas as pd
import pytest

import rsnr_scverse as rs

ALL_METHODS = (
    *("robust_sam", "rsnr_mad", "rsnr_iqr", "pos", "rsnr_qn", "rsnr_sn", "robust_t"),
    *("sam", "t_test", "wilcoxon", "snr", "mrmr", "gclust"),
)
AWKWARD = "_$\\nope{$ of a name that is far longer than any figure can hold"


def analysed(classes, methods, symbol):
    """Ten samples a class, and five raised genes in all but the first. Two values are wild, one missing."""
    codes = np.repeat(np.arange(len(classes)), 10)
    values = np.random.default_rng(0).normal(8, 1, (len(codes), 80))
    values += 2.5 * (np.arange(80) // 5 == codes[:, None] - 1)
    values[3, 0], values[13, 60], values[4, 1] = 20, 20, np.nan
    obs = pd.DataFrame({"label": pd.Categorical.from_codes(codes, classes)}).rename(index="s{}".format)
    var = pd.DataFrame({"symbol": [f"{symbol}{i}" for i in range(79)] + [None]}).rename(index="p{}".format)
    adata = ad.AnnData(values, obs, var)
    rs.tl.rank_genes_robust(adata, "label", methods=methods, n_perms=20, scale="log2")
    rs.tl.classify(adata, "label", methods=methods, classifiers=("knn", "nb"), n_genes=(2, 4, 8), n_splits=3)
    rs.tl.fit_panel(adata, "label", classifier="logistic", n_genes=12)
    rs.tl.predict(adata, adata)
    sets = {f"{symbol} set {i}": var["symbol"][i : i + 6] for i in range(0, 70, 3)}
    rs.tl.enrich(adata, sets, n_genes=6, gene_symbols="symbol")
    return adata


@pytest.fixture(scope="package")
def two():
    return analysed(["NEG", "BCR/ABL"], ("robust_sam", "rsnr_mad", "pos"), "G")


@pytest.fixture(scope="package")
def crowded(tmp_path_factory):
    """Ten classes, all methods and long names that look like formulas, read back from disk."""
    path = tmp_path_factory.mktemp("plots") / "crowded.h5ad"
    analysed([f"{AWKWARD} {i}" for i in range(10)], ALL_METHODS, AWKWARD).write_h5ad(path)
    return ad.read_h5ad(path)
