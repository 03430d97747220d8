"""Small invented files, each of a kind that researchers publish."""

from pathlib import Path

import numpy as np
import pytest

import rsnr_scverse as rs

K = ["k1", "k2", "k3", "k4"]
NAN = np.nan


@pytest.fixture(autouse=True)
def in_the_folder_of_cases(monkeypatch):
    monkeypatch.chdir(Path(__file__).parent / "cases")


def read(name, samples, genes, first_gene, **options):
    adata = rs.io.read(name, **options)
    assert (list(adata.obs_names), list(adata.var_names)) == (samples, genes)
    np.testing.assert_array_equal(adata.to_df().iloc[:, 0], first_gene)
    return adata


def numbered(stem, start, stop):
    return [f"{stem}{number}" for number in range(start, stop)]


def ranked(name, normalize=False):
    adata = rs.io.read(name, obs="depth_samples.csv")
    if normalize:
        rs.pp.normalize_counts(adata)
    rs.tl.rank_genes_robust(adata, "arm")
    return adata


def enriched(name, sets):
    adata = ranked(name)
    rs.tl.enrich(adata, sets, n_genes=10, direction="up")
    return {row.term: (row.overlap, row.set_size) for row in rs.get.enrichment(adata).itertuples()}


def test_class_column_first():
    adata = read("class_column_first.csv", K[:3], numbered("GN", 0, 6), [10, 20, 30])
    assert list(adata.var["CodeClass"]) == ["Endogenous"] * 4 + ["Housekeeping", "Negative"]


def test_npx_long():
    adata = read("npx_long.csv", K, ["SY0", "SY1", "SY2"], [1.5, 2.5, 3.5, 4.5])
    assert list(adata.var["OlinkID"]) == numbered("OID9000", 0, 3)


def test_npx_wide():
    adata = read("npx_wide.xlsx", K, ["SYA", "SYB", "SYC"], [1.5, 2.5, 3.5, 4.5])
    assert list(adata.obs["Plate ID"]) == ["plate1"] * 4
    assert adata.var.loc["SYB", ["Uniprot ID", "LOD"]].tolist() == ["Q00002", 0.25]


def test_results_and_counts():
    adata = read("results_and_counts.tsv", K, numbered("gn", 0, 4), [10, 20, 70, 90])
    assert list(adata.var) == ["baseMean", "log2FoldChange", "lfcSE", "pvalue", "padj", "Symbol"]


@pytest.mark.parametrize("name", ["nested_numeric.RData", "nested_text.RData", "seurat.rds"])
def test_counts_within_r_objects(name):
    read(name, K, numbered("gn", 1, 4), [1, 4, 7, 10])


def test_se_frame_assays():
    adata = rs.io.read("se_frame_assays.rds")
    assert (adata.shape, adata.to_df().loc["k4", "gn3"]) == ((4, 3), 12.5)
    assert (set(adata.layers) - {None}, list(adata.obs["arm"])) == ({"counts", "abundance"}, list("cctt"))
    np.testing.assert_array_equal(rs.io.read("se_frame_assays.rds", assay="abundance").X, adata.layers["abundance"])


def test_geo_cr():
    obs = read("cr_series_matrix.txt", numbered("GSM1", 1, 4), ["pr1", "pr2"], [1.5, 2.5, 3.5]).obs
    assert list(obs["state"]) == ["sick", "well", "sick"]
    assert list(obs["description"]) == ["first note", "second note", "third note"]


def test_geo_quote():
    obs = read("quote_series_matrix.txt", numbered("GSM1", 1, 4), ["pr1", "pr2"], [1.5, 2.5, 3.5]).obs
    assert obs.to_dict("list") == {"state": ["sick", '"mild" form', "well"], "title": list("uvw")}


def test_gds():
    adata = read("dataset.soft", ["GSM11", "GSM12"], ["pr1", "pr2"], [1.5, 2.5])
    assert (list(adata.obs["disease state"]), list(adata.var["IDENTIFIER"])) == (["sick", "well"], ["SYA", "SYB"])


def test_zeros_missing():
    values = rs.io.read("zeros_missing.tsv", missing=[0]).X
    np.testing.assert_array_equal(values, [[NAN, 10.5], [NAN, NAN], [1500.5, NAN]])


def test_class_row():
    adata = read("class_row.tsv", K, numbered("gn", 0, 12), [5.5, 6.25, 7.5, 4.75])
    assert list(adata.obs["class"]) == [0, 0, 1, 1]


