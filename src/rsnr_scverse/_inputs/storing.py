"""Writing a tool's result into an AnnData, once and without harming what the user has there."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from anndata import AnnData


def check_storable(adata: AnnData, key_added: str | None, tool: str, *, copy: bool, default: str | None = None) -> str:
    """Return the key in `uns`, after checking that a result can be written there."""
    if not isinstance(adata, AnnData):
        raise TypeError(f"adata must be an AnnData, not {type(adata).__name__}. rs.io.read makes one from a file.")
    key = (default or tool) if key_added is None else key_added
    if not isinstance(key, str) or not key.strip(".") or "/" in key or "\\" in key:
        raise ValueError(f"key_added must be a name without slashes, which h5ad cannot store, not {key_added!r}.")
    if adata.isbacked and (copy or adata.is_view):
        raise ValueError(
            "A backed AnnData cannot be copied, and a view of one cannot hold results. Work on the whole object "
            "with copy=False, choosing by groups= and mask_var=, or load it with adata.to_memory()."
        )
    if tool == "predict" or key not in adata.uns:  # `predict` writes nothing to `uns`.
        return key
    owner = stored_tool(adata.uns[key])
    if owner not in (None, tool):
        raise ValueError(
            f"adata.uns[{key!r}] holds a result of tl.{owner}. Choose another key_added, or delete it first."
        )
    # Results of scanpy's tools may be replaced when their key is asked for.
    if not (isinstance(adata.uns[key], Mapping) and "params" in adata.uns[key]):
        raise ValueError(f"adata.uns[{key!r}] holds something of yours. Choose another key_added, or delete it first.")
    return key


def columns_of_other_results(adata: AnnData, key: str) -> set[str]:
    """Name the columns of `var` that belong to results under other keys."""
    entries = [entry for name, entry in adata.uns.items() if name != key and stored_tool(entry)]
    return {column for entry in entries for column in entry["params"].get("var_columns", [])}


def stored_tool(entry: object) -> str | None:
    """Name the tool of this package that wrote an entry of `uns`, if one did."""
    params = entry.get("params") if isinstance(entry, Mapping) else None
    return params.get("tool") if isinstance(params, Mapping) and "schema" in params else None


def store(
    adata: AnnData, key: str, entry: dict[str, Any], columns: pd.DataFrame | None = None, *, copy: bool
) -> AnnData | None:
    """Write an entry and its columns of `var`, in place of all that the last call under this key wrote."""
    target = adata.copy() if copy else adata
    if columns is not None:
        entry["params"]["var_columns"] = columns.columns.to_numpy(object)
        old = adata.uns[key]["params"].get("var_columns", []) if stored_tool(adata.uns.get(key)) else []
        var: Any = target.var
        kept = var.drop(columns=[*old, *columns], errors="ignore")
        target.var = pd.concat([kept.reset_index(drop=True), columns.reset_index(drop=True)], axis=1).set_axis(
            kept.index
        )
    if target.is_view:
        target.var = target.var.copy()  # Makes the view an object of its own, without a warning.
    target.uns[key] = entry
    return target if copy else None
