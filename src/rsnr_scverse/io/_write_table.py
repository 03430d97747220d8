"""Result tables for spreadsheets and R."""

import os
from pathlib import Path

import pandas as pd

from .._atomic import atomic_write
from .._checks import check_choice

SEPARATORS = {".tsv": "\t", ".txt": "\t", ".csv": ","}


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str], *, index: bool | None = None) -> None:
    """Write a table as TSV or CSV that is safe to open in a spreadsheet.

    Text that a spreadsheet would run as a formula, because it begins with ``=``, ``+``, ``-`` or ``@``, gets
    a leading apostrophe. Numbers are written in full precision, and missing values as empty cells.

    Parameters
    ----------
    frame
        The table, such as the result of ``get.ranking``.
    path
        A file name that ends in ``.tsv``, ``.txt`` or ``.csv``. An existing file is replaced.
    index
        Whether to write the row labels. By default they are written unless they are unnamed row numbers.

    Examples
    --------
    >>> import tempfile
    >>> import rsnr_scverse as rs
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rs.io.write_table(rs.datasets.all_bcrabl().obs, f"{folder}/samples.tsv")
    """
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"write_table takes a DataFrame, such as adata.var, not {type(frame).__name__}.")
    suffix = Path(path).suffix.lower()
    check_choice(suffix, SEPARATORS, "table suffix")
    if index is None:
        index = frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index)
    safe = frame.rename(index=_as_text, columns=_as_text)
    safe.index.names = [_as_text(name) for name in frame.index.names]
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(_as_text).to_numpy())
    with atomic_write(path) as temporary:
        safe.to_csv(temporary, sep=SEPARATORS[suffix], index=index, lineterminator="\n")


def _as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # The csv module leaves a lone carriage return unquoted, where it would start a new row.
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
