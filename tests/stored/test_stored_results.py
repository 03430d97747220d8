"""Results stored by each release, made by scripts/make_stored_result.py, must read as they did then."""

import io
from importlib.metadata import version
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
import pytest

import rsnr_scverse as rs
from rsnr_scverse._results import entries

PANELS = {1: ["ensemble", "svm", "svm_rbf", "knn", "lda", "nb"], 2: ["ensemble", "svm"]}


def read(schema):
    return ad.read_h5ad(Path(__file__).with_name(f"schema_{schema}.h5ad"))


@pytest.fixture(params=PANELS)
def stored(request):
    return read(request.param)


def test_the_present_schema_has_a_file():
    assert read(entries.SCHEMA).uns["classify"]["params"]["schema"] == entries.SCHEMA == max(PANELS)


def test_getters_give_what_they_gave(stored):
    assert len(stored.uns["expected"]) >= 8
    for call, text in stored.uns["expected"].items():
        name, *arguments = call.split()
        table = getattr(rs.get, name)(stored, **dict(each.split("=") for each in arguments))
        then, now = (pd.read_csv(io.StringIO(each)) for each in (text, table.to_csv()))
        assert len(then)
        pd.testing.assert_frame_equal(now[then.columns], then)


def test_enrichment_of_schema_1_gains_its_direction():
    stored = read(1)
    assert set(rs.get.enrichment(stored)["direction"]) == {"both"}
    stored.uns["enrich"]["params"]["direction"] = "down"
    assert set(rs.get.enrichment(stored)["direction"]) == {"down"}


def assert_predicts_as_stored(stored, slot, **options):
    rs.tl.predict(stored, stored, key_added="now", **options)
    assert stored.obs["now"].tolist() == stored.obs[slot].tolist()
    np.testing.assert_allclose(stored.obsm["now_probabilities"], stored.obsm[f"{slot}_probabilities"], atol=1e-9)


@pytest.mark.parametrize(("schema", "panel"), [(schema, panel) for schema in PANELS for panel in PANELS[schema]])
def test_panels_predict_what_they_predicted(schema, panel):
    assert_predicts_as_stored(read(schema), panel, key=panel)


def test_a_panel_of_schema_2_aligns_samples_and_cohorts():
    stored = read(2)
    assert_predicts_as_stored(stored, "cohort", key="ensemble", align="cohort")
    stored.X = 2 * stored.X + 1
    assert_predicts_as_stored(stored, "ensemble", key="ensemble")
    assert stored.obs["now_unfamiliar"].tolist() == stored.obs["ensemble_unfamiliar"].tolist()


def test_a_later_schema_still_opens_them(stored, monkeypatch):
    monkeypatch.setattr(entries, "SCHEMA", entries.SCHEMA + 1)
    test_getters_give_what_they_gave(stored)
    assert_predicts_as_stored(stored, "ensemble", key="ensemble")


def test_migrations_run_in_turn_and_leave_the_entry_alone(monkeypatch):
    adata, now = ad.AnnData(np.ones((2, 2))), entries.SCHEMA
    steps = {now: lambda entry: {**entry, "n": entry["n"] + 1}, now + 2: lambda entry: {**entry, "n": entry["n"] * 10}}
    kind = entries.Kind("toy", "toy", steps)
    kind.write(adata, "toy", {}, {"n": 1}, copy=False)
    monkeypatch.setattr(entries, "SCHEMA", now + 3)
    assert (kind.read(adata, "toy")["n"], adata.uns["toy"]["n"]) == (20, 1)
    monkeypatch.setattr(entries, "SCHEMA", now - 1)
    with pytest.raises(ValueError, match="newer rsnr_scverse"):
        kind.read(adata, "toy")


def test_every_entry_says_what_wrote_it():
    stored = read(1)
    adata = ad.AnnData(stored.layers["counts"], obs=stored.obs[["label"]])
    rs.pp.normalize_counts(adata)
    rs.tl.rank_genes_robust(adata, "label")
    rs.tl.classify(adata, "label", classifiers="lda", n_splits=2)
    rs.tl.fit_panel(adata, "label", classifier="lda")
    rs.tl.enrich(adata, {"first": adata.var_names[:8]}, n_genes=5)
    for key in ("normalize_counts", "rank_genes_robust", "classify", "panel", "enrich"):
        params = adata.uns[key]["params"]
        assert (params["schema"], params["version"]) == (entries.SCHEMA, version("rsnr-scverse"))
        assert key in params["tool"]


def test_a_panel_of_schema_1_says_what_it_cannot_do():
    stored = read(1)
    linear = ad.AnnData(np.expm1(stored.to_df().to_numpy()) * 100, var=stored.var[[]])
    with pytest.raises(ValueError, match="cannot align them"):
        rs.tl.predict(linear, stored, key="lda")
    with pytest.raises(ValueError, match=r"Run rs\.tl\.fit_panel again"):
        rs.tl.predict(stored, stored, key="lda", align="cohort")
    assert rs.get.panel(stored, key="lda")["weight"].isna().all()
