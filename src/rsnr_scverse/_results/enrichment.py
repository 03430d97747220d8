"""The entry of `tl.enrich`."""

import hashlib
from collections.abc import Mapping

import numpy as np
import pandas as pd
from anndata import AnnData

from .entries import Entry, Kind, without_none
from .staleness import Changes


def _add_direction(entry: Entry) -> Entry:
    """Add the column for the one direction that schema 1 tested, and named in `params` only."""
    direction = str(entry["params"].get("direction", "both"))
    return {**entry, "table": entry["table"].assign(direction=direction)}


ENRICHMENT = Kind("enrich", "enrich", {1: _add_direction})


def write_enrichment(adata: AnnData, key: str, params: Entry, table: pd.DataFrame, *, copy: bool) -> AnnData | None:
    """Store the table of tested sets, with a fingerprint of the ranking that `params["key"]` names, if any."""
    text = dict.fromkeys(table.select_dtypes(exclude="number"), object)
    content = {"shape": list(adata.shape), "table": table.astype(text).set_axis(pd.RangeIndex(len(table)))}
    if "key" in params:
        content["ranking_fingerprint"] = _fingerprint(adata.uns[params["key"]])
    return ENRICHMENT.write(adata, key, without_none(params), content, copy=copy)


def read_enrichment(adata: AnnData, key: str) -> pd.DataFrame:
    """Return the table of tested sets."""
    entry, changes = ENRICHMENT.read(adata, key), Changes(adata)
    if tuple(entry["shape"]) != adata.shape:
        changes.add("samples or genes were added or removed")
    changes.check_class_names(entry["params"].get("groupby"), entry["table"]["group"])
    ranking = entry["params"].get("key")
    then = entry.get("ranking_fingerprint")
    if then is not None and ranking in adata.uns and then != _fingerprint(adata.uns[ranking]):
        changes.add(f"the ranking in adata.uns[{ranking!r}] has been replaced")
    changes.report(key, ENRICHMENT.tool)
    return entry["table"]


def _fingerprint(ranking: object) -> str:
    """Digest the scores and p-values as they are stored, so that neither saving nor a migration changes it."""
    digest = hashlib.sha256()
    for field in ("names", "scores", "pvals_adj", "table") if isinstance(ranking, Mapping) else ():
        part = ranking.get(field)  # type: ignore[attr-defined]
        if isinstance(part, pd.DataFrame):
            columns = [part[name].to_numpy() for name in ("signed_scores", "pvals_adj") if name in part]
        else:
            columns = [part[group] for group in getattr(getattr(part, "dtype", None), "names", None) or ()]
        for column in columns:
            # scanpy's filter blanks names and leaves the numbers alone.
            digest.update(np.ascontiguousarray(pd.isna(column) if field == "names" else column, np.float64).data)
    return digest.hexdigest()[:16]
