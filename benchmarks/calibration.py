"""Are the p-values right, and how many true genes do the methods find? Prints Markdown tables.

    python benchmarks/calibration.py [null] [shuffled] [power] [designs] [--data FOLDER] [--repeats N]

`power` needs R with limma. `shuffled` uses the shipped data, and every .h5ad with `obs["label"]` in `--data`.
"""

import argparse
import subprocess
import tempfile
import warnings
from itertools import pairwise
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
import scanpy as sc
from scipy.stats import false_discovery_control

import rsnr_scverse as rs

OURS = ["robust_sam", "robust_t", "rsnr_mad", "rsnr_iqr", "rsnr_qn", "rsnr_sn", "pos", "sam", "snr"]
METHODS = [*OURS, "t_test", "wilcoxon"]
NOISE = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "t(3)": lambda rng, shape: rng.standard_t(3, shape),
    "log-normal": lambda rng, shape: rng.lognormal(size=shape),
}
DETECTION_EDGES = [0, 0.01, 0.05, 0.25, 0.5, 0.75, 1]
LIMMA = """
suppressMessages(library(limma))
arguments <- commandArgs(TRUE); n <- as.integer(arguments[2]); genes <- as.integer(arguments[3])
values <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)
design <- cbind(1, rep(0:1, each = n)); p <- NULL
for (x in asplit(array(values, c(genes, 2 * n, length(values) / genes / 2 / n)), 3)) {
    fit <- lmFit(x, design); resistant <- suppressWarnings(lmFit(x, design, method = "robust"))
    p <- c(p, eBayes(fit)$p.value[, 2], eBayes(fit, robust = TRUE)$p.value[, 2], eBayes(resistant)$p.value[, 2])
}
writeBin(as.vector(p), arguments[1])
"""
LIMMA_NAMES = ["limma", "limma, robust eBayes", "limma, robust lmFit"]


def simulate(rng, sizes, *, noise="normal", n_genes=2000, effect=0.0, dirty=False, missing=False, first_sd=1.0):
    """Genes with SDs from exp(N(0, 0.5²)); the first 100 are shifted by ± `effect` SDs."""
    values = NOISE[noise](rng, (sum(sizes), n_genes))
    values[: sizes[0]] *= first_sd
    values[sizes[0] :, :100] += effect * rng.choice([-1, 1], 100)
    if dirty:
        genes = rng.choice(n_genes, int(0.35 * n_genes), replace=False)
        values[rng.integers(len(values), size=len(genes)), genes] = values.max() + rng.uniform(10, 30, len(genes))
    values *= np.exp(rng.normal(0, 0.5, n_genes))
    if missing:
        values[rng.random(values.shape) < rng.choice([0, 0.1, 0.3], n_genes)] = np.nan
    return labelled(values, sizes)


def labelled(values, sizes):
    obs = pd.DataFrame({"label": np.repeat(["a", "b"], sizes)}, index=np.arange(sum(sizes)).astype(str))
    return ad.AnnData(values, obs=obs)


def pvalues(adata, methods=METHODS, **options):
    rs.tl.rank_genes_robust(adata, "label", methods=methods, greedy=False, n_jobs=1, **{"scale": "log2"} | options)
    return pd.DataFrame({method: adata.var[f"{method}_pval"].to_numpy() for method in methods})


def shares(pvals):
    """Per cent of p-values under 0.05 and under 0.005."""
    return {name: f"{100 * (p < 0.05).mean():.1f} / {100 * (p < 0.005).mean():.2f}" for name, p in pvals.items()}


def by_stratum(name, pvals, strata):
    return {
        f"{name}, {stratum}": shares(part) for stratum, part in pvals.groupby(strata, observed=True) if len(part) > 2000
    }


def detection_strata(adata):
    names = [f"{100 * low:g}–{100 * high:g}% detected" for low, high in pairwise(DETECTION_EDGES)]
    return pd.Series(pd.cut(np.asarray((adata.X != 0).mean(axis=0)).ravel(), DETECTION_EDGES, labels=names))


def missing_strata(adata):
    names = ["complete", "up to 20% missing", "over 20% missing"]
    return pd.Series(pd.cut(np.isnan(adata.X).mean(axis=0), [-1, 0, 0.2, 1], labels=names))


def null_table(repeats):
    rows, rng = {}, np.random.default_rng(0)

    def add(name, make, sizes, strata=None, **setting):
        n_genes = 5000 if strata else 2000
        data = [make(rng, sizes, n_genes=n_genes, **setting) for _ in range(repeats)]
        pvals = pd.concat([pvalues(adata, n_perms=2 if sizes[0] > 100 else 10) for adata in data], ignore_index=True)
        name = f"{sizes[0]} v {sizes[1]}{name}"
        if strata is None:
            rows[name] = shares(pvals)
        else:
            rows.update(by_stratum(name, pvals, pd.concat(map(strata, data), ignore_index=True)))

    for sizes in [(3, 3), (5, 5), (10, 10), (20, 20), (500, 500), (10, 50)]:
        for noise in NOISE:
            add(f", {noise}", simulate, sizes, noise=noise)
        add(", outliers", simulate, sizes, dirty=True)
        add("", simulate, sizes, missing_strata, missing=True)
    add(", twice the SD in the 10", simulate, (10, 50), first_sd=2)
    for sizes in [(5, 5), (20, 20)]:
        add(", counts at 1.5x depth", deeper_counts, sizes, detection_strata)
    return rows


