"""Hand out blocks of genes from dense, sparse, backed or Dask input, and run a function over them."""

from .source import GeneSource, evenly_spaced, open_genes

__all__ = ["GeneSource", "evenly_spaced", "open_genes"]
