"""Tables of samples or genes, joined to a matrix by ID."""
