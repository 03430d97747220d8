"""Shahjaman et al. on Colon: each method's own genes, chosen on all samples and on the training half."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from papers_simulation import CLASSIFIERS, METHODS
from sklearn.model_selection import StratifiedShuffleSplit

import rsnr_scverse as rs

# The paper does not say whether it takes logarithms.
SCALES = ["linear", "log2"]
N_TOP = 200
OPTIONS = {"classifiers": CLASSIFIERS, "preprocess": "standard", "positive": "normal"}
COLUMNS = ["method", "classifier", "n_genes", "split", "balanced_accuracy", "roc_auc"]


def load_colon(scale):
    adata = rs.datasets.colon()
    if scale == "log2":
        adata.X = np.log2(adata.X)
    return adata


def own_genes(adata, scale, n_perms):
    """Rank, and give the genes that are in the top of one method alone."""
    rs.tl.rank_genes_robust(adata, "label", methods=METHODS, scale=scale, n_perms=n_perms)
    overlap = rs.get.overlap(adata, n_genes=N_TOP)
    return {method: overlap.loc[overlap["only"] == method, "names"].tolist() for method in METHODS}


def classify_by(adata, genes, splits, scale):
    """Cross-validate all the given genes. With nothing left to choose, the method does not matter."""
    part = adata[:, genes].copy()
    rs.tl.classify(part, "label", methods="t_test", n_genes=len(genes), cv=splits, scale=scale, **OPTIONS)
    return rs.get.cv_results(part)[COLUMNS]


def own_gene_results(adata, genes_by_method, splits, scale):
    return [
        classify_by(adata, genes, splits, scale).assign(method=method)
        for method, genes in genes_by_method.items()
        if genes
    ]


def draw_genes(adata, genes):
    figure, (left, right) = plt.subplots(1, 2, figsize=(13, 7), width_ratios=(1, 2), layout="constrained")
    rs.pl.overlap(adata, n_genes=N_TOP, ax=left)
    rs.pl.heatmap(adata, genes, cluster=True, ax=right)
    return figure


def draw_accuracy(adata):
    figure, (left, right) = plt.subplots(1, 2, figsize=(13, 4), layout="constrained")
    rs.pl.roc(adata, classifier="svm", ax=left)
    rs.pl.cv_boxplot(adata, metric="balanced_accuracy", ax=right)
    return figure


def run_classification(rerun):
    for scale in SCALES:
        adata = load_colon(scale)
        halves = StratifiedShuffleSplit(rerun.repeats(1000), test_size=0.5, random_state=0)
        splits = list(halves.split(adata.X, adata.obs["label"]))

        own = own_genes(adata, scale, None)
        rerun.save_figure(draw_genes(adata, own["robust_sam"]), f"sam_colon_genes_{scale}")
        leaky = own_gene_results(adata, own, splits, scale)

        leak_free = []
        for number, (training, test) in enumerate(splits):
            own = own_genes(adata[training].copy(), scale, 0)
            results = own_gene_results(adata, own, [(training, test)], scale)
            leak_free += [rows.assign(split=number) for rows in results]

        rs.tl.classify(adata, "label", methods=METHODS, n_genes=N_TOP, cv=splits, scale=scale, **OPTIONS)
        rerun.save_figure(draw_accuracy(adata), f"sam_colon_accuracy_{scale}")
        designs = {
            "own, all samples": leaky,
            "own, training half": leak_free,
            "top 200, training half": [rs.get.cv_results(adata)[COLUMNS]],
        }
        parts = [rows.assign(genes=name, scale=scale) for name, some in designs.items() for rows in some]
        rerun.save_table(pd.concat(parts, ignore_index=True), f"sam_colon_{scale}")


def run_enrichment(rerun):
    if not rerun.gene_sets:
        print("sam-enrichment is skipped: it needs --annotated-colon and --gene-sets.")
        return
    annotated = rs.io.read(rerun.annotated_colon)
    for scale in SCALES:
        adata = load_colon(scale)
        # Copies of Colon name their probes differently, so symbols can only be matched by position.
        if annotated.shape != adata.shape or not np.allclose(annotated.X, rs.datasets.colon().X, atol=0.01):
            raise ValueError(f"{rerun.annotated_colon} must hold the values of datasets.colon(), in order.")
        adata.var["symbol"] = annotated.var["symbol"].to_numpy()
        genes = own_genes(adata, scale, None)["robust_sam"]
        rs.tl.enrich(adata, rerun.gene_sets, genes=genes, gene_symbols="symbol")
        rerun.save_table(rs.get.enrichment(adata).assign(scale=scale), f"sam_enrichment_{scale}")
        for kind in ("significance", "counts"):
            rerun.save_figure(rs.pl.enrichment(adata, kind=kind).figure, f"sam_enrichment_{kind}_{scale}")
