"""Hand out blocks of genes from dense, sparse, backed or Dask input, and run a function over them."""

from .source import GeneSource, open_genes

__all__ = ["GeneSource", "open_genes"]
