"""The names under which plots show genes."""

from collections.abc import Iterable

from anndata import AnnData

from .._genes.identifiers import clean_ids
from .._genes.naming import symbols_of


def display_names(adata: AnnData, names: Iterable[str], gene_symbols: str | None) -> list[str]:
    """Return each gene's symbol, or its name where it has none."""
    names = list(names)
    if gene_symbols is None:
        return names
    symbols = clean_ids(symbols_of(adata, list(set(names)), gene_symbols))
    return [symbols.get(name, name) for name in names]
