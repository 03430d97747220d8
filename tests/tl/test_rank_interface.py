"""Arguments, errors and what is stored."""

import anndata as ad
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from plain_statistics import ALL_METHODS, awkward_values, labelled, ranked
from support import microarray

import rsnr_scverse as rs

KEY = "rank_genes_robust"


def cohort(labels=(8, 10), seed=0, **columns):
    n_samples = sum(labels) if isinstance(labels, tuple) else len(labels)
    values = np.random.default_rng(seed).normal(8, 1, (n_samples, 60))
    values[-5:, :4] += 3
    return labelled(values, labels, **columns)


def rank(adata, **options):
    rs.tl.rank_genes_robust(adata, "label", **{"n_perms": 20} | options)
    return adata


def everything(adata, **options):
    methods = adata.uns[KEY]["params"]["methods"]
    return rs.get.ranking(adata, method=list(methods), **options)


@pytest.mark.parametrize("design", [{}, {"batch_key": "batch"}, {"paired_by": "pair"}])
def test_swapping_the_classes_only_flips_the_signs(design):
    adata = labelled(awkward_values(0, 24, 600), (12, 12), batch=np.arange(24) % 3, pair=np.arange(24) % 12)
    swapped = adata.copy()
    swapped.obs["label"] = pd.Categorical(swapped.obs["label"], ["b", "a"])
    for each in (adata, swapped):
        rank(each, methods=ALL_METHODS, scale="log2", **design)
    pd.testing.assert_frame_equal(everything(adata, group="a"), everything(swapped))
    table = everything(adata)
    assert table["signed_scores"].notna().equals(table["status"].str.contains("tested|only"))
    np.testing.assert_allclose(swapped.var["rsnr_mad_score"], -adata.var["rsnr_mad_score"])


@pytest.mark.parametrize("unit", [2.0**-40, 2.0**40])
def test_the_unit_of_measurement_changes_nothing(unit):
    values = awkward_values(1, 15, 600)
    tables = [
        everything(ranked(v, (6, 9), methods=ALL_METHODS, n_perms=20, scale="linear")) for v in (values, values * unit)
    ]
    tables[1][["effect", "se", "ci_low", "ci_high", "mean_group", "mean_reference"]] /= unit
    pd.testing.assert_frame_equal(*tables, rtol=1e-5)


def test_a_method_does_not_depend_on_the_others():
    together = rank(cohort(), methods=ALL_METHODS, n_perms=None).var
    for method in ALL_METHODS:
        alone = rank(cohort(), methods=method, n_perms=None).var
        pd.testing.assert_frame_equal(alone, together[alone.columns])


def test_one_against_the_rest_equals_two_classes():
    values = awkward_values(3, 30)
    many = ranked(values, (9, 10, 11), methods=ALL_METHODS, n_perms=0, rankby_abs=True)
    for group in "abc":
        two = ranked(values, (many.obs["label"] == group).to_numpy(), methods=ALL_METHODS, n_perms=0)
        columns = ["names", "scores", "logfoldchanges", "pvals", "rank"]
        pd.testing.assert_frame_equal(everything(many, group=group)[columns], everything(two)[columns])
    shown = rs.get.ranking(many).set_index(["names", "group"])["scores"]
    var = many.var.dropna(subset="robust_sam_group")
    assert len(var) > 100
    assert var["robust_sam_score"].tolist() == shown[list(var["robust_sam_group"].items())].tolist()


def test_a_named_reference_leaves_out_the_other_classes():
    adata = rank(cohort((6, 7, 8)), reference="b")
    assert adata.uns[KEY]["names"].dtype.names == ("a", "c")
    two = adata[adata.obs["label"] != "c"].copy()
    pd.testing.assert_frame_equal(everything(adata, group="a"), everything(rank(two), group="a"))


def test_groups_are_still_compared_with_all_the_rest():
    pd.testing.assert_frame_equal(
        everything(rank(cohort((6, 7, 8)), groups=["c"], n_perms=0)),
        everything(rank(cohort((6, 7, 8)), n_perms=0), group="c"),
    )
    assert rank(cohort(), groups=["a"]).var["robust_sam_score"].equals(-rank(cohort()).var["robust_sam_score"] + 0)


