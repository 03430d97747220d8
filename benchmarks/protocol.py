"""Time the protocol of Hamraz et al. beside an R loop and a scikit-learn pipeline.

    python benchmarks/protocol.py ../shared/data/microarray [--reference cv_errors.csv]

Each of 500 splits ranks genes by both RSNRs and POS, and tests a forest, an SVM and kNN on 10, 20 and 30 of
them. The peers run fewer splits, and their time is scaled up. They too rank once for each split and method.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from panels import load
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import rsnr_scverse as rs

METHODS = ["rsnr_mad", "rsnr_iqr", "pos"]
SIZES = (10, 20, 30)

R_LOOP = """
suppressMessages({library(matrixStats); library(randomForest); library(kernlab); library(class)})
y <- factor(scan("labels", quiet = TRUE))
x <- matrix(readBin("values", "double", file.size("values") / 8), ncol = length(y))

core <- function(part) {
  q1 <- rowOrderStats(part, which = round(ncol(part) / 4))
  q3 <- rowOrderStats(part, which = round(3 * ncol(part) / 4))
  list(low = 2.5 * q1 - 1.5 * q3, high = 2.5 * q3 - 1.5 * q1)
}
inside <- function(part, range) part >= range$low & part <= range$high

rankings <- function(a, b) {
  ca <- core(a); cb <- core(b)
  own_a <- inside(a, ca); own_b <- inside(b, cb)
  mask_a <- own_a & !inside(a, cb); mask_b <- own_b & !inside(b, ca)
  l <- rowCounts(own_a) + rowCounts(own_b)
  m1 <- rowCounts(own_a) - rowCounts(mask_a); m2 <- rowCounts(own_b) - rowCounts(mask_b)
  shared <- pmax(0, pmin(ca$high, cb$high) - pmax(ca$low, cb$low))
  pos <- 4 * shared / (pmax(ca$high, cb$high) - pmin(ca$low, cb$low)) * m1 * m2 / (l * pmax(1, m1 + m2))
  mask <- cbind(mask_a, mask_b); greedy <- integer()
  while (ncol(mask) && max(covered <- rowCounts(mask)) > 0) {
    greedy <- c(greedy, order(-covered, pos)[1])
    mask <- mask[, !mask[greedy[length(greedy)], ], drop = FALSE]
  }
  rest <- setdiff(order(pos), greedy)
  turn <- ave(rest, (rowMeans(mask_a) > rowMeans(mask_b))[rest], FUN = seq_along)
  gap <- abs(rowMedians(b) - rowMedians(a))
  list(union(greedy, order(-gap / (rowMads(a, constant = 1) + rowMads(b, constant = 1)))),
       union(greedy, order(-gap / (rowIQRs(a) + rowIQRs(b)))),
       c(greedy, rest[order(turn)]))
}

one_split <- function() {
  test <- unlist(lapply(split(seq_along(y), y), function(own) sample(own, round(0.3 * length(own)))))
  known <- y[-test]; training <- x[, -test]; errors <- c()
  for (genes in rankings(training[, known == 0], training[, known == 1])) for (k in c(10, 20, 30)) {
    a <- t(training[genes[1:k], ]); b <- t(x[genes[1:k], test])
    guesses <- list(predict(randomForest(a, known), b), knn(a, b, known, k = 5),
                    predict(ksvm(a, known, kernel = "vanilladot", kpar = list()), b))
    errors <- c(errors, sapply(guesses, function(guess) mean(guess != y[test])))
  }
  mean(errors)
}

