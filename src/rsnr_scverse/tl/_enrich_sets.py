"""Bring the tested features and a collection of gene sets onto the same gene IDs."""

import pandas as pd
from anndata import AnnData

from .._checks import listed
from .._genes.annotation import annotate
from .._genes.gene_sets import GeneSets, is_from_service, local_sets, service_sets
from .._genes.identifiers import clean_ids, id_type_of, matching_form
from .._genes.service import GeneService
from .._warn import warn

# With less than this share of both sides in common, the matches are likely to be accidents.
DOUBTFUL_SHARE = 0.05


def match_sets(
    adata: AnnData, source: GeneSets, ids: pd.Series, service: GeneService
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the sets, cut to the measured genes, and each feature's gene as the table is to spell it."""
    if is_from_service(source):
        found = annotate(ids, "auto", service).query("annotation == 'found'")
        genes = found["symbol"].where(found["symbol"].notna(), found["entrez"]).dropna()
        entrez = pd.Series(found.loc[genes.index, "entrez"].to_numpy(), index=genes.to_numpy()).dropna()
        return service_sets(str(source), entrez, service), genes
    sets = local_sets(source)
    measured, members = set(matching_form(ids)), set(sets["gene"])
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
