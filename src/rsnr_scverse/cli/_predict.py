"""Apply a saved panel to new samples."""

from argparse import Namespace
from functools import partial
from pathlib import Path

import pandas as pd
from anndata import AnnData

from .. import get, io, tl
from .._results.panel import PANEL
from ._input import check_classes, given, input_paths, normalizing_counts, read_input
from ._output import check_folder, write_files

_FILES = ("predictions.tsv", "validation.tsv")
_SETTINGS = ("align", "layer", "scale", "check_scale", "n_jobs")


def predict(options: Namespace) -> None:
    """Do all that `rsnr-scverse predict` does."""
    check_folder(options.out, _FILES, input_paths(options))
    trained = _read_panel(options.panel)
    adata = read_input(options)
    if "groupby" in options:
        check_classes(adata, options.groupby)
    normalizing_counts(lambda: tl.predict(adata, trained, **given(options, *_SETTINGS)), adata, options)
    tables = [_calls(adata)]
    print(
        "\nCalls: " + ", ".join(f"{n:,} {name}" for name, n in tables[0]["predicted"].value_counts(sort=False).items())
    )
    if n_unfamiliar := sum(tables[0].get("unfamiliar", [])):
        print(f"Unlike the class that they were given, and so perhaps of none: {n_unfamiliar:,}")
    if "groupby" in options:
        tables.append(get.validation(adata, options.groupby))
        print(f"\nError: {tables[1].attrs['error']:.3f}")
        figures = tables[1][["group", "n", "sensitivity", "specificity", "roc_auc"]]
        print(figures.to_string(index=False, float_format="{:.3f}".format, na_rep="-"))
    writers = {name: partial(io.write_table, table) for name, table in zip(_FILES, tables, strict=False)}
    write_files(options.out, writers, _FILES)


def _read_panel(path: Path) -> AnnData:
    trained = io.read(path)
    if not PANEL.holds(trained.uns.get(PANEL.default_key)):
        raise ValueError(f"{path} holds no panel. Give --panel the panel.h5ad that rsnr-scverse run wrote.")
    return trained


def _calls(adata: AnnData) -> pd.DataFrame:
    calls = pd.DataFrame(adata.obs).filter(["predicted", "predicted_confidence", "predicted_unfamiliar"])
    calls = calls.rename(columns=lambda name: name.removeprefix("predicted_")).rename_axis("sample")
    columns = [f"probability {name}" for name in calls["predicted"].cat.categories]
    calls[columns] = adata.obsm["predicted_probabilities"]
    return calls
