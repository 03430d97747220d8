"""P-values under no effect, and power. `benchmarks/calibration.py` does the same at full size."""

import numpy as np
import pandas as pd
import pytest
from plain_statistics import labelled, ranked

import rsnr_scverse as rs

PERMUTED = ["robust_sam", "robust_t", "rsnr_mad", "rsnr_iqr", "rsnr_qn", "rsnr_sn", "pos", "sam", "snr"]


def assert_calibrated(var, methods=PERMUTED, least=0.03):
    for method in methods:
        pvals = var[f"{method}_pval"]
        assert (0 if method == "pos" else least) <= (pvals < 0.05).mean() <= 0.06, method
        assert (pvals < 0.005).mean() <= 0.0075, method


@pytest.mark.parametrize("sizes", [(3, 3), (5, 5), (20, 20), (10, 50)])
@pytest.mark.parametrize("noise", ["t(3)", "log-normal", "outliers"])
def test_no_effect_gives_uniform_pvalues(sizes, noise):
    rng = np.random.default_rng(0)
    shape = (sum(sizes), 12_000)
    values = {
        "t(3)": rng.standard_t(3, shape),
        "log-normal": rng.lognormal(size=shape),
        "outliers": rng.normal(size=shape) + 20 * (rng.random(shape) < 0.35 / sum(sizes)),
    }[noise]
    assert_calibrated(ranked(values * rng.lognormal(0, 0.5, shape[1]), sizes, methods=PERMUTED, n_perms=5).var)


def test_each_stratum_is_calibrated():
    rng = np.random.default_rng(0)
    kind = np.arange(100_000) % 4
    values = rng.normal(3, 1, (24, len(kind)))
    values[rng.random(values.shape) < np.array([0, 0.4, 0.85, 0])[kind]] = 0
    values[rng.random(values.shape) < 0.5 * (kind == 3)] = np.nan
    var = ranked(values, (9, 15), methods=PERMUTED, n_perms=3).var
    for stratum in range(4):
        assert_calibrated(var[kind == stratum], least=0.03 if stratum in (0, 3) else 0)


def test_correlated_genes_are_calibrated_by_few_permutations():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 400)) + rng.normal(size=(40, 3)) @ rng.normal(size=(3, 400))
    labels = np.repeat(["a", "b"], 20)
    options = {"methods": "robust_sam", "n_perms": 2}
    var = pd.concat([ranked(values, rng.permutation(labels), rng=seed, **options).var for seed in range(100)])
    # Two permutations shared by all genes would give over 5% here.
    assert (var["robust_sam_pval"] < 0.005).mean() < 0.015


def test_a_wider_small_class_is_not_taken_for_an_effect():
    values = np.random.default_rng(0).normal(size=(60, 10_000))
    values[:10] *= 2
    var = ranked(values, (10, 50), methods=["robust_sam", "robust_t"], n_perms=10).var
    assert (var[["robust_sam_pval", "robust_t_pval"]] < 0.05).mean().max() < 0.07


def with_effects(rng, n, effect):
    values = rng.normal(size=(2 * n, 2000))
    values[n:, :100] += effect * rng.choice([-1, 1], 100)
    return values


def power_and_fdr(results, method):
    found = np.array([adata.var[f"{method}_padj"] < 0.05 for adata in results])
    return found[:, :100].mean(), (found[:, 100:].sum(axis=1) / np.maximum(found.sum(axis=1), 1)).mean()


@pytest.mark.parametrize(("n", "effect", "dirty", "gain"), [(5, 3, False, 0.85), (5, 3, True, 1.1), (10, 2, True, 1.4)])
def test_robust_methods_keep_their_power_under_outliers(n, effect, dirty, gain):
    rng, results = np.random.default_rng(0), []
    for _ in range(20):
        values = with_effects(rng, n, effect)
        hit = rng.choice(2000, 700 * dirty, replace=False)
        values[rng.integers(2 * n, size=len(hit)), hit] = values.max() + rng.uniform(10, 30, len(hit))
        values *= rng.lognormal(0, 0.5, 2000)
        results.append(ranked(values, (n, n), methods=["robust_sam", "robust_t", "sam"], n_perms=30))
    for method in ("robust_sam", "robust_t"):
        power, fdr = power_and_fdr(results, method)
        assert power >= gain * power_and_fdr(results, "sam")[0]
        assert fdr <= 0.065


