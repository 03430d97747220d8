"""Markers, pseudobulk against edgeR, false discoveries, and the speed and memory of `pp.pseudobulk`.

    python benchmarks/cells.py [markers] [edger] [null] [speed] [memory]

It reads the studies in ../shared/data, and needs R with edgeR, and decoupler.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from itertools import combinations, product
from pathlib import Path

import anndata as ad
import h5py
import numpy as np
import pandas as pd
import psutil
import scanpy as sc
from timing import seconds_and_peak, show

import rsnr_scverse as rs

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
MARKERS = {"MS4A1": "B cell", "CD3E": "T cell", "GNLY": "NK cell", "LYZ": "CD14+", "CD34": "CD34+"}
EDGER = """
suppressMessages(library(edgeR))
counts <- t(read.csv("counts.csv", row.names = 1, check.names = FALSE))
patient <- read.csv("samples.csv", colClasses = "factor")$patient
test <- function(treated, run) {
    design <- model.matrix(if (is.null(patient)) ~ treated else ~ patient + treated)
    y <- DGEList(counts)
    y <- estimateDisp(calcNormFactors(y[filterByExpr(y, group = treated), , keep.lib.sizes = FALSE]), design)
    table <- topTags(glmQLFTest(glmQLFit(y, design, robust = TRUE)), n = Inf)$table
    cbind(names = rownames(table), table, run)
}
runs <- read.csv("runs.csv")
write.csv(do.call(rbind, Map(test, runs, seq_along(runs))), "edger.csv", row.names = FALSE)
"""


def cells_of(name):
    return ad.read_h5ad(DATA / "singlecell" / f"{name}.h5ad")


def markers():
    cells = cells_of("pbmc_facs")
    sc.pp.normalize_total(cells)
    sc.pp.log1p(cells)
    rs.tl.rank_genes_robust(cells, "label")
    named = cells.var.set_index("symbol")["robust_sam_group"]
    yield from ([f"{gene} ({own})", named[gene]] for gene, own in MARKERS.items())
    found = cells.var.query("robust_sam_padj < 0.05")
    yield [
        "Significant genes put down to a type in which they are lower",
        f"{(found['robust_sam_score'] < 0).sum()} of {len(found)}",
    ]
    rs.tl.enrich(cells, DATA / "genesets" / "KEGG_2021_Human.enrichr.gmt", group="B cell", gene_symbols="symbol")
    top = rs.get.enrichment(cells).head(5)
    yield ["Top pathways of B cells", "; ".join(top["term"] + " (" + top["direction"] + ")")]
    rs.tl.rank_genes_robust(cells, "cell_type", groups=["CD4+/CD45RO+ Memory"], reference="CD4+/CD25 T Reg")
    for method in ("rsnr_mad", "rsnr_iqr"):
        top = rs.get.ranking(cells, method=method, n_genes=20)
        yield [f"Significant in the top 20 of {method}, memory T against Treg", (top["pvals_adj"] < 0.05).sum()]


def studies():
    """Yield each study's sums, with the options of its ranking."""
    yield "Pig airway", rs.pp.pseudobulk(cells_of("pig_airway_cf"), "sample", within="cell_type"), {}
    cells = cells_of("glioblastoma_panobinostat")
    cells.obs["cell_type"] = "all cells"
    yield "Glioblastoma", rs.pp.pseudobulk(cells, "sample", within="cell_type"), {"paired_by": "patient"}


