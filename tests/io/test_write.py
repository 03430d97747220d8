import csv
import gzip

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import run_r

import rsnr_scverse as rs
from rsnr_scverse._atomic import atomic_write

COMPARE = r"""
se <- do.call(SummarizedExperiment, readRDS("awkward.rds"))
invisible(validObject(se, complete = TRUE))
ids <- list(c("β", "=A1", "NA"), c("007", "样本"))
counts <- matrix(c(0L, 2L, 3L, 4L, 0L, 0L), 3, dimnames = ids)
stopifnot(
    identical(assayNames(se), c("X", "counts", "sparse")),
    identical(assay(se, "X"), matrix(c(1.5, NA, 3, 4, 5, -Inf), 3, dimnames = ids)),
    identical(assay(se, "counts"), counts),
    validObject(assay(se, "sparse")),
    identical(assay(se, "sparse"), as(counts * 1, "CsparseMatrix")),
    identical(se$label, factor(c("BCR/ABL", NA), c("NEG", "é", "BCR/ABL"))),
    identical(se$dose, ordered(c(10, 2), c(2, 10))),
    identical(se$`my note`, c(NA, "Zoë")),
    identical(se$age, c(NA, 5L)),
    identical(se$ok, c(TRUE, NA)),
    identical(se$reads, c(3e9, 1)),
    identical(rowData(se)$score, c(0.5, NA, -1)),
    identical(metadata(se)$tool$params, list(schema = 1L, layer = NULL, methods = c("a", "b"), raw = FALSE)),
    identical(metadata(se)$tool$names, data.frame("BCR/ABL" = c("β", "NA"), check.names = FALSE)),
    identical(metadata(se)$tool$empty, data.frame(p = numeric())),
    identical(metadata(se)$tool$cube, aperm(array(0:11, c(3, 2, 2)))),
    identical(metadata(se)$obsm$X_pca, matrix(c(1, 3, 2, 4), 2, dimnames = list(ids[[2]], NULL)))
)
cat("same\n")
results <- do.call(SummarizedExperiment, readRDS("results.rds"))
invisible(validObject(results, complete = TRUE))
cat(rownames(results)[which.min(rowData(results)$robust_sam_rank)], "\n", sep = "")
for (key in names(metadata(results))) for (part in names(metadata(results)[[key]])) {
    value <- metadata(results)[[key]][[part]]
    if (is.data.frame(value)) cat(paste(key, part, nrow(value), ncol(value)), "\n", sep = "")
}
writeLines(c(metadata(results)$classify$params$groupby, names(metadata(results)$panel)))
"""


def awkward():
    counts = np.array([[0, 2, 3], [4, 0, 0]])
    obs = {
        "label": pd.Categorical(["BCR/ABL", None], ["NEG", "é", "BCR/ABL"]),
        "dose": pd.Categorical([10, 2], ordered=True),
        "my note": [None, "Zoë"],
        "age": pd.array([None, 5]),
        "ok": pd.array([True, None]),
        "reads": [3_000_000_000, 1],
    }
    tool = {
        "params": {"schema": 1, "layer": None, "methods": ["a", "b"], "raw": False},
        "names": np.rec.fromarrays([np.array(["β", "NA"], object)], names=["BCR/ABL"]),
        "empty": pd.DataFrame({"p": np.empty(0)}),
        "cube": np.arange(12).reshape(2, 2, 3),
    }
    return ad.AnnData(
        np.array([[1.5, np.nan, 3], [4, 5, -np.inf]], np.float32),
        pd.DataFrame(obs, index=["007", "样本"]),
        pd.DataFrame({"score": [0.5, np.nan, -1]}, index=["β", "=A1", "NA"]),
        layers={"counts": counts, "sparse": sparse.csr_matrix(counts)},
        obsm={"X_pca": np.array([[1.0, 2], [3, 4]])},
        uns={"tool": tool},
    )