@pytest.mark.parametrize(("labels", "second"), [([10, 9], "10"), ([True, False], "True"), (["y", "x"], "y")])
def test_plain_labels_are_ordered_by_sorting(labels, second):
    assert rs.get.ranking(rank(cohort(labels * 6)))["group"].unique().tolist() == [second]


def test_unlabelled_samples_and_unused_categories_are_left_out():
    adata = cohort(pd.Categorical(["a", "b", "c", None] * 5, ["a", "unused", "b", "c"]))
    adata.X[3] = np.inf
    clean = rank(adata[adata.obs["label"].notna()].copy())
    with pytest.warns(UserWarning, match="Left out 5 of 20 samples"):
        rank(adata)
    pd.testing.assert_frame_equal(everything(adata), everything(clean))


def test_samples_without_a_partner_are_left_out():
    adata = microarray("colon")
    with pytest.warns(UserWarning, match="Left out 18 samples without a partner.*22 complete pairs"):
        rank(adata, paired_by="patient")
    partnered = adata[adata.obs["patient"].duplicated(keep=False)].copy()
    pd.testing.assert_frame_equal(everything(adata), everything(rank(partnered, paired_by="patient")))


def test_layers_raw_masks_and_views():
    expected = everything(rank(cohort()))
    adata = cohort()
    adata.raw, adata.layers["kept"], adata.X = adata.copy(), adata.X.copy(), adata.X[::-1].copy()
    pd.testing.assert_frame_equal(everything(rank(adata, layer="kept")), expected)

    view = rank(adata[:, 30:5:-1], use_raw=True)
    pd.testing.assert_frame_equal(everything(view), expected)
    pd.testing.assert_frame_equal(view.var, adata.var.loc[view.var_names])
    assert adata.uns[KEY]["params"]["layer"] == "kept"

    mask = np.arange(60) % 3 > 0
    masked = rank(cohort(), mask_var=mask)
    pd.testing.assert_frame_equal(everything(masked), everything(rank(cohort()[:, mask])))
    assert masked.var["pos_rank"].notna().tolist() == mask.tolist()


def test_a_second_call_replaces_the_first_and_nothing_else():
    adata = cohort((6, 6, 6))
    adata.var["mine"] = 1
    values = adata.X.copy()
    rank(rank(rank(adata), key_added="other", methods="pos"), methods="sam", groups=["a"])
    ours = ["score", "pval", "padj", "rank"]
    assert list(adata.var) == [
        "mine",
        *(f"other_pos_{name}" for name in [*ours, "group"]),
        *(f"sam_{name}" for name in ours),
    ]
    np.testing.assert_array_equal(adata.X, values)
    untouched = cohort()
    assert KEY in rs.tl.rank_genes_robust(untouched, "label", n_perms=0, copy=True).uns
    assert not untouched.uns


