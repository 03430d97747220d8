"""Real files against the values that R reads from them."""

import json

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import shared_path

import rsnr_scverse as rs

MATRICES = [
    *(f"geo/{name}_series_matrix.txt.gz" for name in ("GSE14520-GPL571", "GSE42872", "GSE51280")),
    *(f"gct/{name}.gct" for name in ("all_aml_train", "all_aml_test", "test_p100")),
    *("tables/featureCounts.txt", "tables/pasilla_gene_counts.tsv", "tables/expression_data.xlsx"),
    *("tables/ALL_exprs.write_table.txt", "tables/golub_exprs.write_csv.csv"),
    *("r/ALL_eset.RData", "r/ALL_eset.rds", "r/ALL_se.rds", "r/colonCA.rda", "r/pbmc_sce.rds"),
    *("r/hbr_uhr_rse.rds", "r/hbr_uhr_rse_grangeslist.rds", "r/hbr_uhr_voom_elist.rds"),
]
GEO_FIELDS = {"title", "source_name", "source_name_ch2", "organism", "description", "platform_id"}
EMPTY_SERIES = "geo/GSE52778_series_matrix.txt"


def file(name):
    return shared_path(f"files/{name}")


def expectations():
    return json.loads(file("expected.json").read_text())


def counts(column):
    return {"<NA>" if pd.isna(key) else str(key): n for key, n in column.value_counts(dropna=False).items() if n}


def test_every_expected_file_is_covered():
    expected = expectations()
    companions = {entry.get("cls") or entry.get("phenotype") for entry in expected.values()}
    assert set(expected) - companions == {*MATRICES, EMPTY_SERIES}


@pytest.mark.parametrize("name", MATRICES)
def test_reads_as_r_does(name, tmp_path):
    expected = expectations()[name]
    adata = rs.io.read(file(name))
    values = adata.X.toarray() if sparse.issparse(adata.X) else adata.X
    assert adata.shape == (expected["n_obs"], expected["n_vars"])
    assert [*adata.obs_names[:3], adata.obs_names[-1]] == [*expected["first_obs"], expected["last_obs"]]
    assert [*adata.var_names[:3], adata.var_names[-1]] == [*expected["first_vars"], expected["last_var"]]
    assert np.isnan(values).sum() == expected["n_missing"]
    assert np.nansum(values) == pytest.approx(expected["sum"], rel=1e-12)
    for cell in expected["values"]:
        value = np.nan if cell["value"] is None else cell["value"]
        assert values[cell["obs_index"], cell["var_index"]] == pytest.approx(value, nan_ok=True)
        assert (adata.obs_names[cell["obs_index"]], adata.var_names[cell["var_index"]]) == (
            cell["obs"],
            cell["var"],
        )

    if name.startswith("geo/"):
        assert set(adata.obs) - GEO_FIELDS == set(expected["characteristic_keys"])
    else:
        assert list(adata.obs) == expected.get("obs_columns", [])
    assert set(expected.get("var_columns", [])) <= set(adata.var)
    for key, tally in expected.get("characteristics", {}).items():
        assert counts(adata.obs[key].dropna()) == tally
    for key, factor in expected.get("obs_factors", {}).items():
        assert list(adata.obs[key].cat.categories) == factor["levels"]
        assert counts(adata.obs[key]) == factor["counts"]
    for key, total in expected.get("assay_sums", {}).items():
        assert adata.layers[key].sum() == pytest.approx(total)
        assert sparse.issparse(adata.layers[key]) == (expected["assay_classes"][key] == "dgCMatrix")
    for key, embedding in expected.get("reduced_dims", {}).items():
        assert list(adata.obsm[key].shape) == embedding["shape"]
        assert adata.obsm[key][0, 0] == pytest.approx(embedding["first"])
    if "first_title" in expected:
        assert adata.obs["title"].iloc[0] == expected["first_title"]
    if "pert_type" in expected:
        assert counts(adata.obs["pert_type"]) == expected["pert_type"]
    if "annotation" in expected:
        assert adata.uns["source"]["platform"] == expected["annotation"]
    if "weights_sum" in expected:
        assert adata.layers["weights"].sum() == pytest.approx(expected["weights_sum"])
    if "first_range" in expected:
        assert adata.var.iloc[0][["seqnames", "start", "end", "strand"]].tolist() == [*expected["first_range"].values()]
    assert ("expression_scale" in adata.uns) == (expected["format"] == "EList")

    adata.write_h5ad(tmp_path / "saved.h5ad")
    saved = ad.read_h5ad(tmp_path / "saved.h5ad")
    pd.testing.assert_frame_equal(saved.obs, adata.obs)
    pd.testing.assert_frame_equal(saved.var, adata.var)


@pytest.mark.parametrize("name", ["gct/all_aml_train.gct", "gct/all_aml_test.gct"])
def test_cls_labels(name):
    expected = expectations()[name]
    labels = rs.io.read(file(name), obs=file(expected["cls"])).obs["label"]
    assert counts(labels) == expected["labels"]
    assert list(labels) == [sample[:3] for sample in labels.index]


@pytest.mark.parametrize(
    ("name", "id_column"),
    [("tables/ALL_exprs.write_table.txt", "cod"), ("tables/golub_exprs.write_csv.csv", "Samples")],
)
def test_sample_tables_are_joined_by_id(name, id_column):
    table = expectations()[name]["phenotype"]
    expected = expectations()[table]
    obs = rs.io.read(file(name), obs=file(table)).obs
    assert list(obs) == expected["columns"]
    assert counts(obs[expected["label_column"]]) == expected["labels"]
    assert [int(sample) for sample in obs.index] == [int(sample) for sample in obs[id_column]]


def test_pasilla_ids_are_shown_from_both_sides():
    matrix, table = file("tables/pasilla_gene_counts.tsv"), file("tables/pasilla_sample_annotation.csv")
    with pytest.raises(ValueError, match=r"matrix: 'untreated1'.*'treated1fb'.*correct the IDs"):
        rs.io.read(matrix, obs=table)
    corrected = pd.read_csv(table, index_col=0).rename(index=lambda name: name.removesuffix("fb"))
    obs = rs.io.read(matrix, obs=corrected).obs
    assert list(obs["condition"]) == [sample[:-1] for sample in obs.index]


def test_the_remedy_for_an_empty_series_works(tmp_path):
    with pytest.raises(ValueError, match=r"empty expression table.*All_Sample_FPKM_Matrix.*obs="):
        rs.io.read(file(EMPTY_SERIES))
    expected = expectations()[EMPTY_SERIES]
    samples = [f"GSM{1275862 + number}" for number in reversed(range(16))]
    pd.DataFrame(1, ["7157"], samples).to_csv(tmp_path / "counts.tsv", sep="\t", index_label="GeneID")
    obs = rs.io.read(tmp_path / "counts.tsv", obs=file(EMPTY_SERIES)).obs
    assert obs["title"].iloc[-1] == expected["first_title"]
    assert {key: counts(obs[key]) for key in expected["characteristics"]} == expected["characteristics"]
