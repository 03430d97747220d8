"""The matrix that a tool reads, checked."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._blocks import GeneSource, open_genes
from .._checks import check_choice, listed, read_column
from .._parallel import count_threads
from .scale import SCALES, ValueScale, resolve_scale
from .survey import Survey, find_beyond, find_unequal_depths, survey_values

LARGEST_VALUE = 1e100


@dataclass(frozen=True)
class Expression:
    """The samples and genes that take part."""

    source: GeneSource
    var_names: pd.Index
    value_scale: ValueScale
    survey: Survey

    @property
    def scale(self) -> str | None:
        """The scale's name, or `None` where it is in doubt."""
        return self.value_scale.name


def choose_matrix(adata: AnnData, layer: str | None, use_raw: bool) -> tuple[Any, pd.DataFrame]:
    """Return `X`, a layer or `raw.X`, with the `var` that goes with it."""
    if use_raw:
        if layer is not None:
            raise ValueError(f"Give either layer={layer!r} or use_raw=True, not both.")
        if adata.raw is None:
            raise ValueError("use_raw=True, but adata.raw is empty. Leave it out to read adata.X.")
        return adata.raw.X, adata.raw.var
    layers = [name for name in adata.layers.keys() if name is not None]  # noqa: SIM118
    if layer is not None and layer not in layers:
        raise KeyError(f"adata has no layer {layer!r}. Choose from: {listed(layers)}.")
    matrix = adata.X if layer is None else adata.layers[layer]
    if matrix is None:
        raise ValueError(f"adata.X is empty. Name a layer instead: {listed(layers)}.")
    return matrix.to_numpy() if isinstance(matrix, pd.DataFrame) else matrix, adata.var


def read_expression(
    adata: AnnData,
    *,
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: str | np.ndarray | None = None,
    scale: str = "auto",
    rows: np.ndarray | None = None,
    n_jobs: int | None = None,
) -> Expression:
    """Open the matrix, and refuse what would give a wrong result."""
    check_choice(scale, SCALES, "scale")
    count_threads(n_jobs)
    matrix, var = choose_matrix(adata, layer, use_raw)
    if not var.index.is_unique:
        raise ValueError(
            f"var_names has duplicates: {listed(var.index[var.index.duplicated()].unique(), 5)}. "
            f"Call adata.var_names_make_unique() first{', before setting adata.raw' if use_raw else ''}."
        )
    if np.dtype(matrix.dtype).kind not in "biuf":
        raise TypeError(
            f"The expression values must be numeric, not of type {matrix.dtype}. Convert them, as with "
            "adata.X = adata.X.astype(float), and move text columns to adata.obs or adata.var."
        )
    genes = _read_mask(var, mask_var, "raw.var" if use_raw else "var")
    var_names = var.index if genes is None else var.index[genes]
    if not len(var_names):
        raise ValueError("No gene is left to work on: adata has none, or mask_var keeps none.")
    if not matrix.shape[0]:
        raise ValueError("adata has no samples.")
    source = open_genes(matrix, rows, genes, n_jobs=n_jobs)
    survey = survey_values(source, n_jobs)
    if max(survey.maximum, -survey.minimum) > LARGEST_VALUE:
        raise ValueError(
            f"These genes hold infinite values, or values beyond {LARGEST_VALUE:g}: "
            f"{listed(var_names[find_beyond(source, LARGEST_VALUE, n_jobs)], 5)}. Replace them by NaN, which is left "
            "out per gene. If they come from log(0), use log1p instead."
        )
    is_x = layer is None and not use_raw
    can_use_raw = adata.raw is not None and not use_raw
    value_scale = resolve_scale(scale, adata.uns if is_x else {}, source, survey, can_use_raw=can_use_raw)
    if (
        scale == "auto"
        and value_scale.name == "linear"
        and survey.like_counts
        and (depths := find_unequal_depths(replace(source, genes=None), n_jobs))
    ):
        call = "adata" if layer is None else f"adata, layer={layer!r}"
        raise RawCountsError(
            f"The values look like raw counts with unequal library sizes ({depths[0]:,.0f} to {depths[1]:,.0f}), so "
            f"depth would pass for expression. Run rs.pp.normalize_counts({call}) for bulk data, which writes to X. "
            "For cells, run scanpy's normalize_total and log1p, or rs.pp.pseudobulk to compare patients. If the "
            "values are comparable as they are, pass scale='linear'."
        )
    return Expression(source, var_names, value_scale, survey)


class RawCountsError(ValueError):
    """The values need normalising first."""


def _read_mask(var: pd.DataFrame, mask_var: str | np.ndarray | None, where: str) -> np.ndarray | None:
    if mask_var is None:
        return None
    if isinstance(mask_var, pd.Series) and mask_var.index.is_unique and var.index.isin(mask_var.index).all():
        mask_var = mask_var[var.index]
    mask = np.asarray(read_column(var, mask_var, where) if isinstance(mask_var, str) else mask_var)
    if mask.dtype != bool or mask.shape != (len(var),):
        raise ValueError(
            f"mask_var must be a boolean column of var, or {len(var)} booleans, but has type {mask.dtype} "
            f"and shape {mask.shape}."
        )
    return None if mask.all() else np.flatnonzero(mask)
