"""Which rows of a table are genes, and what they are called."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..._checks import listed
from .._files import Options
from .._matrix import Matrix, columns_of, frame_of, mostly_repeats
from .cells import id_texts
from .columns import ValueColumns
from .long import widened
from .names import GENE_ID_NAME, ID_NAME, MARK_NAME, MEASURE_NAME, PLACEHOLDER_NAME, find_labels, is_named

# Rows of HTSeq and STAR that count reads of no gene, Olink's limits, and the last row of a spreadsheet.
SUMMARY_ROWS = (
    *("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"),
    *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous", "LOD", "Missing Data freq."),
    *("Total", "TOTAL", "total", "Grand Total", "Sum"),
)
# A table of genes has fewer rows than this, whereas a genome's Entrez IDs and an array's probe numbers run higher.
ROW_NUMBER = r"\d{1,5}"


def arranged(matrix: Matrix, id_name: str, chosen: ValueColumns, options: Options) -> Matrix:
    """Turn a table's value columns, under its first IDs, into a matrix with a row for each gene."""
    matrix = _set_aside(matrix, matrix.rows.index.isin(SUMMARY_ROWS))
    wide = widened(matrix, id_name, options)
    names = matrix.columns.index
    if wide is None and 2 * sum(MEASURE_NAME.fullmatch(name) is not None for name in names) > len(names) > 1:
        raise ValueError(
            f"Its columns ({listed(names)}) are measures of one sample, not samples. "
            "Merge the files of all samples into one matrix first, as tximport does."
        )
    matrix = without_label_rows(wide or replace(matrix, rows=_with_best_ids(matrix.rows, id_name)))
    for name, column in columns_of(matrix.rows):
        if is_named(name, MARK_NAME) and set(id_texts(column)) <= {"+", ""}:
            matrix.rows[name] = np.array(id_texts(column)) == "+"
    return matrix.with_missing([0]) if chosen.zero_is_missing else matrix


def _with_best_ids(rows: pd.DataFrame, id_name: str) -> pd.DataFrame:
    """Where the first column only numbers the rows or sorts them into kinds, take the IDs from another."""
    is_unnamed = not id_name or PLACEHOLDER_NAME.fullmatch(id_name)
    if is_unnamed and len(rows.columns) and rows.index.str.fullmatch(ROW_NUMBER).all():
        # R and pandas write the rows' old numbers after sorting or filtering.
        name = rows.columns[0]
        if is_named(name, GENE_ID_NAME) and rows[name].is_unique and rows[name].notna().all():
            return _with_ids_from(rows, name, id_name)
    is_id = not id_name or ID_NAME.fullmatch(id_name)
    is_kind = mostly_repeats(rows.index)
    if rows.index.is_unique or (is_id and not is_kind):
        return rows
    candidates = {
        name: (is_named_id, n_distinct)
        for name, column in columns_of(rows)
        if ((is_named_id := bool(ID_NAME.fullmatch(name))) or (is_kind and not is_id and column.dtype.kind == "O"))
        and (n_distinct := rows[name].nunique()) > rows.index.nunique()
        and not mostly_repeats(column)
    }
    if not candidates:
        return rows
    return _with_ids_from(rows, max(candidates, key=candidates.__getitem__), id_name)


def _with_ids_from(rows: pd.DataFrame, column: str, id_name: str) -> pd.DataFrame:
    others = columns_of(rows.drop(columns=column))
    return frame_of([(id_name, pd.Categorical(rows.index)), *others], id_texts(rows[column]))


def without_label_rows(matrix: Matrix) -> Matrix:
    """Make the rows that describe the columns, such as a class or a total, annotations of the columns."""
    ids = matrix.rows.index
    return _set_aside(matrix, ids.isin(SUMMARY_ROWS) | np.isin(np.arange(len(ids)), list(find_labels(list(ids)))))


def _set_aside(matrix: Matrix, aside: np.ndarray) -> Matrix:
    if not aside.any():
        return matrix
    added = [
        (
            name,
            row.astype(np.int64)
            if name not in SUMMARY_ROWS and all(float(value).is_integer() for value in row)
            else row,
        )
        for name, row in zip(matrix.rows.index[aside], matrix.values[aside], strict=True)
    ]
    columns = frame_of([*columns_of(matrix.columns), *added], matrix.columns.index)
    return replace(matrix, values=matrix.values[~aside], rows=matrix.rows[~aside].copy(), columns=columns)