def deeper_counts(rng, sizes, n_genes):
    """Negative binomial counts without an effect, the second class sequenced 1.5 times as deep; normalised."""
    means = np.outer(np.repeat([1, 1.5], sizes), np.exp(rng.normal(1, 2.5, n_genes)))
    adata = labelled(rng.negative_binomial(10, 10 / (10 + means)).astype(float), sizes)
    rs.pp.normalize_counts(adata)
    return adata


def shuffled_table(folder, repeats):
    sets = {"all_bcrabl": rs.datasets.all_bcrabl()}
    sets |= {path.stem: ad.read_h5ad(path) for path in sorted(folder.rglob("*.h5ad"))} if folder else {}
    rows, rng = {}, np.random.default_rng(0)
    for name, adata in sets.items():
        cells = adata.n_obs > 1000
        if cells:
            sc.pp.normalize_total(adata)
            sc.pp.log1p(adata)
        labels = adata.obs["label"].astype(str)
        pvals, strata = [], []
        # The share varies widely from shuffle to shuffle, so many shuffles of few genes measure it best.
        for shuffle in range(repeats * (2 if cells else 20)):
            part = adata if cells else adata[:, rng.choice(adata.n_vars, 300, replace=False)].copy()
            target = labels.unique()[shuffle % labels.nunique()]
            part.obs["label"] = rng.permutation(np.where(labels == target, "b", "a"))
            pvals.append(pvalues(part, n_perms=4 if cells else 20, rng=shuffle))
            strata.append(detection_strata(part))
        pooled = pd.concat(pvals, ignore_index=True)
        rows |= by_stratum(name, pooled, pd.concat(strata, ignore_index=True)) if cells else {name: shares(pooled)}
    return rows


def limma_pvalues(data):
    with tempfile.TemporaryDirectory() as folder:
        path, (n_samples, n_genes) = Path(folder) / "values", data[0].shape
        np.array([adata.X for adata in data]).tofile(path)
        (path.parent / "limma.R").write_text(LIMMA)
        subprocess.run(["Rscript", path.parent / "limma.R", path, str(n_samples // 2), str(n_genes)], check=True)
        return [pd.DataFrame(each.T, columns=LIMMA_NAMES) for each in np.fromfile(path).reshape(len(data), 3, n_genes)]


def power_and_fdr(all_pvals):
    """Mean share of the true genes found at BH 0.05, and mean share of false genes among those found."""
    found = np.array([false_discovery_control(pvals, axis=0) < 0.05 for pvals in all_pvals])
    fdr = (found[:, 100:].sum(axis=1) / np.maximum(found.sum(axis=1), 1)).mean(axis=0)
    power = found[:, :100].mean(axis=(0, 1))
    return {name: f"{power[i]:.2f} ({fdr[i]:.3f})" for i, name in enumerate(all_pvals[0])}


def power_table(repeats, with_limma=True):
    rows, rng = {}, np.random.default_rng(1)
    settings = [
        (5, 3, False),
        (5, 3, True),
        (10, 2, False),
        (10, 2, True),
        (20, 1.3, False),
        (20, 1.3, True),
        (3, 20, False),
    ]
    for n, effect, dirty in settings:
        data = [simulate(rng, (n, n), effect=effect, dirty=dirty) for _ in range(repeats)]
        pvals = [pvalues(adata, n_perms=125) for adata in data]
        if with_limma:
            pvals = [pd.concat(pair, axis=1) for pair in zip(pvals, limma_pvalues(data), strict=True)]
        rows[f"{n} v {n}, {effect} SD, {'dirty' if dirty else 'clean'}"] = power_and_fdr(pvals)
    return rows


def designs_table(repeats):
    rng, results = np.random.default_rng(2), {}
    for _ in range(repeats):
        batched = simulate(rng, (16, 16), effect=2)
        batched.obs["batch"] = batch = np.repeat([0, 1, 0, 1], [12, 4, 4, 12])
        batched.X += np.outer(batch, rng.normal(0, 2, batched.n_vars))
        paired = simulate(rng, (10, 10), effect=2)
        paired.obs["patient"] = np.tile(np.arange(10), 2)
        paired.X += np.tile(rng.normal(0, 2, (10, paired.n_vars)), (2, 1))
        for name, adata, options in [
            ("batches 75% confounded, ignored", batched, {}),
            ("the same with `batch_key`", batched, {"batch_key": "batch"}),
            ("10 pairs, ignored", paired, {}),
            ("the same with `paired_by`", paired, {"paired_by": "patient"}),
        ]:
            results.setdefault(name, []).append(pvalues(adata, n_perms=50, **options))
    return {name: power_and_fdr(pvals) for name, pvals in results.items()}


def show(title, rows):
    columns = list(next(iter(rows.values())))
    lines = [
        ["", *columns],
        ["---"] * (len(columns) + 1),
        *([name, *row.values()] for name, row in rows.items()),
    ]
    print(f"\n## {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", default=["null", "shuffled", "power", "designs"])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()
    rs.settings.progress = False
    warnings.simplefilter("ignore", ad.ImplicitModificationWarning)
    tables = {
        "null": ("No effect: % of p under 0.05 / under 0.005", lambda: null_table(options.repeats)),
        "shuffled": (
            "Shuffled labels: % of p under 0.05 / under 0.005",
            lambda: shuffled_table(options.data, options.repeats),
        ),
        "power": ("Power (observed FDR) at BH 0.05", lambda: power_table(options.repeats)),
        "designs": (
            "Pairs and batches: power (observed FDR) at BH 0.05",
            lambda: designs_table(options.repeats),
        ),
    }
    for name in options.tables:
        title, build = tables[name]
        show(title, build())


if __name__ == "__main__":
    main()
