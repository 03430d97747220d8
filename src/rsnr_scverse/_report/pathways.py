"""The gene sets of an enrichment."""

import pandas as pd
from anndata import AnnData

from .. import get, pl
from .._methods import METHODS
from .._results.enrichment import ENRICHMENT
from .._results.entries import Entry
from .figures import draw
from .parts import COUNT, CUTOFF, NUMBER, PVALUE, Block, Column, Part, Section, Table
from .ranking import comparison_names
from .wording import counted, joined, software

MOST_LISTED_GENES = 8
MOST_DRAWN_BLOCKS = 12
DIRECTIONS = {
    "separate": "raised and lowered genes apart",
    "up": "raised genes only",
    "down": "lowered genes only",
    "both": "raised and lowered genes together",
}


def pathways_part(adata: AnnData, key: str, gene_symbols: str | None) -> Part:
    """Report the sets that hold a selected gene."""
    whole = get.enrichment(adata, key=key)
    methods = _describe(ENRICHMENT.read(adata, key)["params"], whole)
    table = whole[whole["overlap"] > 0].sort_values(["pvals_adj", "pvals"], kind="stable")
    if table.empty:
        return Part(["No gene set holds a selected gene."], [], methods)
    # A description that is empty or a web address says less than the set's own name.
    described = table["description"].where(~table["description"].str.match(r"$|https?:|(na|NA)$"))
    table = table.assign(comparison=comparison_names(table), described=described)
    hits = table[table["pvals_adj"] < CUTOFF].drop_duplicates(["source", "term"])
    n_sets, share = len(whole.drop_duplicates(["source", "term"])), f"{len(hits):,}" if len(hits) else "none"
    verb = "are" if len(hits) > 1 else "is"
    finding = f"Of {counted(n_sets, 'gene set')}, {share} {verb} enriched at a false discovery rate of {CUTOFF:.0%}"
    finding += f", led by {joined(_named(row) for _, row in hits.head(3).iterrows())}." if len(hits) else "."
    blocks: list[Block] = [finding]
    if len(table.drop_duplicates(["comparison", "source"])) <= MOST_DRAWN_BLOCKS:
        blocks.append(draw("The most enriched sets. Hollow dots are not significant.", pl.enrichment, adata, key=key))
    several = [name for name in ("comparison", "source") if table[name].nunique() > 1]
    blocks.append(
        Table(
            "The sets that hold a selected gene. The direction is that in the class named first.",
            Column("Gene set", table["term"]),
            Column("Description", table["described"]),
            *(Column({"source": "Collection"}.get(name, name.title()), table[name]) for name in several),
            Column("Direction", table["direction"].replace("both", "")),
            Column("Selected", table["overlap"], COUNT),
            Column("Size", table["set_size"], COUNT),
            Column("Fold enrichment", table["fold_enrichment"], NUMBER),
            Column("Adjusted p", table["pvals_adj"], PVALUE),
            Column("Genes", [joined(genes.split(";"), MOST_LISTED_GENES) for genes in table["genes"]]),
        )
    )
    return Part([finding], [Section("Pathways", blocks)], methods)


def _named(row: pd.Series) -> str:
    name = row["term"] if pd.isna(row["described"]) else f"{row['term']}, {row['described']}"
    words = {"up": "higher in", "down": "lower in"} if row["reference"] else {"up": "up with", "down": "down with"}
    where = f"{words[row['direction']]} {row['group']}" if row["direction"] in words else row["comparison"]
    where += f", {row['within']}" if "within" in row and row["direction"] in words else ""
    return f"{name} ({where})" if row["comparison"] else name


def _describe(params: Entry, table: pd.DataFrame) -> list[str]:
    if "method" in params:
        method = METHODS[params["method"]].title if params["method"] in METHODS else params["method"]
        genes = (
            f"top {params['n_genes']:,} genes by {method}"
            if "n_genes" in params
            else f"genes with an adjusted p-value under {params['pval_cutoff']:g} by {method}"
        )
        pooled = (table["direction"] == "both").all()
        genes += f" ({DIRECTIONS['both' if pooled else params['direction']]})"
    else:
        genes = "genes of a given list" if params["genes"] == "list" else f"genes marked as {params['genes']}"
    background = "genes that could have been selected" + " and are in the collection" * (
        params["background"] == "annotated"
    )
    size = (
        f"{params['min_size']} to {params['max_size']:,}" if "max_size" in params else f"at least {params['min_size']}"
    )
    return [
        f"Gene sets ({joined(params['gene_sets'])}) were tested for over-representation among the {genes}, by "
        f"the one-sided hypergeometric test in {software(params)}.",
        f"The background was the {background}, and sets with {size} of them were tested.",
        "P-values were adjusted within each comparison and collection (Benjamini and Hochberg 1995).",
    ]
