"""Shahjaman et al.: three selectors on their simulation, and on a harder one."""

from itertools import product

import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

import rsnr_scverse as rs

METHODS = ["t_test", "sam", "robust_sam"]
CLASSIFIERS = {
    "lda": "lda",
    "knn": KNeighborsClassifier(7, weights="distance"),
    "svm": "svm_rbf",
    "nb": "nb",
}
# Samples of a class, and effect. In both harder ones a true gene's expected t is 2.5.
SETTINGS = {"paper": {10: 4.0, 40: 4.0}, "harder": {10: 0.5, 40: 0.25}}


def train_and_test(adata, n_genes, preprocess):
    training = (adata.obs["split"] == "train").to_numpy()
    rs.tl.classify(
        adata,
        "label",
        methods=METHODS,
        classifiers=CLASSIFIERS,
        n_genes=n_genes,
        cv=[(training, ~training)],
        preprocess=preprocess,
    )
    chosen = rs.get.stability(adata)
    true_share = chosen["names"].map(adata.var["informative"]).groupby(chosen["method"].astype(str)).mean()
    results = rs.get.cv_results(adata)[["method", "classifier", "balanced_accuracy", "roc_auc"]]
    return results.assign(true_share=results["method"].astype(str).map(true_share), preprocess=preprocess)


def run(rerun, setting):
    for n_per_class, effect in SETTINGS[setting].items():
        results = []
        for fraction, seed in product((0.0, 0.05, 0.2, 0.35), range(rerun.repeats(100))):
            adata = rs.datasets.simulate_robust_sam(n_per_class, effect=effect, outlier_fraction=fraction, rng=seed)
            results += [
                train_and_test(adata, n_per_class, preprocess).assign(outliers=fraction, data_set=seed)
                for preprocess in (["standard"] if setting == "paper" else ["standard", "robust"])
            ]
        table = pd.concat(results, ignore_index=True).assign(setting=setting, n_training=n_per_class // 2)
        rerun.save_table(table, f"sam_simulation_{setting}_{n_per_class // 2}")
