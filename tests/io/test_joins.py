"""Tables of samples and of genes, joined by ID."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from support import run_r

import rsnr_scverse as rs
from rsnr_scverse.io._joins.matching import r_name

MATRIX = "id,a,b\np1,1,2\np2,3,4\np3,5,6\n"
TABLE = 'ID\tGene Symbol\tENTREZ_GENE_ID\np3\t"5 end\t3\nextra\tX\t9\np1\tSYA\t1\np2\n'
PLATFORMS = {
    "annot": f"^Annotation\n#ID = probe\n!platform_table_begin\n{TABLE}!platform_table_end\n",
    "family": f"^DATABASE = Geo\n^SERIES = GSE1\n^PLATFORM = GPL1\n!platform_table_begin\n{TABLE}!platform_table_end\n",
    "carriage return": "#ID = probe\r\n" + TABLE.replace("\n", "\r\n").replace("5 end", "5\rend"),
    "full table": f"#ID = probe\n#Gene Symbol = \n{TABLE}",
    "any table": 'Gene Symbol;probe;ENTREZ_GENE_ID\n"""5 end";p3;3\nSYA;p1;1\n;p2;\n',
}


def joined(save, in_matrix, in_table, **columns):
    path = save(pd.DataFrame([range(len(in_matrix))], ["g"], in_matrix).to_csv())
    return rs.io.read(path, obs=pd.DataFrame({"sample": in_table, "place": range(len(in_table)), **columns})).obs


@pytest.mark.parametrize(
    ("in_matrix", "in_table", "note"),
    [
        (["X1.a", "X2.a"], ["2-a", "1-a"], "R's renaming"),
        (["1-a", "2-a"], ["X2.a", "X1.a"], "R's renaming"),
        (["Ctl", "Trt"], ["TRT", "ctl"], "letter case"),
        (["aln/ctl_1.bam", "aln/ctl_2.bam"], ["ctl_2", "ctl_1"], "removing 'aln/' and '.bam':"),
        (["X.data.aln.k.1.bam", "X.data.aln.k.2.bam"], ["k-2", "k-1"], "'X.data.aln.' and '.bam' and allowing for R"),
        ([r"C:\k1\k1.bam", r"C:\k2\k2.bam"], ["k2", "k1"], "removing the folders and '.bam'"),
        (["k1Aligned.out.bam", "k2Aligned.out.bam"], ["k2", "k1"], "removing 'Aligned.out.bam'"),
        (["k1", "k2"], ["k2.CEL.gz", "k1.CEL.gz"], "removing '.CEL.gz'"),
    ],
)
def test_respelled_ids(save, in_matrix, in_table, note):
    with pytest.warns(UserWarning, match=note):
        obs = joined(save, in_matrix, in_table)
    assert obs["place"].to_dict() == dict(zip(in_matrix, [1, 0], strict=True))


@pytest.mark.parametrize(
    ("in_matrix", "in_table"),
    [
        (["ctl_1", "ctl_2"], ["trt_1", "trt_2"]),
        (["S_0", "S_1"], ["x", "y"]),  # the column of places holds 0 and 1
        (["a.1", "b.1"], ["a-1", "a 1", "b-1"]),
        (["a-1", "a 1"], ["a.1", "b.1"]),
        (["k11", "k21"], ["k1", "k2"]),
    ],
)
def test_doubtful_matches_are_refused(save, in_matrix, in_table):
    with pytest.raises(ValueError, match="not in the sample table"):
        joined(save, in_matrix, in_table)


def test_respelled_ids_settle_the_orientation(save):
    with pytest.warns(UserWarning, match="letter case"):
        adata = rs.io.read(save(MATRIX), obs=pd.DataFrame({"arm": list("ctt")}, ["P1", "P2", "P3"]))
    assert list(adata.var_names) == ["a", "b"]


def test_names_are_those_that_r_makes(tmp_path):
    names = ["1a", "a-1", "a b", "_a", ".1", ".a", "é+", "/x/y.bam", "a_1"]
    code = f"cat(make.names(c({', '.join(map(repr, names))})))"
    assert run_r(code, tmp_path).split() == list(map(r_name, names))


def test_rows_for_each_lane(save, tmp_path):
    with pytest.warns(UserWarning, match="several rows for 'a', which differ in 'place', 'lane'"):
        obs = joined(save, ["a", "b"], list("aab"), lane=["L1", "L2", "L1"], arm=list("cct"), ok=[True] * 3)
    assert (list(obs["arm"]), list(obs["lane"].isna())) == (["c", "t"], [True, False])
    ad.AnnData(obs=obs).write_h5ad(tmp_path / "saved.h5ad")
    with pytest.raises(ValueError, match=r"differ in 'place', 'condition'\. Keep one"):
        joined(save, ["a", "b"], list("aab"), condition=list("ctt"), sex=list("ffm"))


@pytest.mark.parametrize("name", PLATFORMS)
def test_platforms(save, name, tmp_path):
    adata = rs.io.read(save(MATRIX), var=save(PLATFORMS[name], "platform.txt"))
    assert adata.var["symbol"].dropna().to_dict() == {"p1": "SYA", "p3": '"5 end'}
    assert adata.var["ENTREZ_GENE_ID"].dropna().to_dict() == {"p1": "1", "p3": "3"}
    adata.write_h5ad(tmp_path / "saved.h5ad")


def test_genes_that_the_table_lacks_or_repeats(save, tmp_path):
    ids = [f"ENSG0000000000{n}" for n in range(4)]
    path = tmp_path / "data.h5ad"
    ad.AnnData(np.ones((1, 3)), var=pd.DataFrame(index=[f"{name}.7" for name in ids[:3]])).write_h5ad(path)
    table = pd.DataFrame({"id": [ids[0], ids[1], ids[1], ids[3]], "symbol": list("ABCD"), "size": [1, 2, 2, 3]})
    with pytest.warns(UserWarning, match="1 of 3 genes are not"), pytest.warns(UserWarning, match="differ in 'symbol'"):
        adata = rs.io.read(path, var=table.assign(coding=True))
    assert (list(adata.var["symbol"].dropna()), list(adata.var["size"].dropna())) == (["A"], [1, 2])
    adata.write_h5ad(tmp_path / "saved.h5ad")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("probe,symbol\nq1,A\n", "None of its gene IDs.*'p1'.*'q1'.*another platform"),
        (PLATFORMS["annot"][:-15], "truncated"),
        ("^SAMPLE = GSM1\n!sample_table_begin\n", "not the annotation of a platform"),
    ],
)
def test_gene_tables_that_do_not_fit(save, content, message):
    with pytest.raises(ValueError, match=message):
        rs.io.read(save(MATRIX), var=save(content, "platform.txt"))
