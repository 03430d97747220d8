"""The files of the Gene Expression Omnibus."""
