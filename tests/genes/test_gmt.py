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
        ((PLAIN + "second\t\tD\n").encode(), "Line 3 .* repeats the set 'second'"),
        (PLAIN.encode("utf-16"), "UTF-8"),
        (b'"open\t\tA\nnext\t\tB\n', "Cannot read"),
        (b"", "no gene set"),
        (b"set\tgene\nother\tgene\n", "no gene set"),
    ],
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "a.gmt").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        local_sets(tmp_path / "a.gmt")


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
