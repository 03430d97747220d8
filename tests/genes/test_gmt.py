import gzip

import pytest
from support import shared_path

from rsnr_scverse._genes.gene_sets import local_sets
from rsnr_scverse._genes.gmt import read_gmt

PLAIN = "Glycine, serine\tabout\tA\tB\nsecond\t\tC\n"
SETS = [("Glycine, serine", "about", ["A", "B"]), ("second", "", ["C"])]


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        "# made by hand\n\n" + PLAIN.replace("\n", "\t\t\n") + "\t\t\t\n",
        PLAIN.replace("Glycine, serine", '"Glycine, serine"'),
        PLAIN.replace("\tA", "\t A,1.0 "),
    ],
)
def test_common_spellings_give_the_same_sets(tmp_path, text):
    (tmp_path / "a.gmt").write_bytes(text.encode())
    (tmp_path / "a.gmt.gz").write_bytes(gzip.compress(text.encode()))
    assert read_gmt(tmp_path / "a.gmt") == read_gmt(tmp_path / "a.gmt.gz") == SETS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN.replace("\t", ";").encode(), "Line 1 .* separated by tabs"),
        (PLAIN.encode("utf-16"), "UTF-8"),
        (b"", "no gene set"),
        (b"set\tgene\nother\tgene\n", "no gene set"),
    ],
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "a.gmt").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        local_sets(tmp_path / "a.gmt")


def saved(tmp_path, text):
    (tmp_path / "a.gmt").write_text(text)
    return tmp_path / "a.gmt"


def test_a_stray_quote_merges_nothing(tmp_path):
    sets = read_gmt(saved(tmp_path, 'one\t"5 prime\tA\tB\ntwo\t3"\tC\tD\n'))
    assert sets == [("one", '"5 prime', ["A", "B"]), ("two", '3"', ["C", "D"])]


def test_repeated_names(tmp_path):
    with pytest.warns(UserWarning, match="repeats the names 'a', 'b'"):
        sets = read_gmt(saved(tmp_path, "a\t\tA\tB\na\t\tB\tA\nb\t\tC\nb\t\tD\n"))
    assert sets == [("a", "", ["A", "B"]), ("b", "", ["C"]), ("b (2)", "", ["D"])]


@pytest.mark.parametrize("genes", ["A,B", "A; B", "A B", '"A, B"'])
def test_genes_in_one_cell(tmp_path, genes):
    with pytest.warns(UserWarning, match="line 1 of a.gmt are not separated by tabs"):
        assert read_gmt(saved(tmp_path, PLAIN.replace("A\tB", genes))) == SETS


def test_a_set_without_genes_is_named(tmp_path):
    with pytest.warns(UserWarning, match="no genes, and are left out: 'third'"):
        read_gmt(saved(tmp_path, PLAIN + "third\tA,B\n"))


@pytest.mark.parametrize(("last", "measured"), [("A", ()), ("E", {"A", "B"})])
def test_no_description_column(tmp_path, last, measured):
    with pytest.warns(UserWarning, match=r"second column of a.gmt holds genes \('A', 'b'\)"):
        sets = read_gmt(saved(tmp_path, f"one\tA\tB\ntwo\tb\t{last}\n"), measured)
    assert sets == [("one", "", ["A", "B"]), ("two", "", ["b", last])]


def test_a_set_may_be_named_and_described_by_a_gene(tmp_path):
    sets = read_gmt(saved(tmp_path, "MYC\tMYC\tA\tJUN\nJUN\tJUN\tMYC\tB\n"), {"MYC", "JUN"})
    assert [genes for *_, genes in sets] == [["A", "JUN"], ["MYC", "B"]]


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("kegg_hsa_2016.symbols", [293, 7010]),
        ("KEGG_2021_Human.enrichr", [320, 8078]),
        ("h.all.v7.0.symbols", [50, 4384]),
        ("goslim_generic_mf.symbols", [38, 14348]),
    ],
)
def test_published_files(name, counts):
    assert local_sets(shared_path(f"genesets/{name}.gmt"))[["term", "gene"]].nunique().tolist() == counts
