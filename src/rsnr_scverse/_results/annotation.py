"""The entry of `pp.annotate_genes`, which has only `params` and its columns of `var`."""

from .entries import Kind

ANNOTATION = Kind("annotate_genes", "annotate_genes")
