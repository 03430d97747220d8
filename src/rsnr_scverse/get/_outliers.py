"""The values that were judged outliers."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from .._checks import check_choice
from .._results.ranking import StoredRanking


def outliers(
    adata: AnnData,
    *,
    by: Literal["value", "gene", "sample"] = "value",
    within: str | Sequence[str] | None = None,
    gene_symbols: str | None = None,
    key: str = "rank_genes_robust",
) -> pd.DataFrame:
    """Return the values that lie far from their own class without an explanation, or count them.

    These are the values that `robust_sam` weighs down, and that `robust_t` and the fold changes leave out.
    By sample, the table also names the samples that are probably bad or mislabelled.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust`.
    by
        Give a row for each outlying value, for each gene, or for each sample.
    within
        Of a ranking by cell type, one or several types; by default each. A first column `within` names them.
    gene_symbols
        A column of `var` to add, where rows have a gene.
    key
        Where in `uns` the ranking is.

    Returns
    -------
    By value: `names`, `sample`, `group` (the sample's class) and `direction` (`"high"` or `"low"`).
    By gene: `names`, `n_outliers` and `share` of the samples. By sample: `sample`, `group`, `n_outliers` and
    `share` of the genes; `like_other_class`, the share of the best genes in which the sample lies nearer to the other
    class; and `suspect`, which gives the reason to check a sample or is empty. The worst come first.

    See Also
    --------
    rsnr_scverse.pl.samples : Shows the suspect samples among the others.
    rsnr_scverse.pl.outliers : Draws these counts.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", n_perms=0)
    >>> rs.get.outliers(adata, by="sample").columns.tolist()
    ['sample', 'group', 'n_outliers', 'share', 'like_other_class', 'suspect']
    """
    check_choice(by, ("value", "gene", "sample"), "by")
    stored = StoredRanking(adata, key, within)
    table = stored.gather(None, lambda part, _: _outliers(part, by))
    return table if by == "sample" else stored.with_symbols(table, gene_symbols)


def _outliers(stored: StoredRanking, by: str) -> pd.DataFrame:
    labels = stored.entry["samples"]["label"]
    samples = pd.DataFrame({"sample": labels.index, "group": labels.cat.rename_categories(stored.names).array})
    genes = pd.DataFrame({"names": stored.genes})
    judged = np.ones(len(samples), bool)
    if stored.against_rest:
        judged = labels.isin(stored.entry["contrasts"]["group"]).to_numpy()
    found = stored.entry["outliers"]
    found = found[stored.gene_present[found["gene"]]].sort_values(["gene", "sample"])
    if by == "value":
        parts = [
            frame.iloc[found[name]].reset_index(drop=True) for frame, name in ((genes, "gene"), (samples, "sample"))
        ]
        return pd.concat(parts, axis=1).assign(direction=np.where(found["high"], "high", "low"))
    table, kept, others = (
        (genes, stored.gene_present, judged) if by == "gene" else (samples, judged, stored.gene_present)
    )
    counts = np.bincount(found[by], minlength=len(table))
    table = table.assign(n_outliers=counts, share=counts / others.sum())[kept]
    table = table.sort_values("n_outliers", ascending=False, kind="stable")
    if by == "gene":
        return table
    table["like_other_class"] = stored.entry["samples"]["like_other_class"].to_numpy()[table.index]
    many = (table["n_outliers"] > 5 * table["n_outliers"].median() + 10) & (table["share"] > 0.005)
    # Where classes overlap, ordinary samples reach a half.
    signs = [table["like_other_class"] > 0.7, many]
    table["suspect"] = np.select(signs, ["resembles the other class", "many outliers"], "")
    return table.sort_values(
        "suspect", ascending=False, kind="stable", key=lambda reason: reason != "", ignore_index=True
    )
