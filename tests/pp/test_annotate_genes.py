import json
import warnings

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from mygene_server import gene, serve
from support import shared_path

import rsnr_scverse as rs
from rsnr_scverse._genes import answer_cache

GENES = [
    gene(
        7157,
        "TP53",
        name="tumor protein p53",
        alias=["P53", "LFS1"],
        retired=999157,
        ensembl={"gene": "ENSG00000141510"},
        accession={"rna": ["M22898.1", "X02469.1"], "genomic": "U94788.1"},
        refseq={"rna": "NM_000546.6"},
        reporter={"HG-U95Av2": ["1939_at", "1974_s_at"], "HuGene-1_1": "8012257"},
    ),
    gene(24842, "Tp53", taxid=10116, reporter={"RG-U34A": "AA108277_at"}),
    gene(25000, "Other", taxid=10116, accession={"rna": "AA108277.1"}),
    gene(22059, "Trp53", taxid=10090, reporter={"MTA-1_0": "TC1100003018.mm.1", "GNF1M": "gnf1m00001"}),
    gene(824036, "CDC2", taxid=3702, TAIR="AT3G48750"),
    gene(839580, "NAC001", taxid=3702, locus_tag="AT1G01010"),
    gene(851261, "TFC3", taxid=559292, locus_tag="YAL001C"),
    gene(34411, "Cdk1", taxid=7227, FLYBASE="FBgn0004106"),
    gene(9, "AC012345.1"),
    gene(780, "DDR1", reporter={"HG-U133_Plus_2": "1007_s_at"}, ensembl=[{"gene": "E2"}, {"gene": "E1"}]),
    gene(100616237, "MIR4640", reporter={"HG-U133_Plus_2": "1007_s_at"}),
    {"_id": "ENSG00000234078", "symbol": "DDR1", "taxid": 9606},
    gene(1, "OTHER", alias="TP53") | {"entrezgene": 1},
    gene(7080, "NKX2-1", alias="a, b+c|d"),
    {"_id": "ENSG00000000002", "ensembl": {"gene": "ENSG00000000002"}, "taxid": 9606},
]


@pytest.fixture
def server():
    with serve(GENES) as running:
        yield running


def named(*names):
    return ad.AnnData(np.zeros((2, len(names))), var=pd.DataFrame(index=list(names)))


def annotate(adata, server, **options):
    return rs.pp.annotate_genes(adata, **{"url": server.url, "cache": False, **options})


def test_every_kind_of_id_finds_its_gene(server):
    adata = named(
        *("TP53", "tp53", "LFS1", "7157", "999157", "ENSG00000141510", "ENSG00000141510.17", "M22898"),
        *("X02469.1", "M22898-1", "NM_000546.5", "1939_at", "8012257", "M22898_at", "X02469_rna1_s_at"),
    )
    annotate(adata, server)
    expected = ["TP53", "7157", "ENSG00000141510", "tumor protein p53", "found"]
    assert adata.var.iloc[:, :5].to_numpy().tolist() == [expected] * adata.n_vars
    assert {request["species"] for request in server.requests} == {"human"}


@pytest.mark.parametrize("species", ["rat", 10116])
def test_species_chooses_the_gene(server, species):
    assert annotate(named("TP53"), server, species=species, copy=True).var["entrez"].tolist() == ["24842"]


@pytest.mark.parametrize(
    ("name", "species", "id_type", "symbol"),
    [
        *(("AA108277_at", "rat", id_type, "Tp53") for id_type in ("auto", "probe")),
        *(("TC1100003018.mm.1", "mouse", id_type, "Trp53") for id_type in ("auto", "probe")),
        ("gnf1m00001", "mouse", "auto", "Trp53"),
        ("AT3G48750", "thale-cress", "auto", "CDC2"),
        ("At1g01010.1", "thale-cress", "locus", "NAC001"),
        ("YAL001C", 559292, "auto", "TFC3"),
        ("FBgn0004106", 7227, "auto", "Cdk1"),
        ("AC012345.1", "human", "auto", "AC012345.1"),
        *((name, "human", "auto", "TP53") for name in ("MSTRG.3|TP53", "?|7157", "ENSG00000141510.4|OTHER")),
    ],
)
def test_ids_are_tried_in_every_plausible_scope(server, name, species, id_type, symbol):
    assert annotate(named(name), server, species=species, id_type=id_type, copy=True).var["symbol"].item() == symbol


