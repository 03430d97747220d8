"""A method is one file and one line of the registry."""

import runpy
from pathlib import Path

import anndata as ad
import matplotlib.pyplot as plt
import numpy as np
import pytest
from plain_statistics import labelled

import rsnr_scverse as rs
from rsnr_scverse._methods import METHODS


@pytest.fixture
def adata(monkeypatch):
    monkeypatch.setitem(METHODS, "toy", runpy.run_path(str(Path(__file__).with_name("toy_method.py")))["METHOD"])
    values = np.random.default_rng(0).normal(8, 1, (24, 200))
    values[12:, :5] += 5
    return labelled(values, (12, 12))


def test_it_ranks_and_is_stored_read_and_drawn(adata, tmp_path):
    gaps = np.diff([(part.min(axis=0) + part.max(axis=0)) / 2 for part in np.split(adata.X, 2)], axis=0)[0]
    rs.tl.rank_genes_robust(adata, "label", methods=["toy", "pos"], n_perms=50)
    adata.write_h5ad(tmp_path / "a.h5ad")
    adata = ad.read_h5ad(tmp_path / "a.h5ad")

    np.testing.assert_allclose(adata.var["toy_score"], gaps / np.abs(gaps).mean())
    assert adata.uns["rank_genes_robust"]["contrasts"]["typical_gap"][0] == pytest.approx(np.abs(gaps).mean())
    assert set(rs.get.ranking(adata, n_genes=5)["names"]) == set(adata.var_names[:5])
    assert adata.var["toy_pval"][:5].max() < 0.01
    np.testing.assert_allclose(rs.get.gsea_ranks(adata, group="a")[adata.var_names], -adata.var["toy_score"])
    assert rs.get.overlap(adata, n_genes=5)["toy"].sum() == 5
    assert rs.pl.ranking(adata).get_xlabel() == "Midrange gap"
    for plot in (rs.pl.volcano, rs.pl.heatmap, rs.pl.overlap, rs.pl.gene):
        assert plot(adata).has_data()
    plt.close("all")


def test_it_selects_genes(adata):
    rs.tl.classify(adata, "label", methods="toy", classifiers="lda", n_genes=5, n_splits=4)
    assert rs.get.cv_summary(adata)["error"].item() == 0
    assert sorted(rs.RobustSelector("toy", 5).fit(adata.X, adata.obs["label"]).genes_) == list(range(5))
    rs.tl.fit_panel(adata, "label", method="toy", classifier="lda", n_genes=5)
    assert adata.var["panel"][:5].all()
