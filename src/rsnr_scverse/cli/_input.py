"""The data and the options that both commands take."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from anndata import AnnData

from .. import datasets, io, pp
from .._inputs.depth import DepthError
from .._inputs.expression import RawCountsError
from .._results.normalization import counts_layer_of

_READING = (
    *("obs", "var", "genes", "values", "annotation", "missing"),
    *("decimal", "encoding", "sheet", "object_name", "assay", "max_gb"),
)


def given(options: Namespace, *names: str) -> dict[str, Any]:
    """Return those of the named options that were given."""
    return {name: getattr(options, name) for name in names if name in options}


def input_paths(options: Namespace) -> list[Path]:
    """List all files that are read."""
    single = given(options, "input", "obs", "var", "panel").values()
    return [*filter(None, single), *getattr(options, "gene_sets", [])]


def read_input(options: Namespace) -> AnnData:
    """Read the input file, or the example."""
    reading = given(options, *_READING)
    if options.input is None and reading:
        raise ValueError(f"--{next(iter(reading)).replace('_', '-')} needs an input file.")
    adata = datasets.all_bcrabl() if options.input is None else io.read(options.input, **reading)
    print(f"{options.input or 'Example data (B-cell ALL)'}: {adata.n_obs:,} samples, {adata.n_vars:,} genes")
    return adata


def check_classes(adata: AnnData, groupby: str) -> None:
    """Refuse a column that the samples lack, with the command's own remedies."""
    if groupby not in adata.obs:
        columns = ", ".join(map(str, adata.obs.columns)) or "none"
        raise ValueError(
            f"The samples have no column {groupby!r}. Name the column of classes with --groupby "
            f"(there are: {columns}), or give a sample table with --obs."
        )


def normalizing_counts(tool: Callable[[], object], adata: AnnData, options: Namespace) -> None:
    """Run a tool. If it refuses raw counts, normalise them into `X`, which this and later tools then read."""
    try:
        tool()
    except RawCountsError as refusal:
        # A shift between the classes is also found in values that are no counts.
        only_shifted = isinstance(refusal, DepthError)
        try:
            pp.normalize_counts(adata, layer=vars(options).pop("layer", None))
        except ValueError as error:
            raise (refusal if only_shifted else error) from None
        found = "The classes differ in depth, so the values are taken for" if only_shifted else "These are"
        print(
            f"{found} raw counts: normalised by median-of-ratios size factors and logged; "
            f"the layer {counts_layer_of(adata)!r} keeps them."
        )
        tool()
