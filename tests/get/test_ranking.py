import numpy as np
import pandas as pd
import pytest
from plain_statistics import labelled, ranked

import rsnr_scverse as rs

PLANTED = [("g10", "s2", "high"), ("g11", "s2", "low"), ("g12", "s15", "high"), ("g13", "s2", "low")]


@pytest.fixture
def adata():
    values = np.random.default_rng(0).uniform(30, 33, (20, 80))
    values[10:, :3] += 5
    values[10:, 3:5] -= 5
    values[[2, 2, 15, 2], [10, 11, 12, 13]] = 50, 10, 45, 0
    adata = ranked(values, pd.Categorical(np.repeat(["normal", "tumor"], 10)), n_perms=50)
    adata.var["symbol"] = adata.var_names.str.upper()
    return adata


def test_two_classes_give_one_row_a_gene_signed_as_in_var(adata):
    for method in ("robust_sam", "pos"):
        table = rs.get.ranking(adata, method=method, gene_symbols="symbol")
        assert table["rank"].tolist() == list(range(1, 81))
        assert table["scores"].tolist() == adata.var.loc[table["names"], f"{method}_score"].tolist()
        assert table["symbol"].tolist() == table["names"].str.upper().tolist()
        assert table[["group", "reference"]].drop_duplicates().to_numpy().tolist() == [["tumor", "normal"]]
    np.testing.assert_allclose(table["signed_scores"].abs(), 1 - table["scores"])


def test_filters(adata):
    assert set(rs.get.ranking(adata, pval_cutoff=0.01)["names"]) == {"g0", "g1", "g2", "g3", "g4"}
    assert set(rs.get.ranking(adata, log2fc_min=2)["names"]) == {"g0", "g1", "g2"}
    assert set(rs.get.ranking(adata, log2fc_max=-2)["names"]) == {"g3", "g4"}
    assert set(rs.get.ranking(adata, log2fc_min=2, group="normal")["names"]) == {"g3", "g4"}


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"n_genes": 81}, ValueError, "more than the 80 genes"),
        ({"method": "sam"}, ValueError, "'sam'.*'robust_sam'"),
        ({"group": "x"}, ValueError, "'x'.*'tumor'"),
        ({"gene_symbols": "x"}, KeyError, "no column 'x'"),
        ({"key": "x"}, KeyError, "pass one of 'rank_genes_robust'"),
    ],
)
def test_bad_requests(adata, options, error, message):
    with pytest.raises(error, match=message):
        rs.get.ranking(adata, **options)


def test_what_was_not_computed_cannot_be_asked_for(adata):
    rs.tl.rank_genes_robust(adata, "label", methods=("rsnr_mad", "sam"), n_perms=0, scale="log2")
    with pytest.raises(ValueError, match="no pvals_adj to filter by"):
        rs.get.ranking(adata, pval_cutoff=0.05)
    with pytest.raises(ValueError, match="with permutations"):
        rs.get.sam(adata)


def test_stale_results_are_followed_or_named(adata):
    with pytest.warns(UserWarning, match="78 of its 80 genes"):
        assert set(rs.get.ranking(adata[:, ["g7", "g1"]])["names"]) == {"g1", "g7"}
    with pytest.warns(UserWarning, match="samples are no longer in adata"):
        assert len(rs.get.ranking(adata[3:])) == 80
    adata.obs["label"] = adata.obs["label"].cat.rename_categories(["N", "T"])
    assert rs.get.ranking(adata[::-1]).loc[0, ["group", "reference"]].tolist() == ["T", "N"]
    adata.obs.loc["s0", "label"] = "T"
    with pytest.warns(UserWarning, match="labels .* have changed"):
        assert rs.get.ranking(adata).loc[0, "group"] == "tumor"
    adata.var_names = adata.var["symbol"].to_numpy()
    with pytest.raises(ValueError, match="None of the genes"):
        rs.get.ranking(adata)


def test_outliers_by_value_gene_and_sample(adata):
    assert list(rs.get.outliers(adata)[["names", "sample", "direction"]].itertuples(index=False)) == PLANTED
    assert rs.get.outliers(adata, by="sample").iloc[0, :4].tolist() == ["s2", "normal", 3, 3 / 80]
    by_gene = rs.get.outliers(adata, by="gene", gene_symbols="symbol")
    assert by_gene.loc[by_gene["n_outliers"] > 0, "symbol"].tolist() == ["G10", "G11", "G12", "G13"]


@pytest.mark.parametrize("reference", ["rest", "a"])
def test_outliers_are_judged_within_their_own_class(adata, reference):
    three = labelled(adata.X, (10, 7, 3))
    three.X[17:, 20] += 30
    rs.tl.rank_genes_robust(three, "label", reference=reference, n_perms=0, scale="log2")
    assert list(rs.get.outliers(three)[["names", "sample", "direction"]].itertuples(index=False)) == PLANTED


def test_sam_sets_sorted_scores_against_the_null(adata):
    table = rs.get.sam(adata)
    assert table["observed"].tolist() == sorted(adata.var["robust_sam_score"])
    assert table["expected"].is_monotonic_increasing
    assert set(table["names"][(table["observed"] - table["expected"]).abs() > 2]) == {
        "g0",
        "g1",
        "g2",
        "g3",
        "g4",
    }
    np.testing.assert_allclose(rs.get.sam(adata, group="normal")["expected"], -table["expected"][::-1])


def test_only_the_bad_sample_of_a_pair_is_reported(adata):
    adata.obs["patient"] = np.tile(range(10), 2)
    rs.tl.rank_genes_robust(adata, "label", paired_by="patient", n_perms=0, scale="log2")
    assert list(rs.get.outliers(adata)[["names", "sample", "direction"]].itertuples(index=False)) == PLANTED


def test_samples_labelled_later_are_noticed(adata):
    adata.obs.loc["s0", "label"] = np.nan
    with pytest.warns(UserWarning, match="Left out 1"):
        rs.tl.rank_genes_robust(adata, "label", n_perms=0, scale="log2")
    assert len(rs.get.ranking(adata)) == 80
    adata.obs.loc["s0", "label"] = "normal"
    with pytest.warns(UserWarning, match="1 samples were added"):
        rs.get.ranking(adata)
