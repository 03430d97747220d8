"""The usual ways to carry a classifier to another cohort. Each gives the new samples a class, 0 or 1."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.linear_model import LogisticRegression

N_GENES = 20
N_PAIRS = 9

COMBAT = """
suppressMessages({library(sva); library(glmnet)})
set.seed(1)
for (name in Sys.glob("*.shape")) {
  shape <- scan(name, quiet = TRUE)
  numbers <- readBin(sub("shape", "bin", name), "double", shape[1] * (shape[2] + 1))
  both <- matrix(numbers, ncol = shape[1])
  y <- both[1, ]; known <- y >= 0; y <- y[known]
  invisible(capture.output(x <- t(suppressMessages(ComBat(both[-1, ], batch = known)))))
  weights <- length(y) / 2 / table(y)[y + 1]
  folds <- ave(runif(length(y)), y, FUN = function(u) rank(u) %% 5 + 1)
  call <- function(genes, ...) {
    fit <- suppressWarnings(cv.glmnet(x[known, genes], y, family = "binomial", weights = weights, foldid = folds, ...))
    as.integer(predict(fit, x[!known, genes], s = "lambda.min") > 0)
  }
  shift <- abs(colMeans(apply(x[known, ], 2, rank)[y == 1, ]) - (length(y) + 1) / 2)
  calls <- cbind(call(TRUE, dfmax = 20), call(order(-shift)[1:20], alpha = 0))
  write.table(calls, sub("shape", "txt", name), row.names = FALSE, col.names = FALSE)
}
"""


def completed(values):
    """Fill gaps with the gene's median. Linear intensities get the usual floor of 100, and logarithms."""
    values = np.log2(np.maximum(values, 100)) if np.nanmax(values) > 100 else values
    return np.where(np.isnan(values), np.nanmedian(values, axis=0), values)


def top_scoring_pairs(known, codes):
    """Choose disjoint pairs as Tan et al. (2005) do, and give a function that votes by their order."""
    known = np.where(np.isnan(known), np.nanmedian(known, axis=0), known)
    ranks = stats.rankdata(known, axis=1)
    weights = np.where(codes == 1, 1 / (codes == 1).sum(), -1 / (codes == 0).sum())
    gaps = weights @ ranks
    # The gap in ranks only breaks ties.
    scores = 1e-10 * (gaps[:, None] - gaps)
    for weight, row in zip(weights, known, strict=True):
        np.add(scores, weight, out=scores, where=row[:, None] > row)
    pairs = []
    for _ in range(N_PAIRS):
        pairs.append(list(np.unravel_index(scores.argmax(), scores.shape)))
        scores[pairs[-1]], scores[:, pairs[-1]] = -np.inf, -np.inf
    higher, lower = np.transpose(pairs)
    return lambda new: (np.nansum(np.sign(new[:, higher] - new[:, lower]), axis=1) > 0).astype(int)


def z_scores_and_ridge(known, codes, new):
    known, new = (np.nan_to_num(stats.zscore(completed(values))) for values in (known, new))
    genes = np.argsort(stats.mannwhitneyu(known[codes == 0], known[codes == 1]).pvalue, kind="stable")[:N_GENES]
    return LogisticRegression(C=0.1, class_weight="balanced").fit(known[:, genes], codes).predict(new[:, genes])


def combat_and_glmnet(pairs):
    """Give two calls for each (known, codes, new): by a lasso of up to 20 genes, and by a ridge on Wilcoxon's 20."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number, (known, codes, new) in enumerate(pairs):
            values = np.vstack([completed(known), completed(new)])
            np.column_stack([np.append(codes, np.full(len(new), -1)), values]).tofile(folder / f"{number}.bin")
            np.savetxt(folder / f"{number}.shape", values.shape, "%d")
        (folder / "peer.R").write_text(COMBAT)
        subprocess.run(["Rscript", "peer.R"], cwd=folder, check=True)
        return [np.loadtxt(folder / f"{number}.txt", int).T for number in range(len(pairs))]
