"""Weighted least squares for each gene, with outliers and a variance prior: a robust limma."""
