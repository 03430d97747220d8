"""Hamraz et al.: the errors of six selectors on five microarray studies and on a simulation."""

import matplotlib.pyplot as plt
import pandas as pd

import rsnr_scverse as rs

STUDIES = ["colon", "leukemia", "srbct", "dlbcl", "tumorc"]
METHODS = ["rsnr_mad", "rsnr_iqr", "pos", "mrmr", "wilcoxon", "gclust"]
CLASSIFIERS = ["rf", "svm", "knn"]
COLUMNS = ["method", "classifier", "n_genes", "split", "error"]


def cross_validate(adata, **options):
    rs.tl.classify(adata, "label", methods=METHODS, classifiers=CLASSIFIERS, preprocess=None, **options)
    return rs.get.cv_results(adata)[COLUMNS]


def draw_errors(adata):
    figure, axes = plt.subplot_mosaic([["boxes", name] for name in CLASSIFIERS], figsize=(12, 8), layout="constrained")
    rs.pl.cv_boxplot(adata, n_genes=20, ax=axes["boxes"])
    for classifier in CLASSIFIERS:
        rs.pl.cv_curve(adata, classifier=classifier, ax=axes[classifier])
    return figure


def run_arrays(rerun):
    for study in STUDIES:
        adata = getattr(rs.datasets, study)()
        groups = ["EWS", "RMS"] if study == "srbct" else "all"
        errors = cross_validate(adata, groups=groups, n_genes=(10, 20, 30), n_splits=rerun.repeats(500))
        rerun.save_table(errors.assign(study=study), f"rsnr_splits_{study}")
        rerun.save_table(rs.get.cv_summary(adata), f"rsnr_summary_{study}")
        rerun.save_figure(draw_errors(adata), f"rsnr_errors_{study}")


def run_simulation(rerun):
    for fraction in (0.0, 0.2):
        errors = [
            cross_validate(
                rs.datasets.simulate_rsnr(outlier_fraction=fraction, rng=seed),
                n_genes=(5, 10, 15, 20, 25, 30),
                n_splits=1,
                rng=seed,
            ).assign(split=seed, outliers=fraction)
            for seed in range(rerun.repeats(500))
        ]
        rerun.save_table(pd.concat(errors, ignore_index=True), f"rsnr_simulation_{fraction * 100:.0f}")
