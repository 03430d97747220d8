"""The per-gene work: each engine runs on a block of genes, wherever that is held."""