def test_a_stated_kind_is_not_second_guessed_and_two_symbols_name_no_gene(server):
    with pytest.warns(UserWarning, match="2 not found"):
        annotate(named("TP53", "1939_at", "TP53|DDR1"), server, id_type="symbol")
    assert {request["scopes"] for request in server.requests} == {"symbol", "alias"}


def test_odd_records(server):
    adata = named("DDR1", "OTHER", "ENSG00000000002", "NKX2-1")
    annotate(adata, server)
    assert adata.var.loc["DDR1", ["entrez", "ensembl"]].tolist() == ["780", "E1;E2"]
    assert adata.var.loc[["OTHER", "NKX2-1"], "entrez"].tolist() == ["1", "7080"]
    assert adata.var.loc["ENSG00000000002", ["symbol", "entrez"]].isna().all()


def test_misses_and_ambiguous_ids_are_reported_and_get_no_gene(server):
    adata = named("1007_s_at", "U94788_at", "TP53")
    with pytest.warns(UserWarning, match=r"1 ambiguous \('1007_s_at'\); 1 not found \('U94788_at'\)"):
        annotate(adata, server)
    assert adata.var["annotation"].tolist() == ["ambiguous", "not found", "found"]
    assert adata.var["symbol"].isna().tolist() == [True, True, False]
    assert adata.var["annotation_candidates"].iloc[0] == "DDR1;MIR4640"


def test_quotes_and_separators_stay_inside_their_id(server):
    adata = named('5" end', "a, b+c|d", 'x","TP53', "TP53")
    with pytest.warns(UserWarning, match="2 not found"):
        annotate(adata, server)
    assert adata.var["symbol"].dropna().to_dict() == {"a, b+c|d": "NKX2-1", "TP53": "TP53"}


def test_ids_from_a_float_column_with_gaps(server):
    adata = named("a", "b", "c")
    adata.var["id"] = [7157, np.nan, 7157]
    with pytest.warns(UserWarning, match="1 not found"):
        annotate(adata, server, ids="id")
    assert adata.var["symbol"].dropna().to_dict() == {"a": "TP53", "c": "TP53"}


def test_recorded_document():
    document = json.loads(shared_path("mygene/index_document_1017.json").read_text()) | {"_id": "1017"}
    adata = named("CDK2", "1792_g_at", "TC12000496.hg.1", "ENSG00000123374.11", "M68520_at", "NM_001798")
    with serve([document]) as server:
        annotate(adata, server)
    assert adata.var["entrez"].tolist() == ["1017"] * 6


def test_hu6800_probes_are_sent_as_their_accessions():
    var = ad.read_h5ad(shared_path("microarray/leukemia.h5ad")).var
    accessions = var["accession"].dropna().astype(str)
    documents = [gene(i, name, accession={"rna": f"{name}.1"}) for i, name in enumerate(accessions.unique())]
    adata = named(*var.index)
    with serve(documents) as server, pytest.warns(UserWarning, match="not found"):
        annotate(adata, server)
    assert adata.var["symbol"].dropna().to_dict() == accessions.to_dict()


def test_user_columns_are_replaced_only_on_request(server):
    adata = named("TP53")
    adata.var["symbol"] = "mine"
    with pytest.raises(ValueError, match="already has 'symbol'"):
        annotate(adata, server)
    assert server.requests == []
    for _ in range(2):
        annotate(adata, server, key_added="mygene")
    assert adata.var[["symbol", "mygene_symbol"]].iloc[0].tolist() == ["mine", "TP53"]
    annotate(adata, server, overwrite=True)
    assert adata.var["symbol"].tolist() == ["TP53"]


