"""edgeR, voom, DESeq2, PyDESeq2 and limma, each run as its manual says. The tested column is `label`."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

R_CODE = """
suppressMessages(library(edgeR))
arguments <- commandArgs(TRUE); peer <- arguments[1]; formula <- as.formula(arguments[2])
for (stem in arguments[-(1:2)]) {
    samples <- read.csv(paste0(stem, ".csv"), stringsAsFactors = TRUE); design <- model.matrix(formula, samples)
    x <- matrix(readBin(stem, "double", file.size(stem) / 8), ncol = nrow(samples)); kept <- rep(TRUE, nrow(x))
    if (peer == "DESeq2") loadNamespace("DESeq2")
    seconds <- system.time({
        if (peer %in% c("edgeR", "voom")) {
            kept <- filterByExpr(x, design); y <- calcNormFactors(DGEList(x[kept, ]))
        }
        found <- switch(peer,
            edgeR = topTags(glmQLFTest(glmQLFit(estimateDisp(y, design), design, robust = TRUE)), Inf,
                sort.by = "none")$table[c("logFC", "PValue", "FDR")],
            DESeq2 = as.data.frame(DESeq2::results(alpha = 0.05, DESeq2::DESeq(quiet = TRUE,
                suppressMessages(DESeq2::DESeqDataSetFromMatrix(x, samples, formula)))))[c(2, 5, 6)],
            topTable(eBayes(lmFit(if (peer == "voom") voom(y, design) else x, design)), ncol(design), Inf,
                sort.by = "none")[c("logFC", "P.Value", "adj.P.Val")])
    })[["elapsed"]]
    table <- matrix(NaN, nrow(x), 4); table[kept, 1:3] <- as.matrix(found); table[, 4] <- seconds
    writeBin(as.vector(table), paste0(stem, ".out"))
}
"""
COLUMNS = ["logfoldchanges", "pvals", "pvals_adj"]


def run_peer(peer, studies, others=()):
    """Return a table for each AnnData. `others` are categorical terms beside the two classes of `label`."""
    formula = "~ " + " + ".join([*others, "label"])
    if peer == "PyDESeq2":
        return [_pydeseq2(adata, formula) for adata in studies]
    with tempfile.TemporaryDirectory() as folder:
        script, stems = Path(folder) / "peer.R", [f"{folder}/{index}" for index in range(len(studies))]
        script.write_text(R_CODE)
        for stem, adata in zip(stems, studies, strict=True):
            np.ascontiguousarray(adata.X, float).tofile(stem)
            _samples(adata, others).to_csv(f"{stem}.csv", index=False)
        subprocess.run(["Rscript", script, peer, formula, *stems], check=True)
        tables = [np.fromfile(f"{stem}.out").reshape(4, -1).T + 0.0 for stem in stems]
    return [pd.DataFrame(t, a.var_names, [*COLUMNS, "seconds"]) for t, a in zip(tables, studies, strict=True)]


def _samples(adata, others):
    return pd.DataFrame(
        {name: "x" + adata.obs[name].astype("category").cat.codes.astype(str) for name in [*others, "label"]}
    )


def _pydeseq2(adata, formula):
    from time import perf_counter

    from pydeseq2.dds import DeseqDataSet
    from pydeseq2.ds import DeseqStats

    start, samples = perf_counter(), _samples(adata, formula[2:].split(" + ")[:-1])
    data = DeseqDataSet(counts=adata.to_df().astype(int), metadata=samples, design=formula, quiet=True, n_cpus=2)
    data.deseq2()
    stats = DeseqStats(data, contrast=["label", "x1", "x0"], quiet=True, n_cpus=2)
    stats.summary()
    table = stats.results_df[["log2FoldChange", "pvalue", "padj"]].set_axis(COLUMNS, axis=1)
    return table.assign(seconds=perf_counter() - start)
