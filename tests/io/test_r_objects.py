"""Objects that R writes, read without R."""

import gzip
import struct

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import run_r

import rsnr_scverse as rs

WRITE = r"""
m <- matrix(c(1:11, NA) / 2, 4, dimnames = list(c("TP53", "β-actin", "NA", "g4"), c("007", "Zoë", "样本")))
counts <- matrix(c(0L, 1:10, 0L), 4, dimnames = dimnames(m))
group <- factor(c("tumor", NA, "normal"), c("tumor", "unused", "normal"))
samples <- data.frame(
    group, grade = ordered(c("low", "high", "low"), c("low", "high")),
    age = c(3L, NA, 5L), ok = c(TRUE, NA, FALSE),
    note = c(iconv("é", "UTF-8", "latin1"), NA, "NA"), day = as.Date(c("2020-02-29", NA, "1969-12-31")),
    "er/pr" = 1:3, row.names = colnames(m), check.names = FALSE
)
genes <- data.frame(entrez = c(7157L, 60L, NA, 4L), row.names = rownames(m))
keep <- function(object, name, ...) saveRDS(object, paste0(name, ".rds"), ...)

eset <- ExpressionSet(m, AnnotatedDataFrame(samples), AnnotatedDataFrame(genes))
keep(eset, "eset")
keep(eset, "eset_v2", version = 2, compress = "bzip2")
keep(eset, "eset_ascii", ascii = TRUE)
keep(eset, "eset_hex", ascii = NA)
keep(eset, "eset_plain", compress = FALSE)
keep(list(GSE1_series_matrix.txt.gz = eset), "eset_from_getgeo")
listed <- eset; storageMode(listed) <- "list"; keep(listed, "eset_list_storage")
se <- SummarizedExperiment(list(expression = m, counts = counts), rowData = genes, colData = samples)
keep(se, "se")
ranged <- se
rowRanges(ranged) <- setNames(GRanges("chr1", IRanges(1:4, width = 5), entrez = genes$entrez), rownames(m))
keep(ranged, "ranged")
setClass("Subclass", contains = "RangedSummarizedExperiment", slots = c(design = "ANY", prior = "function"))
keep(new("Subclass", ranged, design = ~group, prior = compiler::cmpfun(function(x) x + 1)), "subclass")
busy <- se
metadata(busy) <- list(as.raw(1:3), base::sapply, as.environment("package:stats"), sessionInfo(), lm(1:3 ~ 1))
keep(busy, "se_with_code")
keep(busy, "se_with_code_ascii", ascii = TRUE)
keep(SummarizedExperiment(list(as.data.frame(m)), rowData = genes, colData = samples), "se_frames")
delayed <- se; assay(delayed) <- DelayedArray::DelayedArray(m); keep(delayed, "se_delayed")
old <- se; attr(old, "assays") <- SummarizedExperiment:::.ShallowSimpleListAssays0(data = assays(se))
keep(old, "se_reference_class")
keep(new("EList", list(E = m, weights = counts, targets = samples, genes = genes, design = diag(3))), "elist")
sce <- SingleCellExperiment(
    list(logcounts = as(m, "CsparseMatrix"), counts = as(counts, "TsparseMatrix"),
         by_row = as(m, "RsparseMatrix")),
    rowData = genes, colData = samples, reducedDims = list(UMAP = matrix(1:6 / 4, 3))
)
keep(sce, "sce")

keep(DGEList(counts, group = c("b", "a", "b"), genes = genes), "dgelist")
nested <- se
colData(nested) <- DataFrame(
    run = Rle(c("a", "a", "b")), tags = CharacterList(c("x", "y"), character(), "z"),
    arm = Factor(c("t", "c", "t")), long = Factor(levels = as.character(1:300), index = c(300L, 1L, 2L)),
    qc = I(DataFrame(reads = 4:6)), row.names = colnames(m)
)
keep(nested, "nested")
keep(SummarizedExperiment(unname(counts)), "unnamed")
keep(m, "matrix")
keep(Matrix::Matrix(m, sparse = TRUE), "sparse")
keep(as.data.frame(m), "frame")
frame <- data.frame(gene = rownames(m), Length = 4:1, m, row.names = NULL, check.names = FALSE)
keep(frame, "frame_with_ids")
keep(rbind(frame, frame)[5:8, ], "frame_subset")
keep(tibble::as_tibble(frame), "tibble")
keep(DataFrame(frame, check.names = FALSE), "s4_frame")
keep(data.frame(t(m), group, check.names = FALSE), "samples_in_rows")
numbered <- m; rownames(numbered) <- as.character(c(100000L, 2L, 2L, 7157L)); keep(numbered, "numbered")
keep(samples[3:1, ], "samples")
keep(letters, "letters")
save(m, samples, file = "matrix_and_samples.RData")
save(eset, se, m, file = "several.RData")
delayedAssign("trap", file.create("executed"))
save(eset, trap, file = "promise.RData", eval.promises = FALSE)
odd <- se; odd$where <- GRanges("chr1", IRanges(1:3, width = 5)); keep(odd, "odd_column")
tximport <- list(abundance = counts / 2, counts = m, length = counts * 9, countsFromAbundance = "no")
keep(tximport, "tximport")
keep(list(counts = m, annotation = data.frame(GeneID = rownames(m), Length = 4:1), shuffled = m[4:1, ]), "subread")
design <- diag(2); wide <- as.data.frame(m); results <- list(tables = list(m = m))
save(design, wide, file = "design_and_frame.RData")
save(results, genes, file = "deep.RData")
words <- data.frame(m, check.names = FALSE); words[["007"]] <- c("Undetermined", "Undetermined", "Undetermined", "2")
keep(words, "words")
keep(cbind(m, logFC = 1, t = 2, P.Value = 0.5), "matrix_with_results")
keep(rbind(class = c(0, 1, 1), m), "matrix_with_class")
keep(data.frame(gene = rownames(m), sample = rep(colnames(m), each = 4), value = c(m)), "long")
keep(1:2e9, "long_sequence")
"""
VALUES = np.array([*range(1, 12), np.nan]).reshape(3, 4) / 2
COUNTS = np.array([0, *range(1, 11), 0]).reshape(3, 4)
SAMPLES, GENES = ["007", "Zoë", "样本"], ["TP53", "β-actin", "NA", "g4"]
CONTAINERS = [
    *(
        "eset",
        "eset_v2",
        "eset_ascii",
        "eset_hex",
        "eset_plain",
        "eset_from_getgeo",
        "eset_list_storage",
        "elist",
        "sce",
    ),
    *(
        "se",
        "ranged",
        "subclass",
        "se_with_code",
        "se_with_code_ascii",
        "se_delayed",
        "se_frames",
        "se_reference_class",
    ),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("r")
    run_r(WRITE, path, ["Biobase", "SingleCellExperiment", "Matrix", "edgeR", "tibble"])
    return path


def dense(values):
    return values.toarray() if sparse.issparse(values) else values


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


def assert_is_the_matrix(adata):
    np.testing.assert_array_equal(dense(adata.X), VALUES)
    assert (list(adata.obs_names), list(adata.var_names)) == (SAMPLES, GENES)


@pytest.mark.parametrize("name", CONTAINERS)
def test_containers(folder, name, tmp_path):
    adata = rs.io.read(folder / f"{name}.rds")
    assert_is_the_matrix(adata)
    assert {key: cells(column) for key, column in adata.obs.items()} == {
        "group": ["tumor", None, "normal"],
        "grade": ["low", "high", "low"],
        "age": [3, None, 5],
        "ok": [True, None, False],
        "note": ["é", None, "NA"],
        "day": ["2020-02-29", None, "1969-12-31"],
        "er_pr": [1, 2, 3],
    }
    assert list(adata.obs["group"].cat.categories) == ["tumor", "unused", "normal"]
    assert adata.obs["grade"].min() == "low"
    assert cells(adata.var["entrez"]) == [7157, 60, None, 4]
    adata.write_h5ad(tmp_path / "saved.h5ad")


def test_assays_and_embeddings(folder):
    adata = rs.io.read(folder / "sce.rds")
    assert adata.X.format == "csr"
    assert "expression_scale" not in adata.uns  # the name logcounts does not tell the logarithm's base
    np.testing.assert_array_equal(dense(adata.layers["counts"]), COUNTS)
    np.testing.assert_array_equal(dense(adata.layers["by_row"]), VALUES)
    np.testing.assert_array_equal(adata.obsm["X_umap"], np.arange(1, 7).reshape(2, 3).T / 4)
    chosen = rs.io.read(folder / "se.rds", assay="counts")
    np.testing.assert_array_equal(chosen.X, COUNTS)
    assert not np.shares_memory(chosen.X, chosen.layers["counts"])
    with pytest.raises(ValueError, match="Choose from: 'expression', 'counts'"):
        rs.io.read(folder / "se.rds", assay="tpm")


def test_dgelist(folder):
    adata = rs.io.read(folder / "dgelist.rds")
    np.testing.assert_array_equal(adata.X, COUNTS)
    assert list(adata.obs["group"]) == ["b", "a", "b"]
    assert list(adata.obs["lib.size"]) == list(COUNTS.sum(axis=1))
    assert "expression_scale" not in adata.uns


def test_s4_columns_and_absent_names(folder):
    obs = rs.io.read(folder / "nested.rds").obs
    assert {key: cells(column) for key, column in obs.items()} == {
        "run": ["a", "a", "b"],
        "tags": ["x;y", None, "z"],
        "arm": ["t", "c", "t"],
        "long": ["300", "1", "2"],
        "qc.reads": [4, 5, 6],
    }
    assert list(rs.io.read(folder / "unnamed.rds").obs_names) == ["1", "2", "3"]
    var = rs.io.read(folder / "numbered.rds").var
    assert list(var.index) == ["100000", "2", "2-1", "7157"]
    assert list(var["original_id"]) == ["100000", "2", "2", "7157"]


@pytest.mark.parametrize("name", ["matrix", "sparse", "frame", "frame_with_ids", "frame_subset", "tibble", "s4_frame"])
def test_plain_matrices_and_frames(folder, name):
    adata = rs.io.read(folder / f"{name}.rds", obs=folder / "samples.rds")
    assert_is_the_matrix(adata)
    assert cells(adata.obs["group"]) == ["tumor", None, "normal"]


def test_samples_in_rows(folder):
    for options in ({"genes": "columns"}, {"obs": folder / "samples.rds"}):
        adata = rs.io.read(folder / "samples_in_rows.rds", **options)
        assert_is_the_matrix(adata)
        assert cells(adata.obs["group"]) == ["tumor", None, "normal"]


def test_workspaces(folder):
    both = folder / "matrix_and_samples.RData"
    assert cells(rs.io.read(both, obs=both).obs["age"]) == [3, None, 5]
    with pytest.raises(ValueError, match=r"'eset', 'se'.*object_name="):
        rs.io.read(folder / "several.RData")
    assert_is_the_matrix(rs.io.read(folder / "several.RData", object_name="m"))
    with pytest.raises(ValueError, match=r"'character', but no ExpressionSet"):
        rs.io.read(folder / "letters.rds")


def test_a_list_around_counts(folder):
    adata = rs.io.read(folder / "tximport.rds")
    assert_is_the_matrix(adata)
    np.testing.assert_array_equal(adata.layers["length"], COUNTS * 9)
    np.testing.assert_array_equal(rs.io.read(folder / "tximport.rds", assay="abundance").X, COUNTS / 2)
    adata = rs.io.read(folder / "subread.rds")
    assert_is_the_matrix(adata)
    assert (list(adata.var["Length"]), "shuffled" in adata.layers) == ([4, 3, 2, 1], False)


def test_the_object_with_fewer_numbers_is_never_taken_unasked(folder):
    with pytest.raises(ValueError, match=r"'design', 'wide'.*object_name="):
        rs.io.read(folder / "design_and_frame.RData")
    for name in (None, "results", "results$tables$m"):
        assert_is_the_matrix(rs.io.read(folder / "deep.RData", object_name=name))


def test_the_rules_for_tables_hold_in_r(folder):
    assert_is_the_matrix(rs.io.read(folder / "long.rds"))
    adata = rs.io.read(folder / "matrix_with_results.rds")
    assert_is_the_matrix(adata)
    assert list(adata.var) == ["logFC", "t", "P.Value"]
    adata = rs.io.read(folder / "matrix_with_class.rds")
    assert_is_the_matrix(adata)
    assert list(adata.obs["class"]) == [0, 1, 1]
    with pytest.raises(ValueError, match="'Undetermined' in row 'TP53', column '007'"):
        rs.io.read(folder / "words.rds", obs=folder / "samples.rds")
    adata = rs.io.read(folder / "words.rds", obs=folder / "samples.rds", missing="Undetermined")
    np.testing.assert_array_equal(adata.X[0], [np.nan, np.nan, np.nan, 2])


def test_missing_numbers(folder):
    adata = rs.io.read(folder / "dgelist.rds", missing=0)
    np.testing.assert_array_equal(adata.X, np.where(COUNTS == 0, np.nan, COUNTS))
    with pytest.raises(ValueError, match="sparse, so its zeros cannot be missing"):
        rs.io.read(folder / "sparse.rds", missing=0)


def test_a_column_that_fits_no_table_is_named(folder):
    with pytest.warns(UserWarning, match="'where' is left out: a GRanges"):
        assert_is_the_matrix(rs.io.read(folder / "odd_column.rds"))


def test_text_written_on_windows(folder, tmp_path):
    content = gzip.decompress((folder / "eset_ascii.rds").read_bytes())
    (tmp_path / "eset.rds").write_bytes(content.replace(b"\n", b"\r\n"))
    assert_is_the_matrix(rs.io.read(tmp_path / "eset.rds"))


@pytest.mark.parametrize("state", [(3, 1, 0), (np.inf, 1, 1), (3, 1e300, 1), (np.nan, 1, 1)])
def test_a_damaged_sequence_is_called_damaged(folder, tmp_path, state):
    content = gzip.decompress((folder / "long_sequence.rds").read_bytes())
    (tmp_path / "bad.rds").write_bytes(content.replace(struct.pack(">3d", 2e9, 1, 1), struct.pack(">3d", *state)))
    with pytest.raises(ValueError, match="damaged"):
        rs.io.read(tmp_path / "bad.rds")


def test_a_function_without_a_name_is_called_damaged(save):
    with pytest.raises(ValueError, match="damaged"):
        rs.io.read(save(b"X\n" + struct.pack(">5i", 2, 0x040200, 0x020300, 8, 0), "bad.rds"))


def test_a_promise_is_not_evaluated(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert_is_the_matrix(rs.io.read("promise.RData"))
    assert not (folder / "executed").exists()


@pytest.mark.parametrize("name", ["eset", "eset_v2", "eset_plain", "eset_hex", "sce"])
def test_any_truncation_is_reported(folder, name, tmp_path):
    content = (folder / f"{name}.rds").read_bytes()
    for length in np.linspace(20, len(content) - 1, 25).astype(int):
        (tmp_path / "cut.rds").write_bytes(content[:length])
        with pytest.raises(ValueError, match="truncated"):
            rs.io.read(tmp_path / "cut.rds")


@pytest.mark.filterwarnings("ignore:The column .* is left out")
def test_damage_never_gives_another_kind_of_error(folder, tmp_path):
    content = gzip.decompress((folder / "sce.rds").read_bytes())
    rng = np.random.default_rng(0)
    n_refused = 0
    for position in rng.integers(len(content), size=80):
        (tmp_path / "bad.rds").write_bytes(content[:position] + rng.bytes(1) + content[position + 1 :])
        try:
            assert rs.io.read(tmp_path / "bad.rds").shape == (3, 4)
        except ValueError:
            n_refused += 1
    assert n_refused > 20


def test_claimed_lengths_are_refused(folder, tmp_path):
    (tmp_path / "claim.rds").write_bytes(b"X\n" + struct.pack(">5i", 2, 0x040200, 0x020300, 14, 2**31 - 1))
    for path in (tmp_path / "claim.rds", folder / "long_sequence.rds"):
        with pytest.raises(ValueError, match="size limit of 4 GB"):
            rs.io.read(path)