def test_r_validates_what_is_written(tmp_path):
    adata = rs.datasets.all_bcrabl()[:, 600:800].copy()
    rs.tl.rank_genes_robust(adata, "label", n_perms=0)
    rs.tl.classify(adata, "label", methods=["rsnr_mad"], classifiers=["lda"], n_genes=[5], n_splits=3)
    rs.tl.fit_panel(adata, "label", classifier="lda", n_genes=5)
    rs.tl.enrich(adata, {"first": list(adata.var_names[:40]), "rest": list(adata.var_names[40:])}, n_genes=20)
    rs.io.write_rds(adata, tmp_path / "results.rds")
    rs.io.write_rds(awkward(), tmp_path / "awkward.rds")
    tables = [
        f"{key} {part} {len(value)} {pd.DataFrame(value).shape[1]}"
        for key, entry in adata.uns.items()
        for part, value in entry.items()
        if isinstance(value, pd.DataFrame) or getattr(getattr(value, "dtype", None), "names", None)
    ]
    assert {table.split()[0] for table in tables} >= {"rank_genes_robust", "classify", "enrich"}
    printed = run_r(COMPARE, tmp_path, ["SummarizedExperiment", "Matrix"]).splitlines()
    assert printed == ["same", adata.var["robust_sam_rank"].idxmin(), *tables, "label", *adata.uns["panel"]]


def test_what_is_written_reads_back(tmp_path):
    adata = awkward()
    rs.io.write_rds(adata, tmp_path / "all.rds")
    again = rs.io.read(tmp_path / "all.rds")
    np.testing.assert_array_equal(again.X, adata.X)
    np.testing.assert_array_equal(again.layers["sparse"].toarray(), adata.layers["counts"])
    pd.testing.assert_frame_equal(again.var, adata.var)
    pd.testing.assert_series_equal(again.obs["label"], adata.obs["label"])


@pytest.mark.parametrize("storage", [np.array, sparse.csr_matrix])
def test_backed_data_is_written_the_same(storage, tmp_path):
    adata = ad.AnnData(storage(np.arange(6.0).reshape(2, 3)))
    adata.write_h5ad(tmp_path / "data.h5ad")
    backed = rs.io.read(tmp_path / "data.h5ad", backed=True)
    rs.io.write_rds(backed, tmp_path / "backed.rds")
    backed.file.close()
    rs.io.write_rds(adata, tmp_path / "memory.rds")
    backed, memory = (gzip.decompress((tmp_path / name).read_bytes()) for name in ("backed.rds", "memory.rds"))
    assert backed == memory


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out.rds").write_text("old")
    adata = awkward()
    adata.uns["model"] = object()
    with pytest.raises(TypeError, match="no counterpart in R"):
        rs.io.write_rds(adata, tmp_path / "out.rds")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.rds", "old")]
    with (
        pytest.raises(FileNotFoundError, match="make the folder"),
        atomic_write(tmp_path / "absent" / "out.rds"),
    ):
        pass


@pytest.mark.parametrize(("suffix", "delimiter"), [(".tsv", "\t"), (".csv", ",")])
def test_text_stays_text_and_numbers_stay_numbers(suffix, delimiter, tmp_path):
    frame = pd.DataFrame(
        {"=score": [-1 / 3, np.nan], "gene": pd.Categorical(["@SUM(A1)", None]), "note": ["a\r=1,\t=2", -2]},
        index=pd.Index(["=1+1", " -x"], name="+id"),
    )
    before = frame.copy()
    rs.io.write_table(frame, tmp_path / f"table{suffix}")
    with (tmp_path / f"table{suffix}").open(newline="") as stream:
        assert list(csv.reader(stream, delimiter=delimiter)) == [
            ["'+id", "'=score", "gene", "note"],
            ["'=1+1", repr(-1 / 3), "'@SUM(A1)", "a\n=1,\t=2"],
            ["' -x", "", "", "-2"],
        ]
    pd.testing.assert_frame_equal(frame, before)


def test_row_numbers_are_left_out(tmp_path):
    rs.io.write_table(pd.DataFrame({"a": [1, 2]}).iloc[1:], tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text() == "a\n2\n"
    with pytest.raises(ValueError, match=r"'\.xlsx'. Choose from"):
        rs.io.write_table(pd.DataFrame(), tmp_path / "table.xlsx")
