"""The default call on real studies, beside edgeR, voom, DESeq2, PyDESeq2 and limma. Prints Markdown tables.

    python benchmarks/studies.py [agreement] [thinning] [proteins] [shallow] --data FOLDER [--cache FOLDER]

It needs R with edgeR, statmod, DESeq2 and bladderbatch, and PyDESeq2. `--cache` keeps the peers' results.
"""

import argparse
import subprocess
import tempfile
import warnings
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
from count_peers import run_peer
from joblib import Memory

import rsnr_scverse as rs

OURS = ["robust_sam", "robust_t"]
BLADDER = """library(bladderbatch); data(bladderdata); kept <- bladderEset[, bladderEset$cancer != "Biopsy"]
saveRDS(kept, commandArgs(TRUE))"""


def ours(adata, *, counts=True, **options):
    adata = adata.copy()
    if counts:
        rs.pp.normalize_counts(adata)
    rs.tl.rank_genes_robust(adata, "label", methods=OURS, **options)
    return {name: rs.get.ranking(adata, method=name).set_index("names").reindex(adata.var_names) for name in OURS}


def bladderbatch():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["Rscript", "-e", BLADDER, f"{folder}/b.rds"], check=True, capture_output=True)
        adata = rs.io.read(f"{folder}/b.rds")
    adata.obs["label"] = pd.Categorical(adata.obs["cancer"], ["Normal", "Cancer"])
    return adata


def agreement(data, peer_results, options):
    airway, pasilla = (ad.read_h5ad(data / f"counts/{name}.h5ad") for name in ("airway", "pasilla"))
    two = airway[airway.obs["cell_line"].isin(airway.obs["cell_line"].unique()[:2])].copy()
    studies = {
        "Airway, paired": (airway, "edgeR", {"paired_by": "cell_line"}),
        "Airway, 2 v 2": (two, "edgeR", {}),
        "Pasilla, with its batch": (pasilla, "edgeR", {"batch_key": "type"}),
        "bladderbatch, with its batch": (bladderbatch(), "limma", {"batch_key": "batch"}),
    }
    for name, (adata, peer, design) in studies.items():
        theirs = peer_results(peer, [adata], list(design.values()))[0]
        found, top = theirs["pvals_adj"] < 0.05, theirs["pvals"].nsmallest(100).index
        for method, table in ours(adata, counts=peer != "limma", **design).items():
            yield {
                "Study": name,
                "Method": method,
                "Genes": (table["pvals_adj"] < 0.05).sum(),
                "Peer's genes": f"{found.sum()} ({peer})",
                "Of its top 100, found": (table.loc[top, "pvals_adj"] < 0.05).sum(),
                "In our top 100": (table.loc[top, "rank"] <= 100).sum(),
                "Fold-change ratio": round((table["logfoldchanges"] / theirs["logfoldchanges"])[found].median(), 3),
            }


