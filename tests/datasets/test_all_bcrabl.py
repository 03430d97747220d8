import anndata as ad
import numpy as np
import pandas as pd
from support import run_r

import rsnr_scverse as rs
from rsnr_scverse.datasets._all_bcrabl import FOLDER


def test_classes_scale_and_size(tmp_path):
    adata = rs.datasets.all_bcrabl()
    assert adata.shape == (79, 12625)
    assert list(adata.obs["label"].value_counts(sort=False).items()) == [("NEG", 42), ("BCR/ABL", 37)]
    assert adata.uns["expression_scale"]["scale"] == "log2"
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 3_000_000
    adata.write_h5ad(tmp_path / "all.h5ad")
    pd.testing.assert_frame_equal(ad.read_h5ad(tmp_path / "all.h5ad").obs, adata.obs)


def test_equals_the_bioconductor_package(tmp_path):
    adata = rs.datasets.all_bcrabl()
    (tmp_path / "samples.txt").write_text("\n".join([*adata.obs_names, ""]))
    code = """
    data(ALL)
    chosen <- ALL[, readLines("samples.txt")]
    writeBin(as.vector(exprs(chosen)), "values.bin")
    writeLines(c(as.character(chosen$mol.biol), featureNames(chosen)))
    """
    assert run_r(code, tmp_path, ["ALL"]).split() == [*adata.obs["label"], *adata.var_names]
    np.testing.assert_array_equal(adata.X.ravel(), np.fromfile(tmp_path / "values.bin").astype(np.float32))
