"""Are the p-values right, and how many true genes do the methods find? Prints a CSV table.

    python benchmarks/calibration.py [--only TEXT ...] [--methods NAME ...] [--repeats N] [--data FOLDER] > table.csv
    python benchmarks/calibration.py --draw table.csv figure.png

Each scenario runs with its effect (power and FDR at BH 0.05, coverage and bias of the effect) and without (shares of
p-values under 0.05 and 0.005, and the chance of any discovery). "limma" is `robust_t` with `robust=False, n_perms=0`,
which the tests hold to limma and voom. With `--data`, each .h5ad of that folder also runs with shuffled labels.
"""

import argparse
import sys
import warnings
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
from scenarios import SCENARIOS

import rsnr_scverse as rs

METHODS = ["robust_sam", "robust_t", "rsnr_mad", "rsnr_iqr", "rsnr_qn", "rsnr_sn", "pos", "sam", "snr"]
METHODS += ["t_test", "wilcoxon"]


def rank(adata, methods, n_perms, options):
    """Return each method's table, in the order of the genes."""
    options = {"greedy": False, "n_jobs": 1, "scale": "log2"} | options
    rs.tl.rank_genes_robust(adata, "label", methods="robust_t", robust=False, n_perms=0, **options)
    tables = {"limma": rs.get.ranking(adata)}
    rs.tl.rank_genes_robust(adata, "label", methods=methods, n_perms=n_perms, **options)
    tables |= {method: rs.get.ranking(adata, method=method) for method in methods}
    return {name: table.set_index("names").reindex(adata.var_names) for name, table in tables.items()}


def without_effect(table):
    pvals = table["pvals"].dropna()
    found = table["pvals_adj"] < 0.05
    return {"under_0.05": (pvals < 0.05).mean(), "under_0.005": (pvals < 0.005).mean(), "any_discovery": found.any()}


def with_effect(table, truth):
    found, real, known = table["pvals_adj"] < 0.05, truth != 0, table["se"].notna()
    return {
        "power": found[real].mean(),
        "fdr": found[~real].sum() / max(found.sum(), 1),
        "coverage": truth.between(table["ci_low"], table["ci_high"])[known].mean(),
        "effect_ratio": (table["effect"] / truth)[real].mean(),
    }


def simulated(name, methods, repeats, n_perms):
    scenario, rows = SCENARIOS[name], []
    for repeat in range(repeats):
        # The same seeds in each scenario, so that two which differ in one thing can be compared.
        rng, options = np.random.default_rng(repeat), scenario.options | {"rng": repeat}
        real, null = scenario.make(rng, scenario.effect), scenario.make(rng, 0)
        of_null = rank(null, methods, n_perms, options)
        for method, table in rank(real, methods, n_perms, options).items():
            rows.append({"method": method} | with_effect(table, real.var["truth"]) | without_effect(of_null[method]))
    return rows


def shuffled(path, methods, repeats, n_perms):
    """Shuffle often and take few genes, for the shares vary widely from shuffle to shuffle."""
    adata, rng, rows = ad.read_h5ad(path), np.random.default_rng(0), []
    for repeat in range(5 * repeats):
        part = adata[:, rng.choice(adata.n_vars, 300, replace=False)].copy()
        part.obs["label"] = rng.permutation(np.where(part.obs["label"].cat.codes == 1, "b", "a"))
        tables = rank(part, methods, n_perms, {"rng": repeat})
        rows += [{"method": method} | without_effect(table) for method, table in tables.items()]
    return rows


def draw(table, path):
    import matplotlib.pyplot as plt
    from matplotlib.colors import TwoSlopeNorm

    titles = {
        "under_0.05": "No effect: % of p-values under 0.05",
        "fdr": "With effects: % of discoveries that are false",
    }
    figure, axes = plt.subplots(1, 2, figsize=(12, 10), sharey=True, layout="constrained")
    for ax, (column, title) in zip(axes, titles.items(), strict=True):
        grid = 100 * table.pivot_table(column, "scenario", "method", sort=False, dropna=False)
        grid = grid.loc[table["scenario"].unique(), table["method"].unique()]
        ax.imshow(grid, cmap="RdBu_r", norm=TwoSlopeNorm(5, -10, 25), aspect="auto")
        for (row, place), value in np.ndenumerate(grid.to_numpy()):
            text = "" if np.isnan(value) else f"{value:.{int(value < 10)}f}"
            ax.text(place, row, text, ha="center", va="center", size=8, color="white" if value > 18 else "black")
        ax.set_xticks(range(grid.shape[1]), grid.columns, rotation=45, ha="right")
        ax.set_yticks(range(len(grid)), grid.index)
        ax.set_title(title)
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", default=[""], help="run the scenarios whose names hold one of these")
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--n-perms", type=int, default=50)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--draw", nargs=2, type=Path)
    options = parser.parse_args()
    if options.draw:
        return draw(pd.read_csv(options.draw[0]), options.draw[1])
    rs.settings.progress = False
    warnings.simplefilter("ignore")
    runs = {name: (simulated, name) for name in SCENARIOS}
    if options.data:
        runs |= {f"{path.stem}, shuffled labels": (shuffled, path) for path in sorted(options.data.glob("*.h5ad"))}
    columns = ["power", "fdr", "coverage", "effect_ratio", "under_0.05", "under_0.005", "any_discovery"]
    print("scenario,method", *columns, sep=",")
    for name, (run, source) in runs.items():
        if any(text in name for text in options.only):
            rows = pd.DataFrame(run(source, options.methods, options.repeats, options.n_perms))
            means = pd.concat({name: rows.groupby("method", sort=False).mean().reindex(columns=columns)})
            means.round(4).to_csv(sys.stdout, header=False)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
