import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from support import run_r, shared_path
from toy_cells import TYPES, genes, patients_cells

import rsnr_scverse as rs

SETS = {"raised": sorted(genes(5)), "lowered": sorted(genes(5, 10)), "of monocytes": sorted(genes(135, 150))}


def summed(**options):
    return rs.pp.pseudobulk(patients_cells(**options), "patient", within="cell_type")


def ranked(bulk, groupby="condition", **options):
    return rs.tl.rank_genes_robust(bulk, groupby, **{"within": "cell_type", "n_perms": 0} | options, copy=True)


def without(bulk, cell_type, patients):
    return bulk[~((bulk.obs["cell_type"] == cell_type) & bulk.obs["patient"].isin(patients))].copy()


@pytest.fixture(scope="module")
def bulk():
    return summed()


@pytest.fixture(scope="module")
def result(bulk):
    return ranked(bulk)


@pytest.mark.parametrize(
    ("groupby", "options"),
    [
        ("condition", {"n_perms": 30}),
        ("condition", {"design": "~ condition + age", "reference": "ill"}),
        ("age", {"design": "~ age"}),
        ("condition:sex", {"design": "~ condition * sex"}),
    ],
)
def test_each_type_equals_its_own_analysis(bulk, groupby, options):
    bulk = bulk[np.random.default_rng(0).permutation(bulk.n_obs)].copy()
    bulk.layers["counts"][np.flatnonzero(bulk.obs["cell_type"] == "mono")[1], 70] = 5000
    rs.pp.normalize_counts(bulk, layer="counts")
    together = ranked(bulk, groupby, **options)
    for name in TYPES:
        own = bulk[bulk.obs["cell_type"] == name]
        alone = ad.AnnData(own.layers["counts"].copy(), own.obs.drop(columns="size_factor"), own.var.copy())
        rs.pp.normalize_counts(alone)
        alone = ranked(alone, groupby, within=None, **options)
        for getter in (rs.get.ranking, rs.get.sam, rs.get.outliers):
            table = getter(together, within=name)
            assert (table.pop("within") == name).all()
            shown = table.columns.drop("group") if groupby == "age" else table.columns
            pd.testing.assert_frame_equal(table[shown], getter(alone)[shown], rtol=1e-4, check_dtype=False)


def test_effects_are_found_in_their_own_type(result):
    table = rs.get.ranking(result, pval_cutoff=0.01)
    assert set(zip(table["within"], table["names"], strict=True)) == {("B", name) for name in genes(10)}
    assert set(result.var["robust_sam_within"][:10]) == {"B"}
    assert set(rs.get.ranking(result, within="B", group="healthy", log2fc_min=2)["names"]) == genes(5, 10)
    counted = rs.get.overview(result, pval_cutoff=0.01).set_index("within")
    assert counted.loc["B", ["n_group", "n_reference", "n_up", "n_down"]].tolist() == [4, 4, 5, 5]
    assert set(sc.get.rank_genes_groups_df(result, "B | ill", key="rank_genes_robust")["names"][:5]) == genes(5)


def test_each_type_has_its_own_background(result):
    table = rs.get.enrichment(rs.tl.enrich(result, SETS, n_genes=5, copy=True))
    assert table.loc[0, ["within", "overlap"]].tolist() == ["B", 5]
    sizes = table.query("term == 'of monocytes'").groupby("within")["set_size"].max()
    assert sizes["mono"] > 12 > 5 >= sizes["B"]
    assert not genes(140, 150) & set(rs.get.gsea_ranks(result, within="B").index)
    assert rs.get.gsea_ranks(result, wide=True).index.tolist() == [f"{name}: ill" for name in TYPES]
    with pytest.raises(ValueError, match="Pass one as within"):
        rs.get.gsea_ranks(result)


def test_a_type_with_too_few_samples_does_not_stop_the_others(bulk, result):
    with pytest.warns(UserWarning, match="Did not test 'mono'.*1 of 'ill'"):
        partly = ranked(without(bulk, "mono", ["p1", "p3", "p5"]))
    pd.testing.assert_frame_equal(rs.get.ranking(partly), rs.get.ranking(result, within=["B", "T/NK"]))
    row = rs.get.overview(partly).iloc[2]
    assert (row["within"], row["n_tested"] is pd.NA, "too few samples" in row["note"]) == ("mono", True, True)
    with pytest.raises(ValueError, match=r"'mono' was not tested.*too few samples"):
        rs.get.ranking(partly, within="mono")
    with pytest.raises(ValueError, match=r"No type .* can be tested"):
        ranked(bulk[bulk.obs["patient"].isin(["p0", "p1", "p2"])])


def test_a_type_may_lack_one_of_several_classes():
    bulk = without(summed(n_patients=9, conditions=("a", "b", "c")), "mono", ["p2", "p5", "p8"])
    contrasts = rs.get.overview(ranked(bulk)).set_index("within")[["group", "reference"]]
    assert contrasts.loc[["B", "mono"]].to_numpy().tolist() == [["a", "rest"], ["b", "rest"], ["c", "rest"], ["b", "a"]]
    assert set(rs.get.ranking(ranked(bulk), group="c")["within"]) == {"B", "T/NK"}
    with pytest.warns(UserWarning, match="In 'mono': There are too few samples to test 'c'"):
        assert len(rs.get.overview(ranked(bulk, groups=["b", "c"], reference="a"))) == 5
    with pytest.warns(UserWarning, match="Did not test 'mono'"):
        assert set(rs.get.ranking(ranked(bulk, omnibus=True), within="B", n_genes=10)["names"]) == genes(10)


