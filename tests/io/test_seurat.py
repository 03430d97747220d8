"""Seurat objects. Those of versions 3 and 5 were saved by the scripts in saved_by_r."""

import gzip
import struct
from pathlib import Path

import numpy as np
import pytest
from support import run_r

import rsnr_scverse as rs

SAVED = Path(__file__).parent / "saved_by_r"
COUNTS = np.arange(12).reshape(4, 3)
WRITE = """
counts <- matrix(c(0, 1:11), 3, dimnames = list(paste0("gn", 1:3), paste0("k", 1:4)))
object <- CreateSeuratObject(counts, meta.data = data.frame(arm = c("c", "t", "c", "t"), row.names = colnames(counts)))
object <- SetAssayData(object, "data", as.sparse(log1p(counts)))
object[["RNA"]][["symbol"]] <- c("SA", "SB", "SC")
embedding <- matrix(1:8 / 4, 4, dimnames = list(colnames(counts), c("umap_1", "umap_2")))
object[["umap"]] <- CreateDimReducObject(embedding, key = "umap_", assay = "RNA")
Idents(object) <- "arm"
object[["integrated"]] <- CreateAssayObject(data = -counts[2:3, ])
DefaultAssay(object) <- "integrated"
saveRDS(object, "seurat.rds")
"""


def assert_whole(adata, tmp_path):
    np.testing.assert_allclose(adata.X.toarray(), np.log1p(COUNTS))
    np.testing.assert_array_equal(adata.layers["counts"].toarray(), COUNTS)
    assert list(adata.obs_names) == ["k1", "k2", "k3", "k4"]
    assert list(adata.obs["arm"]) == list(adata.obs["ident"]) == list("ctct")
    assert adata.var["symbol"].to_dict() == {"gn1": "SA", "gn2": "SB", "gn3": "SC"}
    np.testing.assert_array_equal(adata.obsm["X_umap"], np.arange(1, 9).reshape(2, 4).T / 4)
    assert "expression_scale" not in adata.uns
    adata.write_h5ad(tmp_path / "saved.h5ad")


def test_version_4(tmp_path):
    run_r(WRITE, tmp_path, ["SeuratObject"])
    assert_whole(rs.io.read(tmp_path / "seurat.rds"), tmp_path)
    np.testing.assert_array_equal(rs.io.read(tmp_path / "seurat.rds", assay="integrated").to_df(), -COUNTS[:, 1:])
    with pytest.raises(ValueError, match="Choose from: 'RNA', 'integrated'"):
        rs.io.read(tmp_path / "seurat.rds", assay="SCT")


@pytest.mark.parametrize("name", ["seurat3", "seurat5", "seurat5_split"])
def test_versions_3_and_5(name, tmp_path):
    assert_whole(rs.io.read(SAVED / f"{name}.rds"), tmp_path)


def test_merged_samples_with_different_genes():
    values = rs.io.read(SAVED / "seurat5_merged.rds").to_df()
    assert values.to_dict("list") == {"gn1": [0, 0, 6, 9], "gn2": [1, 4, 7, 10], "gn3": [2, 5, 8, 11]}


@pytest.mark.parametrize("last", [0, 9, -(2**30)])
def test_damaged_pointers_of_a_sparse_matrix(save, last):
    content = gzip.decompress((SAVED / "seurat5.rds").read_bytes())
    damaged = content.replace(struct.pack(">5i", 0, 2, 5, 8, 11), struct.pack(">5i", 0, 2, 5, 8, last))
    with pytest.raises(ValueError, match="damaged"):
        rs.io.read(save(damaged, "bad.rds"))


def test_zstd(save):
    np.testing.assert_array_equal(rs.io.read(SAVED / "zstd.rds").X, COUNTS)
    with pytest.raises(ValueError, match="truncated"):
        rs.io.read(save((SAVED / "zstd.rds").read_bytes()[:-9], "cut.rds"))
