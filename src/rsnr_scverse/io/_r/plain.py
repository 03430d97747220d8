"""R's plain matrices and data frames, read by the same rules as tables of text."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from .._files import Options
from .._matrix import Matrix, frame_of
from .._tables.cells import NUMBER_LIKE, NotANumberError, NumberStyle, id_texts, parse_numbers
from .._tables.columns import choose_values
from .._tables.names import ID_NAME, find_annotations, find_statistics
from .._tables.rows import arranged, without_label_rows
from .._tables.table import is_text
from .frames import count_rows, dimnames, frame_columns, numbered, read_matrix, row_names
from .value import RValue

Columns = list[tuple[str, Any]]

FEWEST_VALUES = 10


def read_plain_matrix(value: RValue, options: Options) -> Matrix:
    """Read a matrix, whose columns are all samples unless their names or the options say otherwise."""
    values = read_matrix(value, options)
    ids, names = (dimnames(value, axis) or numbered(values.shape[axis]) for axis in (0, 1))
    matrix = Matrix(values, frame_of([], ids), frame_of([], names))
    if sparse.issparse(values):
        return matrix
    if options.values is not None or options.annotation or find_statistics(names):
        return _from_columns(list(zip(names, values.T, strict=True)), ids, "", options)
    return without_label_rows(matrix)


def read_plain_frame(value: RValue, options: Options) -> Matrix:
    """Read a data frame, whose IDs are its row names or a column."""
    n_rows, ids = count_rows(value), row_names(value)
    columns = list(frame_columns(value, n_rows))
    # Integer row names are left over from subsetting, so a column of IDs takes precedence.
    if not ids or value.attribute("row.names").kind == "INT":
        annotations = find_annotations([name for name, _ in columns]) | {0}
        for position, (name, column) in enumerate(columns):
            is_text = column.dtype.kind not in "iufb"
            describes = is_text or position in annotations or name in options.annotation
            if (describes and ID_NAME.fullmatch(name)) or (is_text and 2 * pd.Series(column).nunique() > n_rows):
                return _from_columns(columns[:position] + columns[position + 1 :], id_texts(column), name, options)
    return _from_columns(columns, ids or numbered(n_rows), "", options)


def _from_columns(columns: Columns, ids: list[str], id_name: str, options: Options) -> Matrix:
    names = [name for name, _ in columns]
    text = {
        position
        for position, (name, column) in enumerate(columns)
        if not _holds_values(column, options) or (position == 0 and not id_name and ID_NAME.fullmatch(name))
    }
    chosen = choose_values([*names, id_name], range(len(names)), text, options)
    values = np.stack([_numbers(*columns[position], ids, options) for position in chosen.samples], axis=1)
    taken = chosen.left_out.union(chosen.samples)
    rows = frame_of([column for position, column in enumerate(columns) if position not in taken], ids)
    return arranged(Matrix(values, rows, frame_of([], chosen.samples.values())), id_name, chosen, options)


def _holds_values(column: Any, options: Options) -> bool:
    """Whether a column is numbers, or would be but for the words among them, for which R made it text."""
    if column.dtype.kind in "iufb":
        # R's NA alone is logical.
        return column.dtype.kind != "b" or bool(pd.isna(column).all())
    cells = list(filter(None, id_texts(column)))
    numbers = [cell for cell in cells if NUMBER_LIKE.fullmatch(cell)]
    # A few numbers among words are labels, such as the stages 1, 2 and 3b.
    return len(set(numbers)) >= FEWEST_VALUES and len(numbers) < len(cells) and not is_text(cells, options)


def _numbers(name: str, column: Any, ids: list[str], options: Options) -> np.ndarray:
    """Convert a sample's column, which one word among its numbers has turned into text."""
    if column.dtype.kind in "iufb":
        return pd.Series(column).to_numpy(np.float64, na_value=np.nan)
    style = NumberStyle(options.decimal or ".", missing=options.missing)
    try:
        return parse_numbers(pa.array(id_texts(column), pa.string()), np.ones(len(column), bool), style)
    except NotANumberError as error:
        raise ValueError(error.advice(ids[error.position], name, style)) from None