def test_pairs_are_found_in_each_type(bulk):
    bulk = without(bulk, "mono", ["p0"])
    bulk.obs["pair"] = bulk.obs["patient"].cat.codes // 2
    with pytest.warns(UserWarning, match="In 'mono': Left out 1 samples without a partner"):
        assert rs.get.overview(ranked(bulk, paired_by="pair"))["n_group"].tolist() == [4, 4, 3]
    with pytest.raises(ValueError, match="name their column as within="):
        ranked(bulk, paired_by="pair", within=None)


def test_types_of_one_patient_are_not_taken_for_replicates(bulk):
    with pytest.raises(ValueError, match="Pass within='cell_type'"):
        ranked(bulk, within=None)
    assert rs.get.overview(ranked(bulk, within=None, independent=True))["n_group"].tolist() == [12]
    assert len(rs.get.overview(ranked(bulk, "cell_type", within=None, paired_by="patient"))) == 3


@pytest.mark.filterwarnings("ignore:Writing zarr v2")
def test_colons_in_types_and_terms_survive_zarr(bulk, tmp_path):
    bulk = bulk.copy()
    bulk.obs["cell_type"] = bulk.obs["cell_type"].cat.rename_categories({"T/NK": "T:CD4"})
    bulk = ranked(ranked(bulk), "condition:sex", design="~ condition * sex", key_added="joint")
    bulk.write_zarr(tmp_path / "bulk.zarr")
    for key in ("rank_genes_robust", "joint"):
        saved = rs.get.ranking(ad.read_zarr(tmp_path / "bulk.zarr"), key=key)
        assert saved.to_csv() == rs.get.ranking(bulk, key=key).to_csv()


def test_scanpys_own_sums_are_led_to_normalising(result):
    sums = sc.get.aggregate(patients_cells(), ["patient", "condition", "cell_type"], "sum")
    with pytest.raises(ValueError, match=r"normalize_counts\(adata, layer='sum'\)"):
        ranked(sums, layer="sum")
    rs.pp.normalize_counts(sums, layer="sum")
    np.testing.assert_allclose(rs.get.ranking(ranked(sums))["pvals"], rs.get.ranking(result)["pvals"], rtol=1e-6)


def test_renamed_types_are_followed(result):
    result = result.copy()
    result.obs["cell_type"] = result.obs["cell_type"].cat.rename_categories({"B": "B cell"})
    assert set(rs.get.ranking(result, within="B cell", n_genes=10)["names"]) == genes(10)
    assert rs.get.overview(result)["within"].tolist() == ["B cell", "T/NK", "mono"]
    with pytest.warns(UserWarning, match="but 1 of its 24 samples are no longer in adata. Run"):
        rs.get.ranking(result[1:])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"within": "kind"}, KeyError, "no column 'kind'"),
        ({"within": "condition"}, ValueError, "cannot be in the test"),
        ({"reference": "well"}, ValueError, "Unknown group 'well'"),
        ({"groups": ["well"]}, ValueError, "Unknown group 'well'"),
        ({"batch_key": "patient"}, ValueError, "No type.*confounded"),
    ],
)
def test_bad_requests(bulk, options, error, message):
    with pytest.raises(error, match=message):
        ranked(bulk, **options)


def test_within_needs_a_ranking_by_type(bulk, result):
    with pytest.raises(ValueError, match="Unknown cell type 'x'"):
        rs.get.ranking(result, within="x")
    with pytest.raises(ValueError, match="not ranked by cell type"):
        rs.get.ranking(ranked(bulk, "cell_type", within=None), within="B")


def test_pig_airway_agrees_with_edger(tmp_path):
    bulk = rs.pp.pseudobulk(ad.read_h5ad(shared_path("singlecell/pig_airway_cf.h5ad")), "sample", within="cell_type")
    own = bulk[bulk.obs["cell_type"] == "Secretory cell"]
    own.to_df("counts").set_axis(own.obs["label"].cat.codes).to_csv(tmp_path / "counts.csv")
    code = """
    x <- read.csv("counts.csv", check.names = FALSE)
    design <- model.matrix(~ x[[1]])
    y <- DGEList(t(x[-1]))
    y <- estimateDisp(calcNormFactors(y[filterByExpr(y, design), , keep.lib.sizes = FALSE]), design)
    best <- topTags(glmQLFTest(glmQLFit(y, design, robust = TRUE)))$table[1, ]
    cat(rownames(best), best$logFC)
    """
    name, change = run_r(code, tmp_path, ["edgeR"]).split()
    best = rs.get.ranking(ranked(bulk, "label"), within="Secretory cell").iloc[0]
    assert (best["names"], best["logfoldchanges"]) == (name, pytest.approx(float(change), rel=0.05))
