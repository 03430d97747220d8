"""Finding a stored result, and naming its genes."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from anndata import AnnData

from .._inputs.arguments import listed, read_column
from .._inputs.storing import stored_tool

NEWEST_SCHEMA = 1


def stored_entry(adata: AnnData, key: str, tool: str) -> Mapping[str, Any]:
    """Return what `tl.<tool>` stored under a key."""
    entry = adata.uns.get(key)
    if entry is None or stored_tool(entry) != tool:
        keys = [name for name, other in adata.uns.items() if stored_tool(other) == tool]
        remedy = f"Run rs.tl.{tool} first." + (f" Or pass one of {listed(keys)} as key." if keys else "")
        raise KeyError(f"adata.uns[{key!r}] holds no result of tl.{tool}. {remedy}")
    if entry["params"]["schema"] > NEWEST_SCHEMA:
        raise ValueError(f"adata.uns[{key!r}] was written by a newer rsnr_scverse. Upgrade the package to read it.")
    return entry


def symbols_of(adata: AnnData, names: Any, gene_symbols: str) -> pd.Series:
    """Look up genes in a column of `var`, or of `raw.var` for those that `var` has lost."""
    in_raw = adata.raw is not None and gene_symbols in adata.raw.var
    columns = [read_column(adata.var, gene_symbols, "var")] if gene_symbols in adata.var or not in_raw else []
    columns += [adata.raw.var[gene_symbols]] if in_raw else []
    column = pd.concat([column.astype(object) for column in columns])
    return column[~column.index.duplicated()].reindex(names)