def test_sam_layout():
    with pytest.warns(UserWarning, match=r"taken as classes and are in obs\['label'\]"):
        adata = read("sam_layout.xlsx", ["1", "1-1", "2", "2-1"], numbered("50", 0, 4), [1.5, 2.5, 3.5, 4.5])
    assert list(adata.obs["label"]) == list("1122")


def test_stray_cell():
    with pytest.warns(UserWarning, match="Column 7 has no name.*'6' in the row of 'SY3'"):
        read("stray_cell.xlsx", K[:3], numbered("SY", 0, 8), [10, 20, 30])


@pytest.mark.parametrize(
    ("name", "message"),
    [("mangled_ids.csv", "dates: '1-Mar', '2-Sep'"), ("rounded_entrez.csv", r"rounded by a spreadsheet: .*'1E\+08'")],
)
def test_ids_that_a_spreadsheet_spoiled(name, message):
    with pytest.warns(UserWarning, match=message):
        assert rs.io.read(name).shape == (2, 4)


@pytest.mark.parametrize("annotation", [[], ["Peptide counts (all)", "Reverse", "Peptide IDs"]])
def test_maxquant(annotation):
    adata = read("proteinGroups.txt", K, ["QA1;QA2", "QB1", "REV__QC1"], [1100, NAN, 1300, 1400], annotation=annotation)
    assert list(adata.var["Reverse"]) == [False, False, True]
    assert list(adata.var["Potential contaminant"]) == [False] * 3


@pytest.mark.parametrize(
    ("name", "table", "note", "arms"),
    [
        ("r_names.tsv", "r_names_samples.csv", "R's renaming.*'X1a' is '1a'", "ttcc"),
        ("bam_counts.txt", "bam_samples.csv", "removing 'aln/' and '.sorted.bam'", "cctt"),
        ("plain.tsv", "lanes_samples.csv", "several rows .* differ in 'fastq_1'", "cctt"),
    ],
)
def test_sample_tables_that_fit_after_all(name, table, note, arms):
    with pytest.warns(UserWarning, match=note):
        adata = rs.io.read(name, obs=table)
    assert (adata.shape, list(adata.obs["arm"])) == ((4, 2), list(arms))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("results_only.rds", "test results, not expression values"),
        ("platform.annot", "GEO platform annotation.*no expression values"),
        ("one_sample_soft.txt", "GEO SOFT file of one sample"),
        ("one_sample.RCC", "NanoString RCC file, which holds one sample. Merge"),
    ],
)
def test_files_that_hold_no_matrix(name, message):
    with pytest.raises(ValueError, match=message):
        rs.io.read(name)


def test_gmt_one_line_commas():
    with pytest.warns(UserWarning, match="line 1 .* not separated by tabs"):
        assert enriched("log_values.tsv", "one_line_commas.gmt")["SET_A"] == (3, 3)


def test_gmt_repeated():
    with pytest.warns(UserWarning, match="repeats the names 'SET_A', 'SET_B'"):
        sets = enriched("log_values.tsv", "repeated.gmt")
    assert (sets["SET_A"], set(sets)) == ((3, 3), {"SET_A", "SET_B", "SET_B (2)"})


def test_piped_ids():
    assert enriched("piped_ids.tsv", "set.gmt") == {"SET_A": (3, 3)}


def test_gmt_no_description():
    with pytest.warns(UserWarning, match=r"holds genes \('gn1', 'gn4'\)"):
        assert enriched("log_values.tsv", "no_description.gmt")["SET_A"] == (3, 3)


@pytest.mark.parametrize("name", ["estimated_filtered.tsv", "estimated_length_scaled.tsv"])
def test_estimated_counts_of_unequal_depth(name):
    with pytest.raises((ValueError, UserWarning), match=r"depth|totals"):
        ranked(name)


def test_estimated_two_refusals():
    adata = rs.io.read("estimated_with_zeros.tsv")
    rs.pp.normalize_counts(adata)
    assert adata.obs["size_factor"][4:].mean() / adata.obs["size_factor"][:4].mean() == pytest.approx(2, rel=0.15)


def test_absent_in_one_class():
    table = rs.get.ranking(ranked("absent_in_one_class.tsv", normalize=True))
    assert 7 <= table.set_index("names")["logfoldchanges"]["gn0"] <= 11


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_tied_ranks():
    assert len(rs.get.gsea_ranks(ranked("mostly_constant.tsv"))) == 10


def test_panel_of_constants():
    adata = rs.io.read("mostly_constant.tsv", obs="depth_samples.csv")
    with pytest.warns(UserWarning, match="10"):
        rs.tl.fit_panel(adata, "arm")
    assert list(adata.var["panel"]) == list(adata.X.std(axis=0) > 1e-9)
