"""Nulls, p-values and the false discovery rate."""
