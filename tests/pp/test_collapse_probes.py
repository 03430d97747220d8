import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from toy_cohorts import cohort

import rsnr_scverse as rs


@pytest.fixture
def probes():
    adata = cohort((4, 4), 30, missing=0.1)
    adata.X[0, [0, 7, 14, 21, 28]] = np.nan
    adata.var["symbol"] = [f"G{probe % 7}" for probe in range(30)]
    return adata


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_matrix, sparse.csc_array])
@pytest.mark.parametrize("method", ["highest", "mean", "sum"])
def test_agrees_with_pandas(probes, method, storage):
    frame, symbols = probes.to_df(), probes.var["symbol"]
    expected = {
        "highest": frame[frame.mean().groupby(symbols).idxmax()],
        "mean": frame.T.groupby(symbols).mean().T,
        "sum": frame.T.groupby(symbols).sum(min_count=1).T,
    }
    genes = rs.pp.collapse_probes(ad.AnnData(storage(probes.X), probes.obs, probes.var), "symbol", method=method)
    np.testing.assert_allclose(genes.to_df(), expected[method])
    assert genes.var["n_probes"].to_dict() == symbols.value_counts().to_dict()
    pd.testing.assert_frame_equal(genes.obs, probes.obs)


def test_probes_without_a_single_gene_are_counted(probes):
    probes.var["symbol"] = [None, "", "A /// B", *probes.var["symbol"][3:]]
    with pytest.warns(UserWarning, match="Left out 3 of 30 probes"):
        assert rs.pp.collapse_probes(probes, "symbol").var["n_probes"].sum() == 27
    probes.var["symbol"] = None
    with pytest.raises(ValueError, match="names no gene"):
        rs.pp.collapse_probes(probes, "symbol")


def test_results_about_probes_are_dropped_and_notes_kept(probes):
    rs.tl.fit_panel(probes, "label", n_genes=3, classifier="lda", cv=None)
    probes.uns["source"] = {"params": 3, "laboratory": "ours"}
    assert list(rs.pp.collapse_probes(probes, "symbol").uns) == ["source"]
    assert "panel" in probes.uns
