"""Tables and workspaces as R, pandas and instruments leave them after an analysis."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import run_r

import rsnr_scverse as rs

GENES = [f"ENSG{number:011}" for number in range(12)]
VALUES = pd.DataFrame(np.arange(36.0).reshape(3, 12) * 1.5, ["k1", "k2", "k3"], GENES)
TABLE = VALUES.T
R_TABLE = 'table <- data.frame(matrix(0:35 * 1.5, 12, dimnames = list(sprintf("ENSG%011d", 0:11), paste0("k", 1:3))))\n'


def assert_values(adata, expected=VALUES):
    pd.testing.assert_frame_equal(adata.to_df(), expected)


@pytest.mark.parametrize("name", ["gene", "Row.names", "ensembl_gene_id"])
def test_row_numbers_left_by_sorting_are_no_ids(save, name):
    adata = rs.io.read(save(TABLE.reset_index(names=name)[::-2].to_csv()))
    assert_values(adata, VALUES.iloc[:, ::-2])
    assert list(adata.var["unnamed"]) == ["11", "9", "7", "5", "3", "1"]


@pytest.mark.parametrize(("name", "first"), [("Symbol", 7157), ("gene", 100_000)])
def test_entrez_ids_beside_symbols_stay_ids(save, name, first):
    ids = [str(first + 3 * number) for number in range(12)]
    assert_values(rs.io.read(save(TABLE.reset_index(names=name).set_axis(ids).to_csv())), VALUES.set_axis(ids, axis=1))


def test_features_that_are_only_numbered(save):
    numbered = VALUES.set_axis([str(number) for number in range(1, 13)], axis=1)
    assert_values(rs.io.read(save(numbered.T.to_csv(index_label="OTU"))), numbered)


def test_a_first_row_without_an_id_is_no_header(save):
    names = {GENES[0]: "unnamed"}
    assert_values(rs.io.read(save(TABLE.rename({GENES[0]: ""}).to_csv())), VALUES.rename(columns=names))


def test_gene_ids_in_the_header_turn_the_table(save):
    path = save(VALUES.assign(arm=list("ctt")).to_csv())
    adata = rs.io.read(path)
    assert_values(adata)
    assert list(adata.obs["arm"]) == list("ctt")
    assert_values(rs.io.read(path, genes="rows"), TABLE)


def test_a_very_wide_table_of_unknown_ids(save):
    path = save(pd.DataFrame(0.5, ["k1", "k2"], [f"SY{number}" for number in range(1000)]).to_csv())
    with pytest.warns(UserWarning, match="1,000 columns.*genes='columns'"):
        rs.io.read(path)
    assert (rs.io.read(path, genes="rows").shape, rs.io.read(path, genes="columns").shape) == ((1000, 2), (2, 1000))


@pytest.mark.parametrize(
    "names", [["rowMeans", "sd"], ["log_fc", "ci_l", "ci_r", "ave_expr", "T", "adj_p_val", "b"], ["LFCSE", "STAT"]]
)
def test_summaries_of_a_row_in_any_case(save, names):
    assert_values(rs.io.read(save(TABLE.assign(**dict.fromkeys(names, 0.5)).to_csv())))


@pytest.mark.parametrize(
    "names",
    [
        ["Locus ID", "NCBI gene (formerly Entrezgene) ID", "Chromosome/scaffold name", "Gene % GC content", "Copies"],
        ["N.Sequences", "PG.MolecularWeight", "Coverage [%]", "# Peptides", "# PSMs", "MW [kDa]", "calc. pI"],
        ["row m/z", "row retention time", "mz", "npeaks", "k1_Detection"],
    ],
)
def test_properties_of_genes_proteins_and_peaks(save, names):
    adata = rs.io.read(save(TABLE.assign(**dict.fromkeys(names, 7), gene_strand="+").to_csv()))
    assert_values(adata)
    assert len(adata.var.columns) == len(names) + 1


def test_samples_with_names_like_properties(save):
    values = VALUES.set_axis(["MZ", "gut content", "X"])
    assert_values(rs.io.read(save(values.T.to_csv())), values)


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("name", ["Unnamed: 0", "X"])
def test_row_numbers_of_a_table_that_was_saved_twice(save, name, index):
    table = TABLE.reset_index(names="gene").reset_index(names=name)
    assert_values(rs.io.read(save(table.to_csv(index=index))))


def test_margins(save):
    table = TABLE.assign(Sum=TABLE.sum(axis=1))
    table.loc["Sum"] = table.sum()
    assert_values(rs.io.read(save(table.to_csv())))


def test_olink_with_the_ids_in_the_last_column(save):
    path = Path(__file__).parent / "cases" / "npx_wide.xlsx"
    cells = pd.read_excel(path, header=None, skiprows=2, engine="openpyxl")
    adata = rs.io.read(save(cells.iloc[:, ::-1].to_csv(header=False, index=False)))
    assert_values(adata, rs.io.read(path).to_df().iloc[:, ::-1])


def test_the_platform_that_has_the_probes(save):
    def platform(ids, symbol):
        rows = "".join(f"{name}\t{symbol}\n" for name in ids)
        return f"^PLATFORM = GPL1\n!platform_table_begin\nID\tGene Symbol\n{rows}!platform_table_end\n"

    sample = "^SAMPLE = GSM1\n!sample_table_begin\nID_REF\tVALUE\n"
    family = save("^SERIES = GSE1\n" + platform(GENES[:1], "SYA") + platform(GENES, "SYB") + sample, "family.soft")
    assert list(rs.io.read(save(TABLE.to_csv()), var=family).var["symbol"]) == ["SYB"] * 12


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("sets.gmt", "A\tx\tg1\nB\tx\tg1\tg2\n", "gene sets"), ("cns.arff", "% note\n@relation cns\n", "ARFF")],
)
def test_other_kinds_of_file_are_named(save, name, content, message):
    with pytest.raises(ValueError, match=message):
        rs.io.read(save(content, name))


def test_data_frames_of_r(tmp_path):
    code = """
    design <- data.frame(arm = c("c", "t", "t"))
    places <- data.frame(start = 1:12, end = 2:13)
    top <- data.frame(logFC = 1:12, AveExpr = 1, t = 1, P.Value = 1)
    save(table, design, places, top, file = "analysis.RData")
    table$k2[12] <- "Undetermined"
    table$stage <- rep(c("1", "2", "3b"), 4)
    saveRDS(table, "word.rds")
    """
    run_r(R_TABLE + code, tmp_path)
    assert_values(rs.io.read(tmp_path / "analysis.RData"))
    with pytest.raises(ValueError, match=r"'Undetermined' in row 'ENSG00000000011', column 'k2'"):
        rs.io.read(tmp_path / "word.rds")
    assert_values(rs.io.read(tmp_path / "word.rds", missing="Undetermined"), VALUES.mask(VALUES == 34.5))
