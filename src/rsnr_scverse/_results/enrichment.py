"""The entry of `tl.enrich`."""

import pandas as pd
from anndata import AnnData

from .entries import Entry, Kind, without_none
from .staleness import Changes

ENRICHMENT = Kind("enrich", "enrich")


def write_enrichment(adata: AnnData, key: str, params: Entry, table: pd.DataFrame, *, copy: bool) -> AnnData | None:
    """Store the table of tested sets."""
    text = dict.fromkeys(table.select_dtypes(exclude="number"), object)
    content = {"shape": list(adata.shape), "table": table.astype(text).set_axis(pd.RangeIndex(len(table)))}
    return ENRICHMENT.write(adata, key, without_none(params), content, copy=copy)


def read_enrichment(adata: AnnData, key: str) -> pd.DataFrame:
    """Return the table of tested sets."""
    entry, changes = ENRICHMENT.read(adata, key), Changes(adata)
    if tuple(entry["shape"]) != adata.shape:
        changes.add("samples or genes were added or removed")
    changes.check_class_names(entry["params"].get("groupby"), entry["table"]["group"])
    changes.report(key, ENRICHMENT.tool)
    return entry["table"]
