"""Read, rank, cross-validate and report."""

from argparse import Namespace
from typing import Any

import matplotlib
import numpy as np
from anndata import AnnData

from .. import datasets, get, io, pp, settings, tl
from .._checks import read_column
from .._inputs.expression import RawCountsError
from .._models.splits import LEAST_IN_TRAINING
from .._results.ranking import RANKING
from ._output import check_folder, write_results

_READING = (
    "obs",
    "genes",
    "annotation",
    "missing",
    "decimal",
    "encoding",
    "sheet",
    "object_name",
    "assay",
    "max_gb",
)
_SHARED = ("methods", "layer", "scale", "greedy", "rng", "n_jobs")
_RANKING = ("groups", "reference", "paired_by", "batch_key", "n_perms")
_PANEL_SIZES = (10, 20, 30)
_TOP_GENES = 10


def run(options: Namespace) -> None:
    """Do all that `rsnr-scverse run` does."""
    matplotlib.use("agg")
    settings.progress &= not options.quiet
    check_folder(options.out, [options.input, getattr(options, "obs", None)])
    adata = _read(options)
    symbols = getattr(options, "gene_symbols", "symbol" if "symbol" in adata.var else None)
    if symbols is not None:
        read_column(adata.var, symbols, "var")
    _rank(adata, options)
    _print_ranking(adata, symbols)
    try:
        classified = _classify(adata, options)
    except ValueError as error:
        _write(adata, options, symbols, classified=False)
        raise ValueError(f"The ranking is written, but cross-validation was refused. {error}") from error
    if classified:
        _print_errors(adata)
    _write(adata, options, symbols, classified=classified)


def _write(adata: AnnData, options: Namespace, symbols: str | None, *, classified: bool) -> None:
    names = write_results(adata, options.out, symbols, classified=classified)
    print(f"\nWrote to {options.out}: {', '.join(names)}")


def _given(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names if name in options}


def _read(options: Namespace) -> AnnData:
    reading = _given(options, *_READING)
    if options.input is None and reading:
        raise ValueError(f"--{next(iter(reading)).replace('_', '-')} needs an input file.")
    adata = datasets.all_bcrabl() if options.input is None else io.read(options.input, **reading)
    print(f"{options.input or 'Example data (B-cell ALL)'}: {adata.n_obs:,} samples, {adata.n_vars:,} genes")
    if options.groupby not in adata.obs:
        columns = ", ".join(map(str, adata.obs.columns)) or "none"
        raise ValueError(
            f"The samples have no column {options.groupby!r}. Name the column of classes with --groupby "
            f"(there are: {columns}), or give a sample table with --obs."
        )
    return adata


def _rank(adata: AnnData, options: Namespace) -> None:
    try:
        tl.rank_genes_robust(adata, options.groupby, **_given(options, *_SHARED, *_RANKING))
    except RawCountsError:
        _normalize(adata, options)
        tl.rank_genes_robust(adata, options.groupby, **_given(options, *_SHARED, *_RANKING))


def _normalize(adata: AnnData, options: Namespace) -> None:
    """Normalise `X` in place or, where that would displace something, into a new layer that is then read."""
    layer = getattr(options, "layer", None)
    matrix: Any = adata.layers[layer] if layer else adata.X
    rounded = np.around(matrix)
    estimated = abs(rounded - matrix).sum() > 0
    if (
        layer
        or estimated
        or "size_factor" in adata.obs
        or ("counts" in adata.layers and (adata.layers["counts"] != matrix).sum())
    ):
        counts = AnnData(rounded)
        counts.obs_names = adata.obs_names
        pp.normalize_counts(counts)
        options.layer, options.scale = f"{layer or 'counts'}_normalized", "log1p"
        while options.layer in adata.layers:
            options.layer += "_"
        adata.layers[options.layer] = counts.X
        where = f"the layer {options.layer!r} has the result"
    else:
        pp.normalize_counts(adata)
        where = "the layer 'counts' keeps them"
    steps = f"{'rounded, ' if estimated else ''}normalised by median-of-ratios size factors and logged"
    print(f"These are raw counts: {steps}; {where}.")


def _classify(adata: AnnData, options: Namespace) -> bool:
    """Cross-validate the classes that were compared, if they are large enough."""
    if getattr(options, "n_splits", None) == 0:
        return False
    sizes = RANKING.read(adata, RANKING.default_key)["samples"]["label"].value_counts(sort=False)
    sizes = sizes[sizes > 0]
    if sizes.min() <= LEAST_IN_TRAINING:
        print(
            f"\nToo few samples to cross-validate: class {sizes.idxmin()!r} has {sizes.min()}, "
            f"and each needs {LEAST_IN_TRAINING + 1}. Only the ranking is written."
        )
        return False
    given = _given(options, *_SHARED, "classifiers", "n_genes", "n_splits")
    given.setdefault("n_genes", sorted({min(size, adata.n_vars) for size in _PANEL_SIZES}))
    split_by = getattr(options, "paired_by", None)
    tl.classify(adata, options.groupby, groups=list(sizes.index), split_by=split_by, **given)
    return True


def _print_ranking(adata: AnnData, symbols: str | None) -> None:
    table = get.ranking(adata, gene_symbols=symbols)
    columns = [
        "rank",
        "names",
        *([symbols] if symbols else []),
        "scores",
        "logfoldchanges",
        "pvals",
        "pvals_adj",
    ]
    for (method, group, reference), rows in table.groupby(["method", "group", "reference"], sort=False):
        significant = f": {(rows['pvals_adj'] < 0.05).sum():,} genes at FDR 0.05" if rows["pvals"].notna().any() else ""
        print(f"\n{group} vs {reference}, by {method}{significant}")
        print(rows[columns].head(_TOP_GENES).to_string(index=False, float_format="{:.3g}".format, na_rep="-"))


def _print_errors(adata: AnnData) -> None:
    summary = get.cv_summary(adata)
    errors = summary.pivot_table("error", ["method", "n_genes"], "classifier", sort=False, observed=True)
    print(f"\nCross-validated error (always naming the largest class: {summary['baseline_error'].iloc[0]:.3f})")
    print(errors.to_string(float_format="{:.3f}".format))