def test_cache_serves_subsets_until_it_expires(server, tmp_path, monkeypatch):
    annotate(named("TP53", "LFS1", "DDR1"), server, cache=tmp_path)
    server.requests.clear()
    assert annotate(named("LFS1"), server, cache=tmp_path, copy=True).var["symbol"].tolist() == ["TP53"]
    assert server.requests == []
    assert annotate(named("TP53"), server, cache=tmp_path, species="rat", copy=True).var["symbol"].item() == "Tp53"
    monkeypatch.setattr(answer_cache, "LIFETIME_SECONDS", -1)
    annotate(named("TP53"), server, cache=tmp_path)
    assert len(server.requests) == 2


def test_failed_run_resumes_after_its_last_batch(tmp_path):
    adata = named(*(f"GENE{i}" for i in range(1500)))
    with serve([gene(i, name) for i, name in enumerate(adata.var_names)]) as server:
        server.faults = [None, 503, 503, 503, 503]
        with pytest.raises(ConnectionError, match="status 503"):
            annotate(adata, server, cache=tmp_path)
        annotate(adata, server, cache=tmp_path)
    assert [request["q"].count(",") + 1 for request in server.requests] == [1000] + [500] * 5
    assert adata.var["symbol"].tolist() == list(adata.var_names)


def test_damaged_cache_is_named(server, tmp_path):
    (tmp_path / "mygene.sqlite").write_text("not a database" * 20)
    with pytest.raises(OSError, match="Cannot use the cache"):
        annotate(named("TP53"), server, cache=tmp_path)


@pytest.mark.parametrize("fault", [429, 502, "disconnect", "html", "error body", "partial"])
def test_passing_faults_are_retried_and_lasting_ones_raise(server, fault):
    adata = named("TP53", "OTHER")
    server.faults = [fault] * 7
    with pytest.raises(ConnectionError, match="in 4 attempts"):
        annotate(adata, server)
    assert (len(server.requests), adata.var.shape[1], dict(adata.uns)) == (4, 0, {})
    annotate(adata, server)
    assert adata.var["entrez"].tolist() == ["7157", "1"]


def test_silent_server_times_out(server):
    server.faults = ["hang"] * 4
    with pytest.raises(ConnectionError, match="Timeout"):
        annotate(named("TP53"), server, timeout=0.05)


def test_refusal_is_not_retried(server):
    with pytest.raises(ValueError, match=r"status 404.*'/v3'"):
        annotate(named("TP53"), server, url=server.url.removesuffix("/v3"))
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("names", "options", "error", "message"),
    [
        (["TP53"], {"species": "Homo sapiens"}, ValueError, "taxonomy ID"),
        (["TP53"], {"id_type": "uniprot"}, ValueError, "Choose from"),
        (["TP53"], {"ids": "absent"}, KeyError, "no column 'absent'"),
        (["TP53"], {"timeout": 0}, ValueError, "positive"),
        (["TP53"], {"species": "mouse"}, ValueError, "none of the IDs"),
        (["1", "2", "3"], {}, ValueError, "row numbers"),
    ],
)
def test_bad_input(server, names, options, error, message):
    adata = named(*names)
    with pytest.raises(error, match=message):
        annotate(adata, server, **options)
    assert adata.var.shape[1] == 0


def test_result_survives_h5ad_and_zarr(server, tmp_path):
    adata = named("TP53", "OTHER")
    annotate(adata, server)
    adata.write_h5ad(tmp_path / "a.h5ad")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*[Zz]arr")
        adata.write_zarr(tmp_path / "a.zarr")
    for loaded in (ad.read_h5ad(tmp_path / "a.h5ad"), ad.read_zarr(tmp_path / "a.zarr")):
        assert loaded.var["entrez"].tolist() == ["7157", "1"]
        annotate(loaded, server)
