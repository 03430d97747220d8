"""Every reader takes every kind of ranking, also after it was saved."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from support import run_r
from toy_cells import genes, patients_cells

import rsnr_scverse as rs

KINDS = {
    "two classes": ("sex", {}),
    "several classes": ("condition", {}),
    "reference": ("condition", {"reference": "a"}),
    "slope": ("age", {"design": "~ age + sex"}),
    "interaction": ("age:sex", {"design": "~ age * sex"}),
    "joint": ("condition", {"omnibus": True}),
    "joint interaction": ("condition:sex", {"design": "~ condition * sex"}),
}
UNTESTED = genes(140, 150)


@pytest.fixture(scope="module")
def bulk():
    cells = patients_cells(12, ("a", "b/", "c"))
    return rs.pp.pseudobulk(cells[cells.obs["cell_type"] != "mono"], "patient", within="cell_type")


def analysed(bulk, kind, form):
    adata = (bulk if "by type" in form else bulk[bulk.obs["cell_type"] == "B"]).copy()
    if "logs" in form:
        del adata.layers["counts"]
    groupby, options = KINDS[kind]
    within = "cell_type" if "by type" in form else None
    rs.tl.rank_genes_robust(adata, groupby, within=within, n_perms=0, **options)
    rs.tl.enrich(adata, {"all": list(adata.var_names), "first": sorted(genes(10))}, n_genes=10)
    return adata


def read_all(adata):
    tables = [getter(adata, gene_symbols="symbol") for getter in (rs.get.ranking, rs.get.sam)]
    tables += [rs.get.outliers(adata, by=by) for by in ("value", "gene", "sample")]
    tables += [rs.get.overlap(adata), rs.get.gsea_ranks(adata, wide=True)]
    return [*tables, rs.get.overview(adata), rs.get.enrichment(adata)]


@pytest.mark.parametrize("form", ["logs", "counts", "logs by type", "counts by type"])
@pytest.mark.parametrize("kind", KINDS)
def test_readers_leave_out_untested_genes(bulk, kind, form, tmp_path):
    adata = analysed(bulk, kind, form)
    ranking, sam, _, _, _, overlap, gsea, overview, enrichment = tables = read_all(adata)
    assert ranking.loc[ranking["names"].isin(UNTESTED), ["rank", "scores", "pvals"]].isna().all(axis=None)
    records = pd.DataFrame(adata.uns["rank_genes_robust"]["names"])
    assert records.notna().all(axis=None)
    assert not UNTESTED & {*sam["names"], *overlap["names"], *gsea.columns, *records.to_numpy().ravel()}
    assert np.isfinite(gsea).all(axis=None)
    assert set(enrichment["n_background"]) == set(overview["n_tested"])
    assert overview["n_tested"].sum() == ranking["rank"].count()
    assert len(sc.get.rank_genes_groups_df(adata, None, key="rank_genes_robust")) == records.size
    rs.io.write_table(ranking, tmp_path / "genes.tsv")
    np.testing.assert_allclose(pd.read_table(tmp_path / "genes.tsv")["pvals"], ranking["pvals"])
    if form == "counts by type":
        adata.write_h5ad(tmp_path / "result.h5ad")
        for before, after in zip(tables, read_all(ad.read_h5ad(tmp_path / "result.h5ad")), strict=True):
            assert before.to_csv() == after.to_csv()


def test_r_opens_every_kind(bulk, tmp_path):
    expected = []
    for index, (kind, form) in enumerate((kind, form) for kind in KINDS for form in ("logs", "counts by type")):
        adata = analysed(bulk, kind, form)
        rs.io.write_rds(adata, tmp_path / f"{index:02}.rds")
        expected.append(np.nansum(adata.uns["rank_genes_robust"]["table"]["pvals"]))
    code = "for (f in dir(pattern = 'rds')) cat(sum(na.omit(readRDS(f)$metadata$rank_genes_robust$table$pvals)), '')"
    np.testing.assert_allclose(np.array(run_r(code, tmp_path).split(), float), expected, rtol=1e-5)
