"""The outlier rule, robust SAM's score, and the genes that cannot be tested."""

import numpy as np
import pandas as pd
import pytest
from plain_statistics import labelled, ranked
from scenarios import two_classes
from scipy import optimize, special

import rsnr_scverse as rs


def plain_robust_sam(values, second, outliers):
    """Robust SAM's d as the methods page defines it, for two classes of one variance."""
    fits = []
    for gene, kept in zip(values.T, ~outliers.T, strict=True):
        means = np.array([gene[kept & ~second].mean(), gene[kept & second].mean()])
        df, unscaled = kept.sum() - 2, 1 / (kept & second).sum() + 1 / (kept & ~second).sum()
        fits.append((*means, np.square(gene - means[second * 1])[kept].sum() / df, df, unscaled))
    first_mean, second_mean, variance, df, unscaled = np.array(fits).T
    logs = np.log(variance) - special.digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, df / 2).mean()
    prior_df = 2 * optimize.brentq(lambda half: special.polygamma(1, half) - excess, 0.01, 1e6)
    prior_squares = prior_df * np.exp(logs.mean() + special.digamma(prior_df / 2) - np.log(prior_df / 2))
    effect = second_mean - first_mean
    for gene in np.flatnonzero(outliers.any(axis=0)):
        x, means, n = values[:, gene], np.array([first_mean[gene], second_mean[gene]]), df[gene] + 2
        v = (prior_squares + df[gene] * variance[gene]) / (prior_df + df[gene])
        least = v * df[gene] / n
        for _ in range(200):
            weights = np.exp(-0.2 * (x - means[second * 1]) ** 2 / (2 * max(v, least)))
            means = np.array([np.average(x[side], weights=weights[side]) for side in (~second, second)])
            v = 1.2 * np.average((x - means[second * 1]) ** 2, weights=weights)
        effect[gene], variance[gene] = means[1] - means[0], v * n / df[gene]
    spread, shrunk = np.sqrt(variance), np.sqrt((prior_squares + df * variance) / (prior_df + df))
    slope, level = np.polyfit(spread, shrunk, 1, w=shrunk**-0.5)
    return effect / np.sqrt(unscaled) / (spread + level / slope)


def test_robust_sam_equals_its_definition():
    rng = np.random.default_rng(0)
    # The classes mirror each other, so that they have one variance in every gene.
    half = rng.permuted(np.tile(np.linspace(-1, 1, 10), (600, 1)), axis=1).T
    half[0, :100] = 25
    values = np.vstack([half, -half + 2 * rng.normal(size=600)]) * rng.lognormal(0, 0.5, 600) + 8
    outliers, second = np.abs(np.vstack([half, half])) > 1, np.arange(20) >= 10
    adata = ranked(values, (10, 10), methods="robust_sam")
    assert (
        rs.get.outliers(adata, by="sample").set_index("sample")["n_outliers"][adata.obs_names].tolist()
        == outliers.sum(axis=1).tolist()
    )
    np.testing.assert_allclose(adata.var["robust_sam_score"], plain_robust_sam(values, second, outliers), rtol=1e-3)


def test_scattered_outliers_go_but_a_subgroup_and_values_of_the_other_class_stay():
    values = np.random.default_rng(0).normal(8, 0.5, (200, 500))
    values[100:115, 0] += 4
    values[[3, 50, 120, 170], 1] += 4
    values[100:, 2] += 5
    values[0, 2] += 5
    adata = ranked(values, (100, 100), methods=["robust_sam", "robust_t"], n_perms=20)
    assert rs.get.outliers(adata, by="gene").set_index("names")["n_outliers"][["g0", "g1", "g2"]].tolist() == [0, 4, 0]
    assert (adata.var[["robust_sam_padj", "robust_t_padj"]].iloc[[0, 2]] < 0.05).all(axis=None)


def test_a_swapped_label_is_named():
    adata = two_classes(np.random.default_rng(0), 2, (10, 10), swap=True)
    rs.tl.rank_genes_robust(adata, "label", methods="robust_sam", n_perms=20, scale="log2")
    assert rs.get.outliers(adata, by="sample").query("suspect != ''")["sample"].tolist() == ["0"]


@pytest.mark.parametrize("method", ["robust_sam", "robust_t", "rsnr_mad", "t_test"])
def test_genes_that_cannot_be_tested_change_no_others_result(method):
    values = two_classes(np.random.default_rng(0), 3, (8, 8)).X[:, :500]
    useless = np.tile([0, 8, np.nan], (16, 100))
    useless[0, 2::3] = 7
    alone, beside = (ranked(v, (8, 8), methods=method, n_perms=20) for v in (values, np.hstack([values, useless])))
    pd.testing.assert_frame_equal(alone.var, beside.var[:500], check_dtype=False)
    assert beside.var[500:].isna().all(axis=None)
    assert rs.get.ranking(beside)["status"][500:503].tolist() == ["constant", "constant", "too few values"]


def test_a_protein_that_one_class_lacks_is_a_top_hit():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((12, 1000)) < 0.05, np.nan, rng.normal(20, 1, (12, 1000)))
    values[:, 0] = np.r_[[np.nan] * 6, rng.normal(20, 1, 6)]
    best = rs.get.ranking(ranked(values, (6, 6), methods="robust_sam")).iloc[0]
    assert (best["names"], best["status"]) == ("g0", "only in group")
    assert best["pvals_adj"] < 0.05
    assert best["signed_scores"] > 0


def test_a_gene_absent_from_one_class_has_a_moderate_fold_change():
    counts = np.random.default_rng(0).poisson(np.geomspace(20, 2000, 300), (8, 300))
    counts[:4, 150] = 0
    for options in ({}, {"paired_by": "pair"}):
        adata = labelled(counts, (4, 4), pair=[0, 1, 2, 3] * 2)
        plain = labelled(np.log1p(counts), (4, 4), pair=[0, 1, 2, 3] * 2)
        rs.pp.normalize_counts(adata)
        for each, scale in ((adata, "auto"), (plain, "log1p")):
            rs.tl.rank_genes_robust(each, "label", methods="robust_sam", scale=scale, **options)
            assert 4 < rs.get.ranking(each).set_index("names")["logfoldchanges"]["g150"] < 12


def test_a_small_class_that_happens_to_be_all_zeros_does_not_look_certain():
    rng = np.random.default_rng(0)
    values = rng.lognormal(size=(410, 300)) * (rng.random((410, 300)) < 0.1)
    var = ranked(values, (10, 400), methods="robust_t", n_perms=0).var[~values[:10].any(axis=0)]
    assert len(var) > 50
    assert var["robust_t_pval"].min() > 0.2


def test_two_samples_that_are_alike_by_chance_give_no_discoveries():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 2000))
    values[1] = 0.9 * values[0] + 0.19**0.5 * values[1]
    var = ranked(values * 0.7 ** (np.arange(40) < 2)[:, None], (2, 38), methods="robust_t").var
    assert (var["robust_t_padj"] < 0.05).sum() == 0


def test_the_prior_of_two_pairs_does_not_look_certain():
    adata = labelled(np.random.default_rng(0).normal(8, 1, (4, 1000)), (2, 2), pair=[0, 1, 0, 1])
    rs.tl.rank_genes_robust(adata, "label", paired_by="pair", methods="robust_t", scale="log2")
    assert adata.uns["rank_genes_robust"]["contrasts"]["prior_df"].item() < 10
