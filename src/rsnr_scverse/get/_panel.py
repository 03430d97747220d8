"""The genes of a panel."""

import numpy as np
import pandas as pd
from anndata import AnnData

from .._genes.identifiers import clean_ids
from .._genes.naming import symbols_of
from .._results.entries import as_texts
from .._results.panel import read_panel
from ._cv_results import cv_summary
from ._stability import stability


def panel(adata: AnnData, *, gene_symbols: str | None = None, key: str = "panel") -> pd.DataFrame:
    """List the genes of a panel from :func:`~rsnr_scverse.tl.fit_panel`, with what each contributes.

    Parameters
    ----------
    adata
        Holds the panel.
    gene_symbols
        A column of `var` to show in `names`. A gene without a symbol keeps its name.
    key
        The panel's key in `uns`.

    Returns
    -------
    A row for each gene (`names`), in the order in which they were chosen, with

    `group`, `direction`
        The class that the gene marks, and whether it is `"up"` or `"down"` there. Of two classes, the one in
        which it is higher is named.
    `weight`
        How much that class's log-odds rise when this gene alone moves from the other classes' level to this
        class's. It is near zero for a gene that adds nothing to the others.
    `frequency`
        The share of the cross-validation's folds that chose the gene too.

    `attrs` holds the cross-validated `error`, its 95% interval `error_low` to `error_high`, and the
    `baseline_error` of always naming the largest class. What a panel did not store is missing (NaN).

    See Also
    --------
    rsnr_scverse.pl.panel : Draws this table.
    rsnr_scverse.get.cv_summary : All cross-validated metrics of a panel, with `key="panel"`.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.fit_panel(adata, "label")
    >>> rs.get.panel(adata).columns.tolist()
    ['names', 'group', 'direction', 'weight', 'frequency']
    """
    stored = read_panel(adata, key)
    genes = pd.Series(as_texts(stored["genes"]), dtype=object)
    unknown = pd.DataFrame({"code": -1, "higher": False, "weight": np.nan}, genes.index)
    markers = stored.get("markers", unknown).reset_index(drop=True)
    table = pd.DataFrame(
        {
            "names": genes,
            "group": pd.Categorical.from_codes(markers["code"], as_texts(stored["classes"])),
            "direction": markers["higher"].map({True: "up", False: "down"}).where(markers["code"] >= 0),
            "weight": markers["weight"],
            "frequency": np.nan,
        }
    )
    if gene_symbols is not None:
        table["names"] = genes.map(clean_ids(symbols_of(adata, genes, gene_symbols))).fillna(genes)
    errors = dict.fromkeys(["error", "error_low", "error_high", "baseline_error"], np.nan)
    if "validation" in stored:
        bare = AnnData(uns={key: adata.uns[key]})  # Renamed classes have been reported once already.
        table["frequency"] = genes.map(stability(bare, key=key).set_index("names")["frequency"]).fillna(0.0)
        errors = cv_summary(bare, key=key).loc[0, list(errors)].astype(float).to_dict()
    table.attrs = {**errors, "groupby": stored["params"]["groupby"]}
    return table
