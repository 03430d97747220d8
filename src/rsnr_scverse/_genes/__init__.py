"""Gene identifiers and gene sets, from files or from MyGene.info. Nothing here knows AnnData."""
