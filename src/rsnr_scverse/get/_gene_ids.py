"""The gene that each feature measures, for results in which a gene must count once."""

import pandas as pd
from anndata import AnnData

from .._genes.identifiers import clean_ids
from .._inputs.arguments import listed
from ._stored import symbols_of


def gene_ids(adata: AnnData, names: pd.Index, gene_symbols: str | None) -> pd.Series:
    """Return the ID of each named feature that has one: its entry in `var[gene_symbols]`, or its name."""
    if gene_symbols is None:
        return clean_ids(names.to_series())
    ids = clean_ids(symbols_of(adata, names, gene_symbols))
    if ids.empty:
        raise ValueError(
            f"adata.var[{gene_symbols!r}] names none of the genes ({listed(names, 3)}). "
            "Choose another column as gene_symbols, or fill it with pp.annotate_genes."
        )
    return ids
