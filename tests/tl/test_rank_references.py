"""Scores and p-values against R, SciPy and real data."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from plain_statistics import awkward_values, classes_of, core_interval, labelled, ranked
from scipy import stats
from sklearn.linear_model import lasso_path
from support import microarray, run_r, shared_path

import rsnr_scverse as rs

DEFAULT_METHODS = ["robust_sam", "rsnr_mad", "rsnr_iqr", "pos"]


def through_r(values, code, folder, packages):
    """Run R code on `x` (genes × samples) and return its `result`."""
    np.savetxt(folder / "x.txt", values.T)
    script = f"x <- as.matrix(read.table('x.txt'))\n{code}\nwriteBin(as.double(result), 'result')"
    run_r(script, folder, packages)
    return np.fromfile(folder / "result")


@pytest.mark.parametrize("name", ["colon", "leukemia", "srbct", "dlbcl", "tumorc"])
def test_rsnr_pos_and_greedy_subset_equal_r(name):
    adata, expected = microarray(name), pd.read_csv(shared_path(f"reference/scores_{name}.csv.gz"))
    rs.tl.rank_genes_robust(adata, "label", n_perms=0, scale="linear")
    subset = expected[expected["greedy_step"] > 0].sort_values("greedy_step")["gene"].tolist()
    for method in ("rsnr_mad", "rsnr_iqr", "pos"):
        np.testing.assert_allclose(adata.var[f"{method}_score"], expected[method], atol=1e-6, rtol=0)
        table = rs.get.ranking(adata, method=method)
        assert table["names"][table["greedy"]].tolist() == table["names"][: len(subset)].tolist() == subset

    sizes = adata.obs["label"].value_counts(sort=False).to_numpy()
    others = expected.set_index("gene").loc[table["names"][len(subset) :][:100]]
    dominant = np.sign(others["covered_second"] / sizes[1] - others["covered_first"] / sizes[0]).to_numpy()
    assert (dominant[1:] != dominant[:-1]).all()
    assert others["pos"].iloc[0] <= others["pos"].iloc[1]
    assert others["pos"][::2].is_monotonic_increasing


@pytest.mark.parametrize("n_genes", [300, 2000])
@pytest.mark.parametrize("paired", [False, True])
def test_sam_equals_samr(n_genes, paired, tmp_path):
    rng = np.random.default_rng(n_genes)
    values = rng.standard_t(5, (16, n_genes)) * rng.lognormal(0, 0.5, n_genes) + rng.normal(size=(16, n_genes)) / 2
    values[1::2, :100] += 2
    adata = labelled(values, ["a", "b"] * 8, pair=np.repeat(range(8), 2))
    rs.tl.rank_genes_robust(adata, "label", methods="sam", paired_by="pair" if paired else None, scale="log2")
    y, kind = ("rep(1:8, each = 2) * c(-1, 1)", "paired") if paired else ("rep(1:2, 8)", "unpaired")
    code = f"""fit <- samr(list(x = x, y = {y}, logged2 = TRUE), resp.type = 'Two class {kind}', nperms = 200)
        result <- c(fit$s0, fit$tt, fit$evo, samr.pvalues.from.perms(fit$tt, fit$ttstar))"""
    s0, d, expected, pvals = np.split(through_r(values, code, tmp_path, ["samr"]), 1 + n_genes * np.arange(3))
    assert adata.uns["rank_genes_robust"]["contrasts"]["s0"].item() == pytest.approx(s0.item(), rel=1e-9)
    np.testing.assert_allclose(adata.var["sam_score"], d, rtol=1e-9)
    np.testing.assert_allclose(adata.var["sam_pval"], pvals, atol=0.02)
    np.testing.assert_allclose(rs.get.sam(adata)["expected"][10:-10], np.sort(expected)[10:-10], atol=0.15)


def test_qn_and_sn_equal_robustbase(tmp_path):
    rng = np.random.default_rng(0)
    values = np.hstack([rng.standard_t(2, (400, 12)), rng.poisson(20, (400, 12)), rng.lognormal(0, 5, (400, 6))])
    sizes = [*range(2, 16), 50, 51, 200]
    code = f"""result <- sapply(c{tuple(sizes)}, function(n) sapply(c(Qn, Sn), function(scale) apply(x, 1, function(v)
        (median(v[201:400]) - median(v[1:n])) / (scale(v[201:400]) + scale(v[1:n])))))"""
    expected = through_r(values, code, tmp_path, ["robustbase"]).reshape(len(sizes), 2, -1)
    for n, (qn, sn) in zip(sizes, expected, strict=True):
        var = ranked(values[np.r_[:n, 200:400]], (n, 200), methods=["rsnr_qn", "rsnr_sn"], n_perms=0).var
        np.testing.assert_allclose(var["rsnr_qn_score"], qn, rtol=1e-6)
        np.testing.assert_allclose(var["rsnr_sn_score"], sn, rtol=1e-9)


@pytest.mark.parametrize("n", [3, 5, 20])
def test_robust_t_follows_limma_on_clean_data(n, tmp_path):
    rng = np.random.default_rng(n)
    values = rng.normal(size=(2 * n, 2000))
    values[n:, :100] += 2
    values *= rng.lognormal(0, 0.5, 2000)
    code = f"fit <- eBayes(lmFit(x, cbind(1, rep(0:1, each = {n})))); result <- c(fit$t[, 2], fit$p.value[, 2])"
    t, pvals = through_r(values, code, tmp_path, ["limma"]).reshape(2, -1)
    for n_perms in (None, 0):
        var = ranked(values, (n, n), methods="robust_t", n_perms=n_perms).var
        assert np.corrcoef(np.log(var["robust_t_pval"]), np.log(pvals))[0, 1] > 0.99
    assert np.median(np.abs(var["robust_t_score"] / t - 1)) < 0.01


@pytest.mark.filterwarnings("ignore:Precision loss")
@pytest.mark.parametrize("sizes", [(6, 9), (30, 12)])
def test_t_test_and_wilcoxon_equal_scipy(sizes):
    values = awkward_values(1, sum(sizes))
    var = ranked(values, sizes, methods=["t_test", "wilcoxon"]).var
    for gene, (rest, own) in enumerate(classes_of(values, np.arange(sum(sizes)) >= sizes[0])):
        row = var.iloc[gene]
        if min(len(rest), len(own)) < 2 or np.ptp(np.r_[rest, own]) == 0:
            assert row[["t_test_score", "t_test_pval", "wilcoxon_score", "wilcoxon_pval"]].isna().all()
            continue
        assert (row["t_test_score"], row["t_test_pval"]) == pytest.approx(stats.ttest_ind(own, rest, equal_var=False))
        assert row["wilcoxon_pval"] == pytest.approx(stats.mannwhitneyu(own, rest, method="asymptotic").pvalue)
    np.testing.assert_allclose(var["t_test_padj"].dropna(), stats.false_discovery_control(var["t_test_pval"].dropna()))


@pytest.mark.filterwarnings("ignore:Precision loss")
def test_paired_t_test_and_wilcoxon_equal_scipy():
    values = awkward_values(2, 40)
    adata = labelled(values, (20, 20), pair=np.r_[:20, 19:-1:-1])
    rs.tl.rank_genes_robust(adata, "label", methods=["t_test", "wilcoxon"], paired_by="pair", scale="log2")
    for gene, differences in enumerate((values[:19:-1] - values[:20]).T[:-3]):
        differences, row = differences[~np.isnan(differences)], adata.var.iloc[gene]
        if differences.any():
            assert (row["t_test_score"], row["t_test_pval"]) == pytest.approx(stats.ttest_1samp(differences, 0))
            assert row["wilcoxon_pval"] == pytest.approx(stats.wilcoxon(differences, method="asymptotic").pvalue)


def test_mrmr_takes_the_most_relevant_and_least_redundant_gene():
    rng = np.random.default_rng(0)
    target = np.arange(40) >= 15
    values = rng.normal(size=(40, 80)) + np.outer(rng.normal(size=40) + target, rng.normal(size=80))
    with np.errstate(divide="ignore", invalid="ignore"):
        information = -0.5 * np.log(1 - np.corrcoef(np.c_[values, target].T) ** 2)
    taken = [np.argmax(information[-1, :-1])]
    while len(taken) < 30:
        free = np.setdiff1d(np.arange(80), taken)
        taken.append(free[np.argmax(information[-1, free] - information[np.ix_(taken, free)].mean(axis=0))])
    var = ranked(values, (15, 25), methods="mrmr").var
    assert np.argsort(var["mrmr_rank"].to_numpy())[:30].tolist() == taken
    assert var["mrmr_pval"].isna().all()


def test_gclust_takes_one_gene_of_each_cluster_after_the_greedy_subset():
    rng = np.random.default_rng(0)
    values = np.repeat(rng.normal(size=(40, 100)) + np.arange(40)[:, None] // 20, 4, axis=1)
    with pytest.warns(UserWarning, match="shift is real"):
        table = rs.get.ranking(ranked(values + rng.normal(0, 0.05, values.shape), (20, 20), methods="gclust"))
    n_greedy = table["greedy"].sum()
    assert n_greedy > 0
    assert table["greedy"][:n_greedy].all()
    assert len({int(name[1:]) // 4 for name in table["names"][n_greedy : n_greedy + 100]}) == 100


def test_gclust_orders_its_clusters_as_they_enter_the_lasso():
    rng, target = np.random.default_rng(0), np.arange(60) >= 30
    factors = rng.normal(size=(60, 6)) * [0.2, 0.2, 0.2, 1, 1, 1] + np.outer(rng.normal(size=60), [1, 1, 1, 0, 0, 0])
    factors += np.outer(target, [3, 2.8, 2.6, 1.8, 1.4, 1.1])
    values = np.repeat(factors, 2, axis=1) + rng.normal(0, 0.01, (60, 12))
    order = np.argsort(ranked(values, (30, 30), methods="gclust", greedy=False).var["gclust_rank"].to_numpy())[:6]
    path = lasso_path(stats.zscore(values[:, order]), target - 0.5, alphas=np.geomspace(1, 1e-4, 2000))[1] != 0
    assert (np.diff(path.argmax(axis=1)) > 0).all()
    assert (np.diff(np.abs(np.corrcoef(values[:, order].T, target)[-1, :-1])) > 0).any()


def test_a_point_inside_the_other_class_is_no_perfect_separator():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(20, 200))
    values[:, 0] = np.r_[np.zeros(10), np.linspace(-1, 1, 10)]
    values[:, 1] = [0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 0, 1, 1, 1, 0, 1]
    values[:, 2] = np.repeat([3, 4], 10)
    values[10:, 3] += 8
    assert core_interval(values[:10, 0]) == (0, 0)
    var = ranked(values, (10, 10), greedy=False).var
    assert var["pos_score"].iloc[:4].tolist() == pytest.approx([1, 4 * 0.6 * 8 * 6 / (18 * 14), 0, 0])
    assert var["pos_pval"].iloc[:2].min() > 0.05
    assert var["rsnr_mad_score"].iloc[1:3].tolist() == [2, 20]
    for method in ("robust_sam", "rsnr_mad", "rsnr_iqr"):
        assert sorted(var[f"{method}_rank"].iloc[2:4]) == [1, 2]
    assert var["pos_rank"].iloc[2:4].max() < var["pos_rank"].iloc[:2].min()


@pytest.mark.parametrize("outlier_share", [0, 0.35])
def test_robust_sam_finds_the_true_genes_of_its_papers_simulation(outlier_share):
    rng = np.random.default_rng(0)
    values = rng.normal(2, 0.1**0.5, (10, 10_000))
    values[:5, :100] -= 4
    values[5:, 100:200] -= 4
    hit = np.flatnonzero(rng.random(10_000) < outlier_share)
    values[rng.integers(10, size=len(hit)), hit] = values.max() + rng.uniform(0, 30, len(hit))
    found = ranked(values, (5, 5), methods="robust_sam").var["robust_sam_padj"].to_numpy() < 0.05
    assert found[:200].mean() >= 0.95
    assert found[200:].sum() < 0.1 * found.sum()


def test_every_method_finds_the_markers_of_blood_cells():
    markers = {
        "B cell": "CD79A CD79B",
        "NK cell": "GNLY NKG7",
        "CD14+": "S100A8 S100A9 LYZ",
        "T cell": "CD3D CD3E",
    }
    adata = ad.read_h5ad(shared_path("singlecell/pbmc_facs.h5ad"))
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    dense = ad.AnnData(adata.X.toarray(), obs=adata.obs, var=adata.var, uns=dict(adata.uns))
    for each in (adata, dense):
        rs.tl.rank_genes_robust(each, "label", n_perms=5)
    table = rs.get.ranking(adata, method=DEFAULT_METHODS, gene_symbols="symbol")
    pd.testing.assert_frame_equal(table, rs.get.ranking(dense, method=DEFAULT_METHODS, gene_symbols="symbol"))
    for (_, group), rows in table[table["signed_scores"] > 0].groupby(["method", "group"]):
        for top in (rows.head(20), rows.nlargest(20, "signed_scores")):
            assert group not in markers or set(top["symbol"]) & set(markers[group].split())
