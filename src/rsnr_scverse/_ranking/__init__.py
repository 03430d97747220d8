"""The registry of methods, and the passes over the genes that ranking and selection share."""

from .design import Design
from .methods import METHODS, check_methods
from .rank import ContrastRanking, rank_genes
from .select import select_genes

__all__ = ["METHODS", "ContrastRanking", "Design", "check_methods", "rank_genes", "select_genes"]
