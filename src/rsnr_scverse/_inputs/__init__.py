"""Checks that turn an AnnData and user arguments into arrays, shared by the public functions."""
