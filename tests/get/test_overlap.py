import anndata as ad
import numpy as np
import pytest

import rsnr_scverse as rs

METHODS = ["t_test", "rsnr_mad", "pos"]


@pytest.fixture(scope="module")
def adata():
    adata = ad.AnnData(np.random.default_rng(0).normal(8, 1, (30, 80)))
    adata.obs["label"] = np.repeat(["a", "b", "c"], 10)
    adata.var["symbol"] = "S" + adata.var_names
    rs.tl.rank_genes_robust(adata, "label", methods=METHODS, n_perms=0)
    return adata


@pytest.mark.parametrize("group", ["a", "c"])
def test_membership_and_own_genes_equal_set_arithmetic(adata, group):
    top = {m: set(rs.get.ranking(adata, method=m, group=group, n_genes=15)["names"]) for m in METHODS}
    table = rs.get.overlap(adata, n_genes=15).query("group == @group")
    assert {m: set(table.loc[table[m], "names"]) for m in METHODS} == top
    assert table["n_methods"].sum() == 45
    own = rs.get.overlap(adata, n_genes=15, group=group, only="pos", gene_symbols="symbol")
    assert set(own["names"]) == top["pos"] - top["t_test"] - top["rsnr_mad"] != set()
    assert list(own["symbol"]) == [f"S{name}" for name in own["names"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "pos"}, "at least two"),
        ({"only": "sam"}, "Unknown method"),
        ({"n_genes": 0}, "at least 1"),
    ],
)
def test_bad_input(adata, options, message):
    with pytest.raises(ValueError, match=message):
        rs.get.overlap(adata, **options)
