"""A worksheet as a grid of text."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..._checks import check_choice, listed
from .._files import Options
from .cells import cell_text
from .grid import Grid, find_header, preview_under

PREVIEW_ROWS = 200
BLOCK_CELLS = 200_000
BYTES_PER_CELL = 32


@contextmanager
def excel_grid(path: Path, options: Options, *, other_sheet: bool = False) -> Iterator[Grid]:
    """Yield the named sheet, or else the first that holds a table; with `other_sheet`, the first but that."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _inspect(path, options)
        with path.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        names = workbook.sheet_names
        if options.sheet is not None:
            check_choice(options.sheet, names, "sheet")
        in_order = sorted(names, key=lambda name: name != options.sheet)
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in in_order)
        tables = (sheet for sheet in sheets if sheet.name == options.sheet or min(sheet.height, sheet.width) > 1)
        sheet = next(islice(tables, int(other_sheet), None), None)
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(
            f"It is a zip archive but no complete xlsx workbook ({error}). Unpack it, or save it again."
        ) from error
    if sheet is None:
        raise ValueError(f"Its sheets ({listed(names)}) hold no {'second ' * other_sheet}table.")
    try:
        yield _sheet_grid(sheet.to_python(preserve_errors=True))
    except ValueError as error:
        if len(names) == 1:
            raise
        raise ValueError(f"{error} This is the sheet {sheet.name!r}; sheet= takes {listed(names)}.") from None


def _sheet_grid(rows: list[list[Any]]) -> Grid:
    start = [[cell_text(cell).strip() for cell in row] for row in rows[:PREVIEW_ROWS]]
    position, header = find_header(start)
    body = rows[position + 1 :]
    step = max(PREVIEW_ROWS, BLOCK_CELLS // len(header))
    blocks = (body[first : first + step] for first in range(0, len(body), step))
    return Grid(header, preview_under(header, start[position + 1 :]), blocks, _split)


def _split(rows: list[list[object]]) -> pa.ListArray:
    return pa.array([[cell_text(cell) for cell in row] for row in rows])


def _inspect(path: Path, options: Options) -> None:
    """Check the sizes that the workbook claims, and look for cells that calamine would return as empty."""
    with zipfile.ZipFile(path) as archive:
        options.check_size(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            xml = archive.read(name)
            if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', xml[:4096]):
                n_columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                options.check_size(BYTES_PER_CELL * n_columns * int(corner[2]))
            if re.search(rb"</f>(<v ?/>|<v></v>)?</c>", xml):
                warnings.warn(
                    f"{Path(name).stem} of {path.name} has formulas with no saved result, which are read as "
                    "missing. Open and save the workbook in a spreadsheet program to compute them.",
                    stacklevel=2,
                )