def test_three_against_three_finds_large_effects():
    rng = np.random.default_rng(0)
    results = [ranked(with_effects(rng, 3, 20), (3, 3), methods=["robust_sam", "robust_t"]) for _ in range(10)]
    for method in ("robust_sam", "robust_t"):
        power, fdr = power_and_fdr(results, method)
        assert power > 0.9
        assert fdr < 0.08


def test_strong_genes_of_large_samples_do_not_tie():
    values = np.random.default_rng(0).normal(size=(400, 500))
    values[200:, :5] += [1, 1.5, 2, 2.5, 3]
    pvals = ranked(values, (200, 200), methods="robust_sam", n_perms=5).var["robust_sam_pval"].to_numpy()
    assert (np.diff(pvals[:5]) < 0).all()
    assert 0 < pvals[4] < pvals[0] < 1e-6


@pytest.mark.parametrize("cells", [[12, 4, 4, 12], [2, 1] * 3 + [1, 2] * 2])
def test_batch_key_removes_a_confounded_batch_effect(cells):
    rng = np.random.default_rng(0)
    labels, batch = (np.repeat(codes, cells) for codes in (np.arange(len(cells)) % 2, np.arange(len(cells)) // 2))
    values = rng.normal(size=(len(batch), 12_000)) + rng.normal(0, 3, (batch.max() + 1, 12_000))[batch]
    adata, methods = labelled(values, labels, batch=batch), [*PERMUTED, "t_test", "wilcoxon"]
    rs.tl.rank_genes_robust(adata, "label", methods=methods, batch_key="batch", n_perms=8, scale="log2")
    assert_calibrated(adata.var, methods, least=0.02)


def test_pairing_is_calibrated_and_gains_power():
    rng = np.random.default_rng(0)
    values = np.hstack([with_effects(rng, 10, 2.5), rng.normal(size=(20, 10_000))])
    values += np.tile(rng.normal(0, 3, (10, 12_000)), (2, 1))
    adata = labelled(values, (10, 10), patient=np.tile(range(10), 2))
    options = {"methods": PERMUTED, "n_perms": 10, "scale": "log2", "copy": True}
    paired = rs.tl.rank_genes_robust(adata, "label", paired_by="patient", **options).var
    unpaired = rs.tl.rank_genes_robust(adata, "label", **options).var
    assert_calibrated(paired[100:])
    for method in PERMUTED:
        assert (paired[f"{method}_pval"][:100] < 0.01).mean() > 0.3 + (unpaired[f"{method}_pval"][:100] < 0.01).mean()


@pytest.mark.parametrize("design", [{}, {"batch_key": "batch"}])
def test_a_class_that_misses_more_values_is_no_effect(design):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, 15_000))
    values[:15][rng.random((15, 15_000)) < 0.7] = np.nan
    adata = labelled(values, (15, 15), batch=np.arange(30) % 2)
    rs.tl.rank_genes_robust(adata, "label", methods=PERMUTED, n_perms=5, scale="log2", **design)
    assert_calibrated(adata.var)


@pytest.mark.parametrize("cells", [[7, 3, 3, 7], [6, 4, 4, 6], [9, 1, 4, 4, 0, 5]])
@pytest.mark.parametrize("effect", [8, 30])
def test_unbalanced_batches_do_not_erase_large_effects(cells, effect):
    rng = np.random.default_rng(0)
    labels, batch = (np.repeat(codes, cells) for codes in (np.arange(len(cells)) % 2, np.arange(len(cells)) // 2))
    values = rng.normal(size=(len(batch), 1000)) + rng.normal(0, 3, (batch.max() + 1, 1000))[batch]
    values[:, :40] += np.outer(labels, np.resize([effect, -effect], 40))
    adata = labelled(values, labels, batch=batch)
    rs.tl.rank_genes_robust(adata, "label", batch_key="batch", n_perms=200, scale="log2")
    assert (adata.var[["robust_sam_padj", "rsnr_mad_padj", "rsnr_iqr_padj"]][:40] < 0.05).mean().min() >= 0.9
    assert rs.get.ranking(adata, n_genes=40)["logfoldchanges"].abs().median() == pytest.approx(effect, rel=0.1)
