"""GEO, GCT, CLS, h5ad and zarr, and files that are not what they seem."""

import bz2
import gzip
import lzma

import anndata as ad
import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse

import rsnr_scverse as rs

GEO = """!Series_title\t"A "quoted" title"
!Series_geo_accession\t"GSE1"

!Sample_title\t"one"\t"two"\t"three"
!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"
!Sample_characteristics_ch1\t"er/pr: +"\t"time: 12:30"\t"tumour"
!Sample_characteristics_ch1\t"age: 40"\t"age: 51"\t""
!Sample_characteristics_ch2\t"age: 1"\t"age: 1"\t"age: 2"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"
"p1"\t1.5\tnull\t3
2\t4\t5\t
!series_matrix_table_end
"""
GCT = "#1.2\n2\t3\nName\tDescription\ta\tb\tc\np1\tna\t1.5\t\t3\n2\t17\t4\t5\tNA\n"
VALUES = [[1.5, 4], [np.nan, 5], [3, np.nan]]


def test_geo_characteristics_go_by_their_own_keys(save):
    adata = rs.io.read(save(GEO.replace("two", "2 µg").encode("latin-1"), "series.txt"))
    np.testing.assert_array_equal(adata.X, VALUES)
    assert adata.obs.drop(columns="title").astype(object).where(pd.notna, None).to_dict("list") == {
        "er_pr": ["+", None, None],
        "time": [None, "12:30", None],
        "characteristics": [None, None, "tumour"],
        "age": [40, 51, None],
        "age_ch2": [1, 1, 2],
    }
    assert adata.uns["source"]["geo_accession"] == "GSE1"


