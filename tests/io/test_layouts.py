"""Which columns are samples, which rows are genes, and which IDs are meant."""

import numpy as np
import pandas as pd
import pytest

import rsnr_scverse as rs

VALUES = pd.DataFrame({"g1": [1.0, 2, 3], "g2": [4.0, 5, 6], "g3": [7.0, 8, 0], "g4": [9.0, 8, 7]}, ["A", "B", "F"])
TABLE = VALUES.T.rename_axis("gene")
LONG = TABLE.reset_index().melt("gene", var_name="sample")
SAMPLES = pd.DataFrame({"arm": ["c", "t", "t"]}, VALUES.index)


def assert_values(adata, expected=VALUES):
    pd.testing.assert_frame_equal(adata.to_df(), expected)


@pytest.mark.parametrize(
    "statistics",
    [
        ["logFC", "AveExpr", "t", "P.Value", "adj.P.Val", "z"],
        ["logFC", "logCPM", "LR", "PValue", "FDR"],
        ["BASE MEAN", "Log2 Fold Change", "stat", "p-value", "q_value"],
        ["KO_vs_WT.log2FC", "padj_KO_vs_WT", "Mean"],
    ],
)
def test_statistics_are_no_samples(save, statistics):
    results = pd.DataFrame(0.5, TABLE.index, statistics)
    for parts in ([TABLE, results], [results, TABLE]):
        adata = rs.io.read(save(pd.concat(parts, axis=1).to_csv()))
        assert_values(adata)
        assert list(adata.var) == statistics
    with pytest.raises(ValueError, match="test results"):
        rs.io.read(save(results.to_csv()))


def test_genes_are_not_taken_for_statistics(save):
    genes = VALUES.set_axis(["PVALB", "FDXR", "T", "MAX"], axis=1)
    assert_values(rs.io.read(save(genes.to_csv()), genes="columns"), genes)


def test_ratios_are_read_on_request(save):
    assert_values(rs.io.read(save(TABLE.add_prefix("log2FC_").to_csv()), values="log2FC_"))


def test_the_sample_table_settles_what_is_a_sample(save):
    names = {"A": "Start", "B": "End"}
    assert_values(
        rs.io.read(save(TABLE.rename(columns=names).to_csv()), obs=SAMPLES.rename(names)), VALUES.rename(names)
    )


@pytest.mark.parametrize(("last", "options"), [("Undetermined", {"obs": SAMPLES}), ("35.5", {})])
def test_a_sample_that_is_mostly_undetermined(save, last, options):
    path = save("gene,A,B,F\n" + "".join(f"g{n},1,Undetermined,3\n" for n in range(20)) + f"last,1,{last},3\n")
    with pytest.raises(ValueError, match=r"'Undetermined' in row 'g0', column 'B'.*missing="):
        rs.io.read(path, **options)
    assert rs.io.read(path, missing="Undetermined", **options).shape == (3, 21)


@pytest.mark.parametrize(
    ("names", "values"),
    [(("{}_count", "{}_FPKM"), "_FPKM"), (("raw.{}", "TPM.{}"), "TPM"), (("{}_FPKM", "{}"), "")],
)
def test_blocks_of_columns(save, names, values):
    blocks = [(TABLE + 1).rename(columns=names[0].format), TABLE.rename(columns=names[1].format)]
    path = save(pd.concat(blocks, axis=1).assign(gc=0.5).to_csv() if values else pd.concat(blocks, axis=1).to_csv())
    with pytest.raises(ValueError, match=r"several blocks of columns.*values="):
        rs.io.read(path)
    adata = rs.io.read(path, values=values)
    assert_values(adata)
    assert list(adata.var) == ["gc"] * bool(values)
    with pytest.raises(ValueError, match=r"No column's name starts or ends with 'iBAQ'.*(FPKM|TPM)"):
        rs.io.read(path, values="iBAQ")


def test_groups_and_replicates_are_no_blocks(save):
    names = ["norm_1", "norm_2", "tumor_1", "tumor_2"]
    assert list(rs.io.read(save(VALUES.set_axis(names, axis=1).to_csv())).obs_names) == names


@pytest.mark.parametrize(
    ("blocks", "values"),
    [
        (["Intensity {}", "LFQ intensity {}"], None),
        (["{} Intensity", "{} MaxLFQ Intensity"], None),
        (["{} MaxLFQ Intensity", "{} Intensity"], "Intensity"),
    ],
)
def test_samples_whose_names_are_like_measures(save, blocks, values):
    expected = VALUES.T.set_axis(list("xyz"), axis=1).set_axis(["norm_1", "norm_2", "Estrogen_1", "Normal_1"]) + 1
    other, wanted = (expected.T.rename(columns=block.format) for block in blocks)
    table = pd.concat([2 * other, wanted], axis=1)
    assert_values(rs.io.read(save(table.to_csv()), values=values), expected)


def test_an_intensity_of_zero_is_missing(save):
    path = save(pd.concat([TABLE.add_suffix(" Intensity"), TABLE.add_suffix(" Spectral Count")], axis=1).to_csv())
    assert_values(rs.io.read(path, values=" Intensity"), VALUES.replace(0, np.nan))
    assert_values(rs.io.read(path, values=" Spectral Count"))


