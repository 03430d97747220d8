"""Summarise the tables of a rerun, with the published results beside them."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import papers_published as published
from papers_rsnr import METHODS as SELECTORS
from papers_simulation import CLASSIFIERS, METHODS

from rsnr_scverse._methods import METHODS as ALL_METHODS

TITLES = {name: method.title for name, method in ALL_METHODS.items()}


def array_errors(splits):
    errors = splits.pivot_table("error", "study", "method", sort=False)[SELECTORS]
    return pd.concat([errors, errors.mean().to_frame("mean").T]).rename_axis("study")


def array_winners(splits):
    claimed = {
        (*pair, n_genes): names.split()
        for pair, winners in published.WINNERS.items()
        for n_genes, names in zip((10, 20, 30), winners, strict=True)
    }
    cell = ["study", "classifier", "n_genes"]
    rows = []
    for key, errors in splits.pivot_table("error", cell, "method").round(10).iterrows():
        best = errors.index[errors == errors.min()]
        names = claimed.get(key, [])
        rows.append(
            {
                **dict(zip(cell, key, strict=True)),
                "best": " ".join(best),
                "error": errors.min(),
                "rsnr_behind": errors[published.RSNR.split()].min() - errors.min(),
                "claimed": " ".join(names),
                "claimed_behind": errors[names].min() - errors.min(),
            }
        )
    return pd.DataFrame(rows).set_index(cell)


def simulated_errors(splits):
    errors = splits.pivot_table("error", ["outliers", "classifier", "n_genes"], "method")[SELECTORS]
    return errors.assign(best=errors.idxmin(axis=1))


def simulated_accuracy(results):
    ours = results.pivot_table("balanced_accuracy", ["n_training", "outliers", "method"], "classifier")
    theirs = pd.DataFrame(
        list(published.SIMULATION.values()),
        pd.MultiIndex.from_tuples([(20, *key) for key in published.SIMULATION], names=ours.index.names),
        [f"published_{name}" for name in CLASSIFIERS],
    )
    return ours[list(CLASSIFIERS)].join(theirs)


def harder_accuracy(results):
    """Give means over classifiers and data sets, with standard errors between data sets."""
    cell = ["n_training", "outliers", "preprocess", "method"]
    by_data_set = results.groupby([*cell, "data_set"])[["balanced_accuracy", "true_share"]].mean()
    return by_data_set.groupby(cell).agg(
        balanced_accuracy=("balanced_accuracy", "mean"),
        standard_error=("balanced_accuracy", "sem"),
        true_share=("true_share", "mean"),
    )


def colon_accuracy(results):
    cell = ["scale", "genes", "method"]
    ours = results.pivot_table("balanced_accuracy", cell, "classifier")[list(CLASSIFIERS)].join(
        results.groupby(cell).agg(n_genes=("n_genes", "median"), n_splits=("split", "nunique"))
    )
    index = pd.MultiIndex.from_product([["published"], ["own, all samples"], published.COLON], names=cell)
    return pd.concat([pd.DataFrame(list(published.COLON.values()), index, list(CLASSIFIERS)), ours])


def pathways(table):
    is_kegg = table["source"].str.contains("kegg", case=False)
    table = table.assign(published=table["description"].map(published.PATHWAYS).where(is_kegg))
    is_first = table.groupby(["scale", "source"])["pvals"].rank(method="first") == 1
    columns = ["overlap", "n_query", "n_background", "pvals", "pvals_adj", "published"]
    return table[is_first | table["published"].notna()].set_index(["scale", "source", "description"])[columns]


def draw_harder(results):
    summary = harder_accuracy(results)
    sizes = summary.index.unique("n_training")
    figure, (axes,) = plt.subplots(1, len(sizes), figsize=(9, 4.2), squeeze=False, layout="constrained")
    for ax, size in zip(axes, sizes, strict=True):
        for method, colour in zip(METHODS, ("#0072B2", "#D55E00", "#009E73"), strict=True):
            for preprocess, words, style in (("standard", "z-scores", "o-"), ("robust", "robust preprocessing", "s:")):
                accuracy = summary.loc[np.s_[size, :, preprocess, method], "balanced_accuracy"]
                shares = 100 * accuracy.index.get_level_values("outliers")
                ax.plot(shares, accuracy, style, color=colour, label=f"{TITLES[method]}, {words}")
        ax.set(title=f"{size} training samples a class", xlabel="Genes with an outlier (%)")
    axes[0].set_ylabel("Balanced accuracy")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def draw_simulated_errors(splits):
    errors = simulated_errors(splits)[SELECTORS]
    panels = errors.groupby(["outliers", "classifier"])
    figure, axes = plt.subplots(len(panels) // 3, 3, figsize=(11, 6), sharey=True, squeeze=False, layout="constrained")
    for ax, ((share, classifier), rows) in zip(axes.flat, panels, strict=True):
        ax.plot(rows.index.get_level_values("n_genes"), rows, "o-", label=[TITLES[name] for name in SELECTORS])
        ax.set(title=f"{classifier}, {share:.0%} outliers", xlabel="Number of genes", ylabel="Error")
    axes[0, -1].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


# The files of an experiment, and what is made of them
SUMMARIES = {
    "rsnr_splits_*.tsv": [array_errors, array_winners],
    "rsnr_simulation_*.tsv": [simulated_errors],
    "sam_simulation_paper_*.tsv": [simulated_accuracy],
    "sam_simulation_harder_*.tsv": [harder_accuracy],
    "sam_colon_*.tsv": [colon_accuracy],
    "sam_enrichment_*.tsv": [pathways],
}
FIGURES = {
    "rsnr_simulation_*.tsv": ("rsnr_simulation", draw_simulated_errors),
    "sam_simulation_harder_*.tsv": ("sam_simulation_harder", draw_harder),
}


def run(rerun):
    for pattern, summaries in SUMMARIES.items():
        paths = sorted(rerun.out.glob(pattern))
        if not paths:
            print(f"There is no {pattern} in {rerun.out}.")
            continue
        results = pd.concat([pd.read_csv(path, sep="\t") for path in paths], ignore_index=True)
        for summarise in summaries:
            table = summarise(results)
            rerun.save_table(table.reset_index(), f"claims_{summarise.__name__}")
            print(f"\n{summarise.__name__}\n{table.round(3).to_string()}")
        if pattern in FIGURES:
            name, draw = FIGURES[pattern]
            rerun.save_figure(draw(results), name)
