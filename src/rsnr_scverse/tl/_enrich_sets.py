"""Bring the tested features and a collection of gene sets onto the same gene IDs."""

import pandas as pd
from anndata import AnnData

from .._checks import listed
from .._genes.annotation import annotate
from .._genes.gene_sets import GeneSets, local_sets, service_sets
from .._genes.identifiers import clean_ids, id_type_of, matching_form
from .._genes.service import GeneService
from .._warn import warn

# With less than this share of both sides in common, the matches are likely to be accidents.
DOUBTFUL_SHARE = 0.05


def look_up_genes(ids: pd.Series, id_type: str, service: GeneService) -> pd.DataFrame:
    """Return the `gene` and `entrez` of each feature that MyGene.info maps to one gene, and count the others."""
    answers = annotate(ids, id_type, service)
    found = answers.query("annotation == 'found'")
    found = found.assign(gene=found["symbol"].where(found["symbol"].notna(), found["entrez"])).dropna(subset="gene")
    lost = ~ids.index.isin(found.index)
    if lost.any():
        n_ambiguous = ids[answers["annotation"] == "ambiguous"].nunique()
        warn(
            f"MyGene.info did not map {ids[lost].nunique():,} of {ids.nunique():,} IDs to one gene ({n_ambiguous:,} of "
            f"them fit several), so they are in neither query nor background: {listed(ids[lost].unique(), 5)}. If "
            "that is more than expected, check species= and id_type=, or pass other IDs as gene_symbols=."
        )
    return found[["gene", "entrez"]]


def match_service_sets(collection: str, found: pd.DataFrame, service: GeneService) -> tuple[pd.DataFrame, pd.Series]:
    """Return the sets of the genes found, and each feature's gene as the table is to spell it."""
    return service_sets(collection, found.set_index("gene")["entrez"].dropna(), service), found["gene"]


def match_local_sets(adata: AnnData, source: GeneSets, ids: pd.Series) -> tuple[pd.DataFrame, pd.Series]:
    """Return the sets, cut to the measured genes, and each feature's gene as the table is to spell it."""
    measured = set(matching_form(ids))
    sets = local_sets(source, measured)
    members = set(sets["gene"])
    n_shared = len(measured & members)
    if n_shared == 0:
        raise ValueError(f"No gene matches any gene set. {_likely_cause(adata, ids, sets['gene'])}")
    if n_shared < DOUBTFUL_SHARE * min(len(measured), len(members)):
        cause = _likely_cause(adata, ids, sets["gene"])
        warn(f"Only {n_shared} of {len(measured):,} genes are in any gene set. {cause}")
    return sets[sets["gene"].isin(measured)], ids


def _likely_cause(adata: AnnData, ids: pd.Series, members: pd.Series) -> str:
    ours, theirs = (genes.head(100).map(id_type_of).mode().iloc[0] for genes in (ids, members))
    kinds = f"The data have {ours} IDs ({listed(ids.head(3))}) and the sets {theirs} IDs ({listed(members.head(3))})."
    matches = {column: matching_form(clean_ids(adata.var[column])).isin(members).sum() for column in adata.var.columns}
    best = max(matches, key=matches.__getitem__, default=None)
    if best is not None and matches[best] > matching_form(ids).isin(members).sum():
        return f"{kinds} Pass gene_symbols={best!r}, which matches."
    if ours == theirs:
        return f"{kinds} Are the sets for another species?"
    return f"{kinds} Run pp.annotate_genes, and pass the column with the sets' kind of ID as gene_symbols."