def spoil(how):
    adata = cohort(batch=np.repeat([0, 1], [8, 10]), one="x", lone=["p"] * 17 + ["q"], twice=np.arange(18) % 4)
    if how == "infinite":
        adata.X[2, 5] = -np.inf
    elif how == "text":
        adata.X = adata.X.astype(str).astype(object)
    elif how == "counts":
        adata.X = np.random.default_rng(0).poisson(np.outer(np.repeat([20, 30], 9), np.ones(60)))
    elif how == "duplicates":
        adata.var_names = ["g1", *adata.var_names[1:]]
    elif how == "column":
        adata.var["pos_score"] = 1
    return adata


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
@pytest.mark.parametrize(
    ("how", "options", "error", "message"),
    [
        (None, {"groupby": "lable"}, KeyError, "no column 'lable'.*'label'"),
        (None, {"groups": ["z"]}, ValueError, "Unknown group 'z'.*'a', 'b'"),
        (None, {"reference": "z"}, ValueError, "Unknown group 'z' in reference"),
        (None, {"groups": ["a"], "reference": "a"}, ValueError, "no class to compare"),
        (None, {"layer": "z"}, KeyError, "no layer 'z'"),
        (None, {"use_raw": True}, ValueError, "adata.raw is empty"),
        (None, {"methods": ["pos", "z"]}, ValueError, "Unknown method 'z'.*'robust_t'"),
        (None, {"scale": "log"}, ValueError, "Unknown scale"),
        (None, {"groupby": "one"}, ValueError, "only one class"),
        (None, {"groupby": "lone"}, ValueError, "too small.*'q'"),
        (None, {"batch_key": "batch"}, ValueError, "wholly confounded"),
        (None, {"paired_by": "twice"}, ValueError, "several samples of one class"),
        (None, {"mask_var": np.ones(3, bool)}, ValueError, "60 booleans"),
        (None, {"n_perms": 10**7}, ValueError, "between 0 and 100,000"),
        (None, {"n_jobs": 0}, ValueError, "n_jobs"),
        (None, {"key_added": "a/b"}, ValueError, "without slashes"),
        ("infinite", {}, ValueError, "infinite.*'g5'"),
        ("text", {}, TypeError, "must be numeric"),
        ("counts", {}, ValueError, "raw counts.*normalize_counts.*normalize_total.*scale="),
        ("duplicates", {}, ValueError, "'g1'.*var_names_make_unique"),
        ("column", {}, ValueError, "already has 'pos_score'"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(how, options, error, message):
    adata = spoil(how)
    var = adata.var.copy()
    with pytest.raises(error, match=message):
        rs.tl.rank_genes_robust(adata, **{"groupby": "label"} | options)
    pd.testing.assert_frame_equal(adata.var, var)
    assert not adata.uns


@pytest.mark.parametrize("shape", [(4, 1), (4, 3), (7, 600)])
@pytest.mark.parametrize("value", [0.0, 2.5, np.nan])
def test_data_without_information_is_not_tested(shape, value):
    with pytest.warns(UserWarning, match="No gene could be tested"):
        table = everything(ranked(np.full(shape, value), (2, shape[0] - 2), methods=ALL_METHODS))
    assert table[["signed_scores", "pvals", "pvals_adj", "rank"]].isna().all(axis=None)
    assert set(table["status"]) == {"too few values" if np.isnan(value) else "constant"}


@pytest.mark.filterwarnings("ignore::zarr.errors.UnstableSpecificationWarning", "ignore:.*zarr.*")
@pytest.mark.parametrize("storage", ["memory", "h5ad", "zarr"])
def test_scanpy_reads_the_result(storage, tmp_path):
    adata = cohort(pd.Categorical(["NEG"] * 8 + ["BCR/ABL"] * 10, ["NEG", "BCR/ABL"]))
    expected = everything(rank(adata))
    if storage != "memory":
        getattr(adata, f"write_{storage}")(tmp_path / f"a.{storage}")
        adata = getattr(ad, f"read_{storage}")(tmp_path / f"a.{storage}")
    pd.testing.assert_frame_equal(everything(adata), expected)
    assert len(rs.get.outliers(adata, by="sample")) == 18
    for group in ("NEG", "BCR/ABL"):
        table = sc.get.rank_genes_groups_df(adata, group, key=KEY)
        ours = rs.get.ranking(adata, group=group).sort_values("scores", ascending=False, ignore_index=True)
        pd.testing.assert_frame_equal(table, ours[table.columns], check_dtype=False)
    assert len(sc.pl.rank_genes_groups(adata, key=KEY, show=False)) == 2
    for plot in (sc.pl.rank_genes_groups_dotplot, sc.pl.rank_genes_groups_heatmap):
        assert plot(adata, key=KEY, n_genes=3, dendrogram=False, show=False)
    plt.close("all")


def test_other_results_and_the_users_entries_are_not_overwritten():
    adata = rank(cohort())
    adata.uns["notes"] = "mine"
    with pytest.raises(ValueError, match="already has 'robust_sam_score'"):
        rank(adata, methods="sam", key_added="robust")
    with pytest.raises(ValueError, match="something of yours"):
        rank(adata, key_added="notes")


def test_masks_go_by_name_and_masked_values_are_missing():
    adata = cohort()
    adata.X[0, 0] = np.nan
    mask = pd.Series(np.arange(60) < 9, adata.var_names)
    expected = everything(rank(adata.copy(), mask_var=mask.to_numpy()))
    adata.X = np.ma.masked_equal(np.nan_to_num(adata.X, nan=-999), -999)
    pd.testing.assert_frame_equal(everything(rank(adata, mask_var=mask[::-1])), expected)