@pytest.mark.parametrize(
    "table",
    [
        LONG,
        LONG[["value", "sample", "gene"]],
        LONG.set_axis(["Var1", "Var2", "x"], axis=1),
        LONG.set_axis(["Target Name", "Sample Name", "CT"], axis=1).assign(Tm=80.5),
    ],
)
@pytest.mark.parametrize("row_numbers", [False, True])
def test_long_tables(save, table, row_numbers):
    assert_values(rs.io.read(save(table.to_csv(index=row_numbers))))


def test_long_tables_with_gaps_annotations_and_several_measures(save):
    table = LONG.assign(arm=LONG["sample"].map(SAMPLES["arm"]), tpm=0.5)[:-1]
    with pytest.raises(ValueError, match=r"long table.*values=.*'value', 'tpm'"):
        rs.io.read(save(table.to_csv(index=False)))
    adata = rs.io.read(save(table.to_csv(index=False)), values="value")
    assert_values(adata, VALUES.assign(g4=[9, 8, np.nan]))
    assert list(adata.obs["arm"]) == list("ctt")
    with pytest.raises(ValueError, match=r"long table.*several rows for the pair 'A', 'g1'"):
        rs.io.read(save(pd.concat([LONG, LONG]).to_csv(index=False)))


def test_a_crossed_design_is_no_long_table(save):
    table = "patient,target,id,g1,g2\np1,a,k1,1,2\np1,b,k2,3,4\np2,a,k3,5,6\np2,b,k4,7,8\n"
    assert rs.io.read(save(table), genes="columns").to_df()["g1"].to_dict() == {"k1": 1, "k2": 3, "k3": 5, "k4": 7}


@pytest.mark.parametrize(
    "header",
    [
        "gene,A,B,F\nGroup,c,t,t",
        ",A,B,F\nGroup,c,t,t",
        "Group,c,t,t\ngene,A,B,F",
        "gene,c,t,t\nsymbol,A,B,F\nGroup,c,t,t",
        "gene,A,B,F\nbatch,1,1,2\nGroup,c,t,t",
    ],
)
def test_rows_of_labels(save, header):
    adata = rs.io.read(save(f"{header}\n{TABLE.to_csv(header=False)}"))
    assert_values(adata)
    assert list(adata.obs["Group"]) == list("ctt")


def test_a_header_row_of_measures(save):
    assert_values(rs.io.read(save("REF,A,B,F\ngene_id,RPKM,RPKM,RPKM\n" + TABLE.to_csv(header=False))))
    path = save("REF,a,a,b,b\ngene_id,raw_count,RPKM,raw_count,RPKM\ng1,1,2,3,4\ng2,5,6,7,8\n")
    with pytest.raises(ValueError, match="several blocks"):
        rs.io.read(path)
    assert rs.io.read(path, values="RPKM").to_df()["g1"].to_dict() == {"a": 2, "b": 4}


def test_classes_may_have_the_names_of_annotations(save):
    with pytest.warns(UserWarning, match="taken as classes"):
        adata = rs.io.read(save("gene,Total,Total,Treatment,Treatment\ng1,1,2,3,4\n"))
    assert list(adata.obs["label"]) == ["Total", "Total", "Treatment", "Treatment"]
    table = VALUES.rename_axis("id").reset_index().set_axis(["treatment", "treatment", "control"]).rename_axis("class")
    assert_values(rs.io.read(save(table.to_csv()), genes="columns"))


@pytest.mark.parametrize("kinds", ["aaab", "aabc"])
def test_a_first_column_of_kinds(save, kinds):
    table = TABLE.reset_index().set_axis(list(kinds)).rename_axis("CodeClass")
    assert_values(rs.io.read(save(table.to_csv() + "Total,,21,22,16\n")))


def test_ids_that_tell_no_rows_apart_are_reported(save):
    with pytest.warns(UserWarning, match="4 genes have only 2 different IDs"):
        rs.io.read(save(TABLE.set_axis(list("aabb")).to_csv()))


def test_a_long_table_with_a_total_and_a_gene_without_a_name(save):
    adata = rs.io.read(save(LONG.replace("g4", "").to_csv(index=False) + "Total,,60\n"))
    assert_values(adata, VALUES.rename(columns={"g4": "unnamed"}))


def test_zero_stays_a_class_where_it_is_no_value(save):
    path = save(TABLE.to_csv() + "class,0,1,0\n")
    adata = rs.io.read(path, obs=save("id,dose\nA,0\nB,-999.0\nF,2.5\n", "samples.csv"), missing=[0.0, -999])
    assert_values(adata, VALUES.replace(0, np.nan))
    assert list(adata.obs["class"]) == [0, 1, 0]
    np.testing.assert_array_equal(adata.obs["dose"], [0, np.nan, 2.5])


def test_real_names_are_not_called_dates(save):
    assert rs.io.read(save("gene,2020-03-01\nOct-4,1\nsep-1,2\nMARCH1,3\n2310009E13,4\n")).shape == (1, 4)


@pytest.mark.parametrize("start", ["#1.2\n3\t2\n", ""])
def test_stray_quotes_merge_no_rows(save, start):
    adata = rs.io.read(save(start + 'Name\tDescription\ta\tb\np1\t"5 end\t1\t2\np2\tx\t3\t4\np3\t3 end"\t5\t6\n'))
    assert adata.to_df().to_dict("list") == {"p1": [1, 2], "p2": [3, 4], "p3": [5, 6]}
