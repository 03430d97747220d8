"""The layout of a table as people save it: its title lines, its header and its rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._checks import listed
from .._matrix import mostly_repeats
from .cells import MISSING, NUMBER_LIKE
from .names import ID_NAME, LABEL_NAME, is_named


@dataclass
class Grid:
    """A table's header, and its rows in blocks that threads can split into cells."""

    header: list[str]
    preview: list[list[str]]
    """The first rows under the header, stripped, each as long as the header."""
    blocks: Iterable[Any]
    split: Callable[[Any], pa.ListArray]
    usual_decimal: str | None = "."
    """The decimal mark that goes with the format or the delimiter, if one does."""
    n_header_rows: int = 0
    """How many rows at the start of the first block belong to the header."""

    def cells(self, block: Any) -> pa.StringArray:
        """Return the cells of a block, row after row, without comments and padding."""
        rows, width = self.split(block), len(self.header)
        lengths = pc.list_value_length(rows).to_numpy()
        first = pc.utf8_trim_whitespace(rows.values.take(rows.offsets[:-1]))
        suspect = pc.or_(pc.equal(first, ""), pc.starts_with(first, "#")).to_numpy(zero_copy_only=False)
        irregular = np.flatnonzero(suspect | (lengths != width))
        if not irregular.size:
            return rows.flatten()
        pieces, start = [], 0
        for position in irregular.tolist():
            fitted = fit_row(rows[position].as_py(), self.header)
            pieces += [rows[start:position].flatten(), pa.array(fitted, pa.string())]
            start = position + 1
        return pa.concat_arrays([*pieces, rows[start:].flatten()])

    def rows(self) -> Iterator[list[str]]:
        """Yield every row as stripped text. For small tables."""
        width = len(self.header)
        for block in self.blocks:
            cells = [cell.strip() for cell in self.cells(block).to_pylist()]
            yield from (cells[start : start + width] for start in range(0, len(cells), width))


def fit_row(row: list[str], header: Sequence[str]) -> list[str]:
    """Cut or pad a row to the header's width. An empty row or a comment gives no cells."""
    cells = [cell.strip() for cell in row]
    width = len(header)
    if not any(cells) or (cells[0].startswith("#") and (len(cells) != width or not any(cells[1:]))):
        return []
    if any(cells[width:]) or any(header[len(cells) :]):
        raise ValueError(
            f"The row that begins {listed([cells[0][:60]])} has {len(cells)} cells, but the table has "
            f"{width} columns. The file may be truncated, or have a note among its rows or an unquoted "
            "delimiter in a cell. Correct or remove that row."
        )
    return cells[:width] + [""] * (width - len(cells))


def find_header(rows: list[list[str]]) -> tuple[int, list[str]]:
    """Return the position of the header among the first rows, and its names, with R's absent corner added."""
    filled = [(position, row) for position, row in enumerate(rows) if any(row)]
    if len(filled) < 2:
        raise ValueError("It holds no table: a header line and at least one row are needed.")
    body = [row for _, row in filled[len(filled) // 2 :]]
    length = Counter(map(len, body)).most_common(1)[0][0]
    body = [row for row in body if len(row) == length]
    n_used = sum(map(any, zip(*body, strict=True)))
    for (position, row), (_, below) in pairwise(filled):
        n_names = sum(map(bool, row))
        if n_names < n_used - 1 and 2 * n_names <= n_used:
            continue
        doubtful = n_names < n_used or row[0].startswith("#") or len(row) != length
        is_above_labels = is_named(below[0], LABEL_NAME) and len(set(below)) < len(below)
        is_above_no_id = not row[0] and not below[0] and not mostly_repeats(row)
        lacks_only_corner = n_names == n_used - 1 > 1 and (is_above_labels or is_above_no_id)
        if doubtful and not lacks_only_corner and _is_header(below, body[-1]):
            continue
        lacks_corner = len(row) == length - 1 and any(cells[-1] for cells in body)
        return position, ["", *row] if lacks_corner else row
    raise ValueError("No line names the table's columns. Add a header line above the first row.")


def _is_header(row: list[str], data: list[str]) -> bool:
    """Whether a row names columns, judged beside a row of data."""
    if not row[0] and data[0]:
        return True
    if row[0].startswith("#"):
        return True
    if ID_NAME.fullmatch(row[0]) and not ID_NAME.fullmatch(data[0]):
        return True
    above_numbers = [name for name, cell in zip(row[1:], data[1:], strict=False) if NUMBER_LIKE.fullmatch(cell)]
    return bool(above_numbers) and not any(NUMBER_LIKE.fullmatch(name) or name in MISSING for name in above_numbers)


def preview_under(header: list[str], rows: Iterable[list[str]]) -> list[list[str]]:
    """Fit the first rows to the header."""
    return [fitted for row in rows if (fitted := fit_row(row, header))]
