"""AnnData's own formats, h5ad and zarr."""

from pathlib import Path
from typing import Any

import anndata as ad
from anndata import AnnData

from ._files import Options

NOT_ANNDATA = "It is {} but holds no AnnData: it has no obs and var. {}"
OR_BACKED = ", or pass backed=True to leave X on disk"


def read_h5ad(path: Path, options: Options, backed: bool) -> AnnData:
    """Read an h5ad file, into memory or with `X` left on disk."""
    import h5py

    arrays: dict[str, Any] = {}
    try:
        with h5py.File(path, "r") as file:
            if "obs" not in file or "var" not in file:
                others = "For Cell Ranger's, use scanpy.read_10x_h5, and for a loom file scanpy.read_loom."
                raise ValueError(NOT_ANNDATA.format("an HDF5 file", others))
            file.visititems(arrays.__setitem__)
            _check_size(arrays, options, backed)
        return ad.read_h5ad(path, backed="r" if backed else None)
    except OSError as error:
        raise ValueError(f"The HDF5 file is truncated, damaged or being written ({error}).") from error


def read_zarr(path: Path, options: Options, backed: bool) -> AnnData:
    """Read a zarr folder, into memory or with `X` and the layers left on disk."""
    import zarr

    group: Any = zarr.open_group(path, mode="r")
    if "obs" not in group or "var" not in group:
        raise ValueError(NOT_ANNDATA.format("a zarr store", "Name the folder that write_zarr made."))
    arrays = dict(group.members(max_depth=None))
    if not backed:
        _check_size(arrays, options, backed)
        return ad.read_zarr(path)
    _check_size({key: array for key, array in arrays.items() if not key.startswith("layers/")}, options, backed)

    def on_disk(element: Any) -> Any:
        return element if isinstance(element, zarr.Array) else ad.io.sparse_dataset(element)

    slots: dict[str, Any] = {
        key: ad.io.read_elem(group[key])
        for key in ("obs", "var", "obsm", "varm", "obsp", "varp", "uns")
        if key in group
    }
    if "X" in group:
        slots["X"] = on_disk(group["X"])
    if "layers" in group:
        slots["layers"] = {name: on_disk(layer) for name, layer in group["layers"].members()}
    if "raw/X" in arrays:
        slots["raw"] = {"X": on_disk(group["raw/X"]), "var": ad.io.read_elem(group["raw/var"])}
    return AnnData(**slots)


def _check_size(arrays: dict[str, Any], options: Options, backed: bool) -> None:
    loaded = [array for key, array in arrays.items() if not (backed and f"{key}/".startswith(("X/", "raw/X/")))]
    options.check_size(sum(getattr(array, "nbytes", 0) for array in loaded), "" if backed else OR_BACKED)
