"""Joining a table of genes or probes, which may lack some."""

import re
from dataclasses import replace

import pandas as pd

from ..._checks import listed
from ..._genes.identifiers import without_version
from ..._warn import warn
from .._tables.names import is_named
from .table import AnnotationTable, with_columns

SYMBOL_NAME = re.compile(r"(gene|hgnc|mgi|official)?(gene)?symbols?|externalgenename")


def join_genes(tables: list[AnnotationTable], genes: pd.DataFrame) -> pd.DataFrame:
    """Add the columns of the table that has most of the genes, with its symbols also under the name `symbol`."""
    ids = list(map(without_version, genes.index))
    table = max(map(_without_versions, tables), key=lambda table: table.best_column(ids)[1])
    candidates = table.id_candidates
    column, n_found = table.best_column(ids)
    if not n_found:
        raise ValueError(
            f"None of its gene IDs ({listed(genes.index, 3)}) is in the table passed as var=, whose first column has "
            f"{listed(next(iter(candidates.values())), 3)}. Is that table for another platform?"
        )
    added, differs = table.rows_for(column, ids)
    if n_found < len(set(ids)):
        lacking = genes.index[~pd.Index(ids).isin(candidates[column])]
        warn(f"{len(lacking):,} of {len(ids):,} genes are not in the table passed as var=: {listed(lacking, 5)}.")
    if differs.any(axis=None):
        warn(
            f"The table passed as var= has several rows for {listed(differs.index[differs.any(axis=1)], 5)}, which "
            f"differ in {listed(differs.columns[differs.any()])}. Each gene keeps only what its rows agree on."
        )
    if column == next(iter(candidates)):
        added = added.drop(columns=column, errors="ignore")
    symbols = [name for name in added.columns if is_named(name, SYMBOL_NAME)]
    if symbols and "symbol" not in symbols:
        added["symbol"] = added[symbols[0]].array
    return with_columns(genes, added)


def _without_versions(table: AnnotationTable) -> AnnotationTable:
    candidates = {name: list(map(without_version, cells)) for name, cells in table.id_candidates.items()}
    return replace(table, id_candidates=candidates)
