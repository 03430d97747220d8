"""Byte orders and lazy objects, and the few samples by which the scale is judged."""

import anndata as ad
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from plain_statistics import labelled
from scipy import sparse

import rsnr_scverse as rs
from rsnr_scverse._blocks import open_genes

VALUES = np.log1p(np.random.default_rng(0).poisson(3, (20, 50))).astype(np.float32)


def ranking(adata):
    rs.tl.rank_genes_robust(adata, "label", methods="t_test")
    return rs.get.ranking(adata)


@pytest.mark.parametrize("backed", [False, True])
@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_matrix])
def test_big_endian_sparse_values(form, backed, tmp_path):
    adata = labelled(VALUES, (10, 10))
    adata.X = form(VALUES)
    expected = ranking(adata.copy())
    adata.X.data = adata.X.data.astype(">f4")
    if backed:
        adata.write_h5ad(tmp_path / "a.h5ad")
        adata = ad.read_h5ad(tmp_path / "a.h5ad", backed="r")
    pd.testing.assert_frame_equal(ranking(adata), expected)
    assert adata.X.dtype == ">f4"


def test_lazy_objects_are_told_what_to_load(tmp_path):
    pytest.importorskip("xarray")
    adata = labelled(VALUES, (10, 10))
    adata.X = sparse.csr_matrix(VALUES)
    adata.write_h5ad(tmp_path / "a.h5ad")
    lazy = ad.experimental.read_lazy(tmp_path / "a.h5ad")
    with pytest.raises(TypeError, match=r"read_lazy .* adata.obs.to_memory\(\), adata.var.to_memory\(\)"):
        ranking(lazy)
    lazy.obs, lazy.var = lazy.obs.to_memory(), lazy.var.to_memory()
    pd.testing.assert_frame_equal(ranking(lazy), ranking(adata))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_array, lambda x: da.from_array(x, (7, 20))])
def test_a_few_samples_from_every_storage(form):
    rows, genes, wanted = np.arange(1, 20, 2), np.arange(0, 50, 3), np.array([0, 3, 4, 9])
    np.testing.assert_array_equal(open_genes(form(VALUES), rows, genes).samples(wanted), VALUES[rows[wanted]][:, genes])
