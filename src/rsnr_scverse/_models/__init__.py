"""Classifiers, preprocessing, splits and metrics, on arrays."""