def run_edger(bulk, runs):
    """Test each row of `runs`, which gives the samples' conditions as 0 and 1."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        bulk.to_df("counts").to_csv(folder / "counts.csv")
        bulk.obs.filter(["sample", "patient"]).to_csv(folder / "samples.csv")
        pd.DataFrame(np.transpose(runs)).to_csv(folder / "runs.csv", index=False)
        subprocess.run(["Rscript", "-e", EDGER], cwd=folder, check=True)
        return pd.read_csv(folder / "edger.csv", index_col=0)


def edger():
    for study, bulk, options in studies():
        rs.tl.rank_genes_robust(bulk, "label", within="cell_type", **options)
        for (name,), table in rs.get.ranking(bulk).groupby(["within"], sort=False):
            own = bulk[bulk.obs["cell_type"] == name]
            ours, theirs = table.set_index("names"), run_edger(own, [own.obs["label"].cat.codes])
            both = ours.join(theirs, how="inner").dropna(subset="logfoldchanges")
            found, expected = set(ours.index[ours["pvals_adj"] < 0.05]), set(theirs.index[theirs["FDR"] < 0.05])
            x, y = both["logFC"], both["logfoldchanges"]
            counts = [ours["rank"].count(), len(theirs), len(found), len(expected), len(found & expected)]
            ratios = (y / x)[both["FDR"] < 0.05]
            yield [study, name, *counts, ratios.median() if len(ratios) else "", x @ y / (x @ x), x.corr(y)]


def relabellings(bulk, paired):
    """Yield every way to deal the conditions to the animals, or to swap them within patients, but the true one."""
    true = bulk.obs["label"].cat.codes.to_numpy()
    units, names = pd.factorize(bulk.obs["patient" if paired else "sample"])
    if paired:
        # Swapping all patients gives the same test, so the first stays as it is.
        dealt = [true ^ np.array([0, *swaps])[units] for swaps in product([0, 1], repeat=len(names) - 1)]
    else:
        n_first = len(set(units[true == 0]))
        dealt = [(~np.isin(units, first)).astype(int) for first in combinations(range(len(names)), n_first)]
    return [codes for codes in dealt if (codes != true).any()]


def null():
    for study, bulk, options in studies():
        runs, dealt = [], np.array(relabellings(bulk, bool(options)))
        for codes in dealt:
            bulk.obs["dealt"] = codes.astype(bool)
            rs.tl.rank_genes_robust(bulk, "dealt", within="cell_type", methods="robust_sam", **options)
            runs.append(rs.get.overview(bulk).set_index("within")["n_significant"])
        for name, found in pd.DataFrame(runs).items():
            own = (bulk.obs["cell_type"] == name).to_numpy()
            theirs = run_edger(bulk[own], dealt[:, own]).query("FDR < 0.05")["run"].nunique()
            # With one patient swapped, most of a real effect is still there to be found.
            nearly_true = abs((dealt == bulk.obs["label"].cat.codes.to_numpy()).mean(axis=1) - 0.5) > 0.29
            others = f"{(found[~nearly_true] > 0).sum()} of {(~nearly_true).sum()}"
            yield [study, name, len(found), (found > 0).sum(), theirs, found.max(), others]


def labels(n_cells):
    """Give 40 samples, one after the other, of 10 types."""
    types = np.random.default_rng(0).integers(10, size=n_cells)
    obs = pd.DataFrame({"sample": np.arange(n_cells) * 40 // n_cells, "cell_type": types}).astype(str)
    return obs.astype("category").set_axis(obs.index.astype(str))


def speed():
    import decoupler

    source = cells_of("pbmc_facs")
    cells = ad.AnnData(source.X[np.arange(100_000) % source.n_obs], labels(100_000))
    calls = {
        "pp.pseudobulk": lambda: rs.pp.pseudobulk(cells, "sample", within="cell_type"),
        "decoupler": lambda: decoupler.pp.pseudobulk(cells, "sample", "cell_type"),
    }
    for name, call in calls.items():
        runs = []
        for _ in range(2):
            start, processor_start = time.perf_counter(), time.process_time()
            call()
            runs.append((time.perf_counter() - start, time.process_time() - processor_start))
        yield [name, *map(float, np.min(runs, axis=0))]


def memory():
    source = cells_of("pbmc_facs").X
    with tempfile.TemporaryDirectory() as folder:
        path, n_copies = Path(folder) / "cells.h5ad", -(-500_000 // source.shape[0])
        ad.AnnData(obs=labels(n_copies * source.shape[0]), var=cells_of("pbmc_facs").var).write_h5ad(path)
        with h5py.File(path, "a") as file:
            ad.io.write_elem(file, "X", source, dataset_kwargs={"indptr_dtype": np.int64})
            for _ in range(n_copies - 1):
                ad.io.sparse_dataset(file["X"]).append(source)
        cells, before = ad.read_h5ad(path, backed="r"), psutil.Process().memory_info().rss / 1e9
        seconds, added = seconds_and_peak(lambda: rs.pp.pseudobulk(cells, "sample", within="cell_type"))
        yield [f"{cells.n_obs:,} × {cells.n_vars:,}", path.stat().st_size / 1e9, seconds, added, before + added]


TABLES = {
    markers: ["", "Result"],
    edger: [
        "Study",
        "Type",
        "Tested",
        "by edgeR",
        "Found",
        "by edgeR",
        "by both",
        "Ratio in edgeR's genes",
        "Slope of fold changes",
        "r",
    ],
    null: ["Study", "Type", "Runs", "With a discovery", "by edgeR", "Most genes", "With under 80% true labels"],
    speed: ["100,000 cells in memory", "Seconds", "Processor seconds"],
    memory: ["Backed cells", "File, GB", "Seconds", "Added memory, GB", "Peak of the process, GB"],
}

if __name__ == "__main__":
    rs.settings.progress = False
    warnings.simplefilter("ignore", FutureWarning)
    for measure, columns in TABLES.items():
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            show(measure.__name__, columns, measure())
