"""The passes over the genes that rank them once, or select among them in many training parts."""

from .rank import ContrastRanking, rank_genes
from .select import select_genes

__all__ = ["ContrastRanking", "rank_genes", "select_genes"]
