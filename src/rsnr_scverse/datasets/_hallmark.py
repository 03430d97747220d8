"""A small collection of gene sets that may be used freely."""

from pathlib import Path

from ._download import fetch


def hallmark() -> Path:
    """Get the 50 Hallmark gene sets of MSigDB 7.0 (Liberzon et al. 2015, Cell Systems 1:417-425).

    The file (50 kB, from the Broad Institute; CC BY 4.0) is downloaded once, as for :func:`colon`.

    Returns
    -------
    The path of a GMT file of human gene symbols, which :func:`~rsnr_scverse.tl.enrich` takes as it is.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.bladder("stransky")  # doctest: +SKIP
    >>> rs.tl.rank_genes_robust(adata, "label")  # doctest: +SKIP
    >>> rs.tl.enrich(adata, rs.datasets.hallmark())  # doctest: +SKIP
    """
    return fetch("h.all.v7.0.symbols.gmt")