def thinned(rng, pool, n, *, dirty=False, bad=None):
    """Split 2n samples at random, and give a tenth of the expressed genes an effect by thinning (Gerard 2020)."""
    counts = np.array(pool.X[rng.choice(pool.n_obs, 2 * n, replace=False)], np.int64)
    if bad is not None:
        counts[0] = bad.X[rng.integers(bad.n_obs)]
    expressed = np.flatnonzero(counts.mean(axis=0) >= 10)
    effect, classes = np.zeros(pool.n_vars), np.repeat([-1, 1], n)
    chosen = rng.choice(expressed, len(expressed) // 10, replace=False)
    effect[chosen] = rng.uniform(0.5, 2, len(chosen)) * rng.choice([-1, 1], len(chosen))
    counts = rng.binomial(counts, 2 ** np.minimum(np.outer(classes, effect), 0))
    if dirty:
        counts = np.rint(counts * np.where(rng.random(counts.shape) < 0.03, rng.uniform(5, 10, counts.shape), 1))
    obs = pd.DataFrame({"label": np.repeat(["a", "b"], n)}, index=np.arange(2 * n).astype(str))
    return ad.AnnData(counts.astype(float), obs=obs, var=pd.DataFrame({"true": effect != 0}, index=pool.var_names))


def power_and_fdr(tables, studies):
    found = [(t["pvals_adj"].to_numpy() < 0.05, a.var["true"].to_numpy()) for t, a in zip(tables, studies, strict=True)]
    power = np.mean([hits[true].mean() for hits, true in found])
    return f"{power:.3f} ({np.mean([hits[~true].sum() / max(hits.sum(), 1) for hits, true in found]):.3f})"


def compared(studies, peers, peer_results, **options):
    found = [ours(adata, **options) for adata in studies]
    row = {method: power_and_fdr([each[method] for each in found], studies) for method in OURS}
    return row | {peer: power_and_fdr(peer_results(peer, studies), studies) for peer in peers}


def thinning(data, peer_results, options):
    montgomery, yeast = (ad.read_h5ad(data / f"counts/{name}.h5ad") for name in ("montgomery", "yeast_snf2"))
    good, bad = (yeast[(yeast.obs["label"] == "WT") & (yeast.obs["bad_replicate"] == flag)] for flag in (False, True))
    pools = [("Montgomery", montgomery, 5), ("Montgomery", montgomery, 10), ("Yeast", good, 3), ("Yeast", good, 5)]
    runs = [(*pool, state, {"dirty": state == "dirty"}) for state in ("clean", "dirty") for pool in pools]
    for name, pool, n, state, setting in [*runs, ("Yeast", good, 5, "one bad replicate", {"bad": bad})]:
        studies = [thinned(np.random.default_rng(seed), pool, n, **setting) for seed in range(options.repeats)]
        yield {"Data": f"{name}, {n} v {n}, {state}"} | compared(studies, options.peers, peer_results)


def proteins(data, peer_results, options):
    """Each amount of UPS1 against the next but one, three samples a side."""
    ups1 = ad.read_h5ad(data / "other/ups1_spikein.h5ad")
    # Some runs are shifted as a whole, which the ranking refuses. This is the remedy that it names.
    ups1.X = ups1.X - np.nanmedian(ups1.X - np.nanmean(ups1.X, axis=0), axis=1)[:, None]
    ups1.var["true"], amounts, studies = ups1.var["spiked"], np.unique(ups1.obs["amol"]), []
    for low, high in zip(amounts, amounts[2:], strict=False):
        studies.append(ups1[ups1.obs["amol"].isin([low, high])].copy())
        studies[-1].obs["label"] = np.where(studies[-1].obs["amol"] == low, "a", "b")
        name = f"UPS1, {high:g} v {low:g} amol"
        yield {"Data": name} | compared(studies[-1:], ["limma"], peer_results, counts=False)
    yield {"Data": "Mean"} | compared(studies, ["limma"], peer_results, counts=False)


def shallow(data, peer_results, options):
    """6 v 6, and then with one more sample in each class at a thirtieth of the depth."""
    montgomery, yeast = (ad.read_h5ad(data / f"counts/{name}.h5ad") for name in ("montgomery", "yeast_snf2"))
    good = yeast[(yeast.obs["label"] == "WT") & ~yeast.obs["bad_replicate"]]
    for name, pool in (("Montgomery", montgomery), ("Yeast", good)):
        studies = [thinned(np.random.default_rng(seed), pool, 7) for seed in range(options.repeats)]
        for adata in studies:
            adata.X[[0, 7]] = np.random.default_rng(0).binomial(adata.X[[0, 7]].astype(int), 1 / 30)
        deep = [adata[np.arange(14) % 7 > 0].copy() for adata in studies]
        yield {"Data": f"{name}, 6 v 6"} | compared(deep, [], peer_results)
        yield {"Data": "With two shallow samples"} | compared(studies, [], peer_results)


def main():
    tables = {table.__name__: table for table in (agreement, thinning, proteins, shallow)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--peers", nargs="*", default=["edgeR", "voom", "DESeq2", "PyDESeq2"])
    options = parser.parse_args()
    rs.settings.progress = False
    warnings.simplefilter("ignore")
    for name in options.tables:
        for index, row in enumerate(
            tables[name](options.data, Memory(options.cache, verbose=0).cache(run_peer), options)
        ):
            if not index:
                print(f"\n| {' | '.join(row)} |\n{'| --- ' * len(row)}|")
            print(f"| {' | '.join(map(str, row.values()))} |", flush=True)


if __name__ == "__main__":
    main()
