"""Measure the default panel beside pipelines of SciPy and scikit-learn, on clean and contaminated arrays.

    python benchmarks/panels.py ../shared/data/microarray

All pipelines take 20 genes and see the same data and the same stratified 70/30 splits.
"""

import argparse
import inspect
import time
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import rsnr_scverse as rs

NAMES = ("colon", "leukemia", "srbct", "dlbcl", "tumorc", "prostate", "p53")
N_GENES = 20


def load(folder, name):
    adata = ad.read_h5ad(folder / f"{name}.h5ad")
    return adata[adata.obs["label"].isin(["EWS", "RMS"])].copy() if name == "srbct" else adata


def by_t_test(values, codes):
    return np.argsort(stats.ttest_ind(values[codes == 0], values[codes == 1], equal_var=False).pvalue)[:N_GENES]


def by_wilcoxon(values, codes):
    return np.argsort(stats.mannwhitneyu(values[codes == 0], values[codes == 1]).pvalue, kind="stable")[:N_GENES]


def by_mrmr(values, codes):
    scores = stats.zscore(values)

    def information(other):
        return -np.log1p(-np.minimum((other @ scores / len(scores)) ** 2, 1 - 1e-12)) / 2

    relevance, redundancy, chosen = information(stats.zscore(codes)), 0, []
    for step in range(N_GENES):
        chosen.append(np.nanargmax(relevance - redundancy / max(step, 1)))
        redundancy += information(scores[:, chosen[-1]])
        relevance[chosen[-1]] = -np.inf
    return chosen


def forest(seed):
    return RandomForestClassifier(500, random_state=seed)


PEERS = {
    "t-test + SVM": (by_t_test, lambda _: make_pipeline(StandardScaler(), SVC(kernel="linear"))),
    "Wilcoxon + forest": (by_wilcoxon, forest),
    "mRMR + forest": (by_mrmr, forest),
}


def try_peer(name, values, codes, training, test, seed):
    choose, make = PEERS[name]
    values = values[:, choose(values[training], codes[training])]
    model = make(seed).fit(values[training], codes[training])
    margin = getattr(model, "decision_function", lambda new: model.predict_proba(new)[:, 1] - 0.5)(values[test])
    return {"error": np.mean((margin > 0) != codes[test]), "roc_auc": roc_auc_score(codes[test], margin)}


def try_ours(adata, splits, method, classifier, **options):
    done = rs.tl.classify(
        adata,
        "label",
        methods=method,
        classifiers=classifier,
        n_genes=N_GENES,
        cv=splits,
        copy=True,
        **options,
    )
    return rs.get.cv_results(done)[["error", "roc_auc"]].mean()


def compare_panels(folder, *, n_splits=50, seed=0, n_jobs=2):
    """Give the mean error and ROC area of each pipeline, for each data set, clean and dirty."""
    default = {name: slot.default for name, slot in inspect.signature(rs.tl.fit_panel).parameters.items()}
    panel = {name: default[name] for name in ("method", "classifier", "preprocess", "greedy")}
    rows = {}
    for name in NAMES:
        clean = load(folder, name)
        codes = clean.obs["label"].cat.codes.to_numpy()
        splits = list(StratifiedShuffleSplit(n_splits, test_size=0.3, random_state=seed).split(codes, codes))
        for state, adata in (("clean", clean), ("dirty", rs.datasets.contaminate(clean, rng=seed))):
            rows[state, "default panel", name] = try_ours(adata, splits, **panel, n_jobs=n_jobs)
            rows[state, "Wilcoxon + our forest", name] = try_ours(
                adata, splits, "wilcoxon", "rf", preprocess=None, n_jobs=n_jobs
            )
            values = adata.X.astype(np.float64)
            # mRMR makes no claim to be robust, and its forests are a quarter of the run.
            for peer in PEERS if state == "clean" else list(PEERS)[:2]:
                jobs = (delayed(try_peer)(peer, values, codes, *split, at) for at, split in enumerate(splits))
                rows[state, peer, name] = pd.DataFrame(Parallel(n_jobs)(jobs)).mean()
    return pd.DataFrame(rows).T.rename_axis(["data", "pipeline", "set"])


def leukemia_errors(folder):
    """Count the default panel's errors on the original 34 test samples."""
    adata = load(folder, "leukemia")
    trained, new = (adata[adata.obs["split"] == part].copy() for part in ("train", "test"))
    rs.tl.fit_panel(trained, "label")
    rs.tl.predict(new, trained)
    return int((new.obs["predicted"] != new.obs["label"]).sum())


def compare_large_forests(*, n_samples=20_000, n_jobs=2):
    """Give the seconds and the error of both forests. Ours includes choosing all of the 20 genes."""
    rng = np.random.default_rng(0)
    codes = rng.integers(2, size=n_samples + 5000)
    values = rng.normal(size=(len(codes), N_GENES)) + 0.4 * codes[:, None]
    known, new = ad.AnnData(values[:n_samples]), ad.AnnData(values[n_samples:])
    known.obs["label"] = codes[:n_samples]

    def ours(trained):
        rs.tl.fit_panel(trained, "label", method="t_test", classifier="rf", preprocess=None, n_jobs=n_jobs)
        rs.tl.predict(new, trained, check_scale=False)
        return new.obs["predicted"].cat.codes

    def theirs(trained):
        return forest(0).set_params(n_jobs=n_jobs).fit(trained.X, trained.obs["label"]).predict(new.X)

    ours(known[:50].copy())
    rows = {}
    for name, run in (("rsnr_scverse", ours), ("scikit-learn", theirs)):
        start, cpu_start = time.perf_counter(), time.process_time()
        error = np.mean(run(known) != codes[n_samples:])
        rows[name] = {
            "seconds": time.perf_counter() - start,
            "cpu": time.process_time() - cpu_start,
            "error": error,
        }
    return pd.DataFrame(rows).T


def report(table):
    for metric in ("error", "roc_auc"):
        wide = table[metric].unstack("set")[list(NAMES)]
        print(f"\n{metric}\n{wide.assign(mean=wide.mean(axis=1)).round(3).to_string()}")
    means = table["error"].groupby(["pipeline", "data"]).mean().unstack()
    ratios = means.loc["default panel"] / means.loc[list(PEERS)]
    print(f"\nThe default panel's error over each peer's\n{ratios.round(3)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help=f"holds an h5ad file for each of {', '.join(NAMES)}")
    parser.add_argument("--splits", type=int, default=50)
    parser.add_argument("--seed", type=int, default=2027, help="of the splits and the outliers")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    rs.settings.progress = False
    report(compare_panels(arguments.folder, n_splits=arguments.splits, seed=arguments.seed, n_jobs=arguments.jobs))
    print(f"\nErrors on leukemia's original test samples: {leukemia_errors(arguments.folder)}")
    print(f"\nA forest on 20,000 samples\n{compare_large_forests(n_jobs=arguments.jobs).round(3)}")
