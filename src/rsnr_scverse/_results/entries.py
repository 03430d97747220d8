"""What all stored results share: their stamp, their migration, and how they enter an AnnData."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._checks import listed

SCHEMA = 2
VERSION = version("rsnr-scverse")

Entry = Mapping[str, Any]


@dataclass(frozen=True)
class Kind:
    """The entries of `uns` that one tool writes."""

    tool: str
    default_key: str
    migrations: Mapping[int, Callable[[Entry], Entry]] = field(default_factory=dict)
    """For each schema after which this kind changed, the step to the next. It must leave its input as it is."""

    def holds(self, entry: object) -> bool:
        """Tell whether this tool wrote an entry."""
        return _tool_of(entry) == self.tool

    def claim(self, adata: AnnData, key_added: str | None, *, copy: bool) -> str:
        """Return the key in `uns`, after checking that a result can be written there."""
        key = check_target(adata, self.default_key if key_added is None else key_added, copy=copy)
        if key not in adata.uns:
            return key
        if (owner := _tool_of(adata.uns[key])) not in (None, self.tool):
            raise ValueError(
                f"adata.uns[{key!r}] holds a result of tl.{owner}. Choose another key_added, or delete it first."
            )
        # Results of scanpy's tools may be replaced when their key is asked for.
        if not (isinstance(adata.uns[key], Mapping) and "params" in adata.uns[key]):
            raise ValueError(
                f"adata.uns[{key!r}] holds something of yours. Choose another key_added, or delete it first."
            )
        return key

    def stamp(self, params: Entry) -> dict[str, Any]:
        """Add to an entry's parameters what wrote it."""
        return {"schema": SCHEMA, "tool": self.tool, "version": VERSION, **params}

    def write(
        self, adata: AnnData, key: str, params: Entry, content: Entry, var: pd.DataFrame | None = None, *, copy: bool
    ) -> AnnData | None:
        """Write an entry and its columns of `var`, in place of all that the last call under this key wrote."""
        target, params = writable(adata, copy=copy), self.stamp(params)
        if var is not None:
            params["var_columns"] = as_texts(var.columns)
            present: Any = target.var
            kept = present.drop(columns=[*var_columns(adata, key), *var], errors="ignore")
            joined = pd.concat([kept.reset_index(drop=True), var.reset_index(drop=True)], axis=1)
            target.var = joined.set_axis(kept.index)
        target.uns[key] = {"params": params, **content}
        return target if copy else None

    def read(self, adata: AnnData, key: str) -> Entry:
        """Return an entry in today's layout, whichever release stored it."""
        entry = adata.uns.get(key)
        if entry is None or not self.holds(entry):
            keys = [name for name, other in adata.uns.items() if self.holds(other)]
            remedy = f"Run rs.tl.{self.tool} first." + (f" Or pass one of {listed(keys)} as key." if keys else "")
            raise KeyError(f"adata.uns[{key!r}] holds no result of tl.{self.tool}. {remedy}")
        if entry["params"]["schema"] > SCHEMA:
            raise ValueError(f"adata.uns[{key!r}] was written by a newer rsnr_scverse. Upgrade the package to read it.")
        for schema in range(entry["params"]["schema"], SCHEMA):
            if schema in self.migrations:
                entry = self.migrations[schema](entry)
        return entry


def check_in_memory(adata: AnnData) -> None:
    """Refuse anything but an AnnData whose `obs` and `var` are loaded."""
    if not isinstance(adata, AnnData):
        raise TypeError(f"adata must be an AnnData, not {type(adata).__name__}. rs.io.read makes one from a file.")
    if not (isinstance(adata.obs, pd.DataFrame) and isinstance(adata.var, pd.DataFrame)):
        raise TypeError(
            "adata.obs and adata.var must be in memory, but read_lazy leaves them on disk. Load them with "
            "adata.obs, adata.var = adata.obs.to_memory(), adata.var.to_memory(). The matrix can stay where it is."
        )


def is_storable(name: object) -> bool:
    """Tell whether h5ad and zarr take a name as a key or a column."""
    return isinstance(name, str) and bool(name.strip(".")) and not {"/", "\\"} & set(name)


def check_target(adata: AnnData, name: str, *, copy: bool) -> str:
    """Return a result's name, after checking that h5ad can store it and that `adata` can take it."""
    check_in_memory(adata)
    if not is_storable(name):
        raise ValueError(f"key_added must be a name without slashes, which h5ad cannot store, not {name!r}.")
    if adata.isbacked and (copy or adata.is_view):
        raise ValueError(
            "A backed AnnData cannot be copied, and a view of one cannot hold results. Work on the whole object "
            "with copy=False, choosing by groups= and mask_var=, or load it with adata.to_memory()."
        )
    return name


def writable(adata: AnnData, *, copy: bool) -> AnnData:
    """Return the object to write to. A view first becomes an object of its own, so that its parent is not changed."""
    if copy:
        return adata.copy()
    if adata.is_view:
        adata.var = adata.var.copy()
    return adata


def var_columns(adata: AnnData, key: str) -> list[str]:
    """Name the columns of `var` that belong to the result under a key, if there is one."""
    return list(adata.uns[key]["params"].get("var_columns", [])) if _tool_of(adata.uns.get(key)) else []


def without_none(params: Entry) -> dict[str, Any]:
    """Leave out the settings that are None, which R cannot read."""
    return {name: value for name, value in params.items() if value is not None}


def as_texts(names: Iterable[object]) -> np.ndarray:
    """Give names as Python strings, which every version of anndata writes and returns."""
    return np.array([str(name) for name in names], dtype=object)


def _tool_of(entry: object) -> str | None:
    params = entry.get("params") if isinstance(entry, Mapping) else None
    return params.get("tool") if isinstance(params, Mapping) and "schema" in params else None
