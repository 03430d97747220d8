import anndata as ad
import numpy as np
import pytest
from support import shared_path

import rsnr_scverse as rs


@pytest.fixture(autouse=True)
def published_files(monkeypatch):
    monkeypatch.setenv("RSNR_SCVERSE_DATA", str(shared_path("origin")))


def assert_holds(adata, expected, classes, columns, tmp_path):
    # The reference may have fewer genes, and three decimals.
    assert list(adata.obs_names) == list(expected.obs_names)
    np.testing.assert_allclose(adata[:, expected.var_names].to_df(), expected.to_df(), atol=6e-4)
    assert list(adata.obs["label"].cat.categories) == classes
    for column in ["label", *columns]:
        assert list(adata.obs[column]) == list(expected.obs[column]), column
    adata.write_h5ad(tmp_path / "saved.h5ad")


def test_airway(tmp_path):
    adata, expected = rs.datasets.airway(), ad.read_h5ad(shared_path("counts/airway.h5ad"))
    assert adata.shape == expected.shape == (8, 33_469)
    assert_holds(adata, expected, ["control", "treated"], ["cell_line", "geo_id"], tmp_path)


@pytest.mark.parametrize(
    ("cohort", "name", "shape"),
    [("dyrskjot", "Dyrskjot_GSE89", (40, 5466)), ("stransky", "Stransky_U95Av2", (30, 8950))],
)
def test_bladder(cohort, name, shape, tmp_path):
    adata, cohorts = rs.datasets.bladder(cohort), ad.read_h5ad(shared_path("cohorts/bladder_invasive.h5ad"))
    cohorts.obs["stage"] = cohorts.obs["T"]
    assert (adata.shape, adata.uns["expression_scale"]["scale"]) == (shape, "log2")
    assert_holds(adata, cohorts[cohorts.obs["cohort"] == name], ["superficial", "invasive"], ["stage"], tmp_path)


def test_an_unknown_cohort():
    with pytest.raises(ValueError, match="'dyrskjot', 'stransky'"):
        rs.datasets.bladder("GSE89")


def test_pig_airway(tmp_path):
    cells, expected = rs.datasets.pig_airway(), ad.read_h5ad(shared_path("singlecell/pig_airway_cf.h5ad"))
    assert (cells.shape, cells.X.sum()) == ((2722, 1339), expected.X.sum())
    assert_holds(cells, expected, ["WT", "CFTRKO"], ["sample", "cell_type"], tmp_path)


def test_hallmark_serves_for_enrichment():
    lines = shared_path("genesets/h.all.v7.0.symbols.gmt").read_text().splitlines()
    name, _, *genes = lines[0].split("\t")
    adata = rs.datasets.bladder("stransky")
    measured = adata.var_names.intersection(genes)
    rs.tl.enrich(adata, rs.datasets.hallmark(), genes=measured)
    table = rs.get.enrichment(adata)
    assert (len(table), table["term"].iloc[0], table["overlap"].iloc[0]) == (50, name, len(measured))
