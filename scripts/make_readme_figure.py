"""Draw docs/_static/readme.png from the data that ship in the package."""

from pathlib import Path

import matplotlib.pyplot as plt

import rsnr_scverse as rs

TARGET = Path(__file__).parents[1] / "docs" / "_static" / "readme.png"

adata = rs.datasets.all_bcrabl()
rs.tl.rank_genes_robust(adata, "label", methods="robust_sam")
dirty = rs.datasets.contaminate(adata, 0.1)
methods = ["robust_sam", "rsnr_mad", "t_test"]
rs.tl.classify(dirty, "label", methods=methods, classifiers="svm", n_genes=(5, 10, 20, 30))

figure, axes = plt.subplots(1, 3, figsize=(11, 3.9), layout="constrained")
rs.pl.volcano(adata, n_labels=3, ax=axes[0])
rs.pl.gene(adata, ax=axes[1])
rs.pl.cv_curve(dirty, ax=axes[2]).title.set_text("With 10% of the values made outliers")
figure.savefig(TARGET, dpi=130)