set.seed(0)
invisible(one_split())
seconds <- system.time(errors <- replicate(as.integer(commandArgs(TRUE)), one_split()))
cat(seconds[["elapsed"]], mean(errors))
"""


def run_protocol(adata, n_splits, n_jobs):
    options = {"methods": METHODS, "classifiers": ["rf", "svm", "knn"], "n_genes": SIZES, "preprocess": None}
    return rs.get.cv_summary(rs.tl.classify(adata, "label", **options, n_splits=n_splits, n_jobs=n_jobs, copy=True))


def time_ours(adata, n_splits, n_jobs):
    run_protocol(adata, 2, n_jobs)
    start = time.perf_counter()
    summary = run_protocol(adata, n_splits, n_jobs)
    return time.perf_counter() - start, summary["error"].mean()


def time_r(values, codes, n_splits):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        values.tofile(folder / "values")
        np.savetxt(folder / "labels", codes, fmt="%d")
        (folder / "loop.R").write_text(R_LOOP)
        printed = subprocess.check_output(["Rscript", "loop.R", str(n_splits)], cwd=folder, text=True)
    return tuple(map(float, printed.split()))


def numpy_rankings(a, b):
    cores = []
    for part in (a, b):
        q1, q3 = np.sort(part, axis=0)[[round(len(part) / 4) - 1, round(3 * len(part) / 4) - 1]]
        cores.append([2.5 * q1 - 1.5 * q3, 2.5 * q3 - 1.5 * q1])
    low, high = np.swapaxes(cores, 0, 1)
    inside = [(part >= low[:, None]) & (part <= high[:, None]) for part in (a, b)]
    masks = [inside[0][0] & ~inside[0][1], inside[1][1] & ~inside[1][0]]
    m1, m2 = (both.all(axis=0).sum(axis=0) for both in inside)
    mask = np.vstack(masks)
    overlap = np.maximum(0, high.min(axis=0) - low.max(axis=0)) / (high.max(axis=0) - low.min(axis=0))
    pos = 4 * overlap * m1 * m2 / ((mask.sum(axis=0) + m1 + m2) * np.maximum(1, m1 + m2))
    greedy = []
    while mask.any():
        greedy.append(np.lexsort([pos, -mask.sum(axis=0)])[0])
        mask = mask[~mask[:, greedy[-1]]]
    rest = pd.Series(np.argsort(pos)).loc[lambda genes: ~genes.isin(greedy)]
    turn = rest.groupby((masks[0].mean(axis=0) > masks[1].mean(axis=0))[rest]).cumcount()
    medians = [np.median(part, axis=0) for part in (a, b)]
    mads = np.median(np.abs(a - medians[0]), axis=0) + np.median(np.abs(b - medians[1]), axis=0)
    iqrs = sum(np.ptp(np.quantile(part, [0.25, 0.75], axis=0), axis=0) for part in (a, b))
    orders = [np.argsort(-np.abs(medians[1] - medians[0]) / spread) for spread in (mads, iqrs)]
    orders.append(rest.to_numpy()[np.argsort(turn.to_numpy(), kind="stable")])
    return [pd.unique(np.concatenate([greedy, order])) for order in orders]


def scikit_learn_split(values, codes, training, test):
    errors = []
    for genes in numpy_rankings(*(values[training[codes[training] == code]] for code in (0, 1))):
        for size in SIZES:
            forest = RandomForestClassifier(500, random_state=0)
            for steps in ([forest], [StandardScaler(), SVC(kernel="linear")], [KNeighborsClassifier()]):
                pipeline = make_pipeline(make_column_transformer(("passthrough", genes[:size])), *steps)
                pipeline.fit(values[training], codes[training])
                errors.append(1 - pipeline.score(values[test], codes[test]))
    return np.mean(errors)


def time_scikit_learn(values, codes, n_splits, n_jobs):
    splits = list(StratifiedShuffleSplit(n_splits, test_size=0.3, random_state=0).split(values, codes))
    with Parallel(n_jobs) as parallel:
        # Starting the workers would weigh too much in a short run.
        parallel(delayed(scikit_learn_split)(values, codes, *split) for split in splits[:n_jobs])
        start = time.perf_counter()
        errors = parallel(delayed(scikit_learn_split)(values, codes, *split) for split in splits)
        return time.perf_counter() - start, np.mean(errors)


def compare(adata, *, n_splits=500, r_splits=30, scikit_learn_splits=8, n_jobs=2):
    """Give each tool's seconds for `n_splits` splits, their ratio to ours, and its mean error as a check."""
    values = np.ascontiguousarray(adata.X, dtype=np.float64)
    codes = adata.obs["label"].cat.codes.to_numpy()
    rows = {
        "rsnr_scverse": (n_jobs, n_splits, *time_ours(adata, n_splits, n_jobs)),
        "rsnr_scverse, a tenth of the splits": (
            n_jobs,
            n_splits // 10,
            *time_ours(adata, n_splits // 10, n_jobs),
        ),
        "R loop": (1, r_splits, *time_r(values, codes, r_splits)),
        "scikit-learn": (
            n_jobs,
            scikit_learn_splits,
            *time_scikit_learn(values, codes, scikit_learn_splits, n_jobs),
        ),
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=["threads", "splits_timed", "seconds", "error"])
    table["seconds"] *= n_splits / table["splits_timed"]
    return table.assign(ratio=table["seconds"] / table["seconds"].iloc[0])


def compare_errors(folder, reference, *, n_jobs=2):
    """Give our mean errors over 200 splits beside those of a run in R, for each data set and classifier."""
    in_r = pd.read_csv(reference).query("method in @METHODS")
    ours = pd.concat(run_protocol(load(folder, name), 200, n_jobs).assign(data=name) for name in in_r["data"].unique())
    means = {name: rows.groupby(["data", "classifier"])["error"].mean() for name, rows in (("ours", ours), ("R", in_r))}
    return pd.DataFrame(means).assign(difference=means["ours"] - means["R"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds leukemia.h5ad and the other arrays")
    parser.add_argument("--reference", type=Path, help="a table of errors from R to compare with, in place of timing")
    parser.add_argument("--splits", type=int, default=500)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    rs.settings.progress = False
    if arguments.reference:
        table = compare_errors(arguments.folder, arguments.reference, n_jobs=arguments.jobs)
    else:
        table = compare(load(arguments.folder, "leukemia"), n_splits=arguments.splits, n_jobs=arguments.jobs)
    print(table.round(3).to_string())