@pytest.mark.parametrize("inside", ["\r", "\n", "\r\n", "\t"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_geo_cells_with_line_breaks(save, inside, line_end):
    adata = rs.io.read(save(GEO.replace("\n", line_end).replace("two", f"t{inside}wo")))
    assert [title.split() for title in adata.obs["title"]] == [["one"], ["t", "wo"], ["three"]]


def test_geo_dataset(save):
    text = (
        "^DATABASE = Geo\n^DATASET = GDS1\n!dataset_platform = GPL1\n"
        "^SUBSET = GDS1_1\n!subset_description = 2 h\n!subset_sample_id = GSM3,GSM1\n!subset_type = time\n"
        "^DATASET = GDS1\n#GSM2 = Value for GSM2: two; src: liver\n!dataset_table_begin\n"
        "ID_REF\tIDENTIFIER\tGSM1\tGSM2\tGSM3\tGene ID\np1\tA\t1.5\tnull\t3\t7\n2\tB\t4\t5\tnull\t8\n"
        "!dataset_table_end\n"
    )
    adata = rs.io.read(save(text))
    np.testing.assert_array_equal(adata.X, VALUES)
    assert adata.obs["time"].dropna().to_dict() == {"GSM1": "2 h", "GSM3": "2 h"}
    assert adata.obs["description"].dropna().to_dict() == {"GSM2": "two; src: liver"}
    assert (list(adata.var["Gene ID"]), adata.uns["source"]["platform_id"]) == (["7", "8"], "GPL1")
    for length in range(15, len(text) - 2):
        with pytest.raises(ValueError, match="truncated"):
            rs.io.read(save(text[:length]))


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("text", [GEO, GCT])
def test_format_and_compression_are_told_from_the_content(save, text, pack):
    np.testing.assert_array_equal(rs.io.read(save(pack(text.encode()), "download.gz")).X, VALUES)


@pytest.mark.parametrize(("text", "last"), [(GEO, len(GEO) - 2), (GCT, len(GCT) - 4)])
def test_a_cut_anywhere_is_refused(save, text, last):
    for length in range(15, last):
        with pytest.raises(ValueError, match="truncated"):
            rs.io.read(save(text[:length]))


@pytest.mark.parametrize("labels", ["0 1 1", "T N N", "x\ty\ny", "1 2 2"])
def test_cls_labels(save, labels):
    column = rs.io.read(save(GCT), obs=save(f"3 2 1\n# T N\n{labels}\n", "labels.cls")).obs["label"]
    assert (list(column), list(column.cat.categories)) == (["T", "N", "N"], ["T", "N"])


def test_cls_that_is_ambiguous_or_does_not_fit(save):
    with pytest.warns(UserWarning, match="'0 = T', '1 = N'"):
        adata = rs.io.read(save(GCT), obs=save("3 2 1\n#T N\n1 0 0\n", "labels.cls"))
    assert list(adata.obs["label"]) == ["N", "T", "T"]
    with pytest.raises(ValueError, match="3 samples, but the CLS file has 2"):
        rs.io.read(save(GCT), obs=save("2 2 1\n# T N\n0 1\n", "labels.cls"))
    with pytest.raises(ValueError, match=r"labels.cls: It declares 3 labels but holds 2"):
        rs.io.read(save(GCT), obs=save("3 2 1\n# T N\n0 1\n", "labels.cls"))


@pytest.mark.filterwarnings("ignore:.*zarr", "ignore:Consolidated metadata")
@pytest.mark.parametrize("backed", [False, True])
@pytest.mark.parametrize("storage", [np.array, sparse.csc_matrix])
@pytest.mark.parametrize("suffix", ["h5ad", "zarr"])
def test_anndata_stores(suffix, storage, backed, tmp_path):
    values = np.arange(3000.0).reshape(2, -1)
    path = tmp_path / f"data.{suffix}"
    getattr(ad.AnnData(storage(values), uns={"note": "kept"}), f"write_{suffix}")(path)
    adata = rs.io.read(path, backed=backed, obs=pd.DataFrame({"id": ["1", "0"], "label": ["b", "a"]}))
    assert (isinstance(adata.X, np.ndarray) or sparse.issparse(adata.X)) != backed
    np.testing.assert_array_equal(sparse.csr_array(adata.X[:, :]).toarray(), values)
    assert (list(adata.obs["label"]), adata.uns["note"]) == (["a", "b"], "kept")
    adata.file.close()
    with pytest.raises(ValueError, match=r"size limit.*backed=True"):
        rs.io.read(path, max_gb=1e-5)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.rds", "gene,a\nx,1\n", "not in the R format.*rename"),
        ("a.xlsx", "gene,a\nx,1\n", "not in the xlsx format"),
        ("a.gct", "gene\ta\nx\t1\n", "A GCT file begins with"),
        ("a.txt.gz", "<!DOCTYPE html><p>404", "web page"),
        ("a.h5ad", "version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("a.csv", "", "empty"),
        ("a.csv", bytes(range(256)), "not utf-8 text"),
        ("a.csv.gz", gzip.compress(GCT.encode(), mtime=0)[:-9], "truncated"),
        ("a.h5ad", b"\x89HDF\r\n\x1a\n" + bytes(50), "truncated"),
        ("a.xlsx", b"PK\x03\x04" + bytes(50), "no complete xlsx workbook"),
        ("a.cls", "3 2 1\n# T N\n0 1 1\n", "pass this one as obs="),
        ("a.gct", GCT.replace("2\t3", "2000000\t3000"), "size limit of 4 GB"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_files_that_are_not_what_they_seem(save, name, content, message):
    with pytest.raises(ValueError, match=f"Cannot read {name}: .*{message}"):
        rs.io.read(save(content, name))


def test_size_limit(save, tmp_path):
    with pytest.raises(ValueError, match=r"size limit of 0.001 GB"):
        rs.io.read(save(gzip.compress(bytes(5_000_000))), max_gb=0.001)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "corner.xlsx")
    ad.AnnData(np.ones((1, 1))).write_h5ad(tmp_path / "claim.h5ad")
    with h5py.File(tmp_path / "claim.h5ad", "a") as file:
        file.create_dataset("layers/huge", (10**6, 10**6), "f8", chunks=True)
    for name in ("corner.xlsx", "claim.h5ad"):
        with pytest.raises(ValueError, match="size limit of 4 GB"):
            rs.io.read(tmp_path / name)


def test_options_that_do_not_apply_are_refused(save, tmp_path):
    for options in ({"backed": True}, {"assay": "counts"}, {"genes": "columns"}, {"encoding": "utf-9"}):
        with pytest.raises(ValueError, match=next(iter(options))):
            rs.io.read(save(GCT), **options)
    with pytest.raises(FileNotFoundError, match=r"absent.csv"):
        rs.io.read(tmp_path / "absent.csv")
    with pytest.raises(ValueError, match="folder"):
        rs.io.read(tmp_path)
