"""Stored results. The module of an entry alone writes, reads, migrates and checks it."""
