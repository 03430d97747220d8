"""An expression matrix from a grid of text: which columns are IDs, annotations and values."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._inputs.arguments import check_choice, listed
from ..._parallel import map_threads
from .._files import Options
from .._matrix import Matrix, frame_of, is_annotation_name
from .cells import (
    MISSING_NUMBER,
    NUMBER_LIKE,
    NotANumberError,
    NumberStyle,
    annotation_column,
    infer_style,
    parse_numbers,
)
from .grid import ID_NAME, Grid

# Rows of HTSeq and STAR that count reads of no gene, and the last row of a spreadsheet.
SUMMARY_ROWS = (
    *("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"),
    *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous", "Total", "TOTAL", "Grand Total"),
)
# Salmon, kallisto and RSEM
ONE_SAMPLE_COLUMNS = ({"TPM", "NumReads"}, {"tpm", "est_counts"}, {"TPM", "expected_count"})
STYLE_EXAMPLES = 10_000


def read_table(grid: Grid, path: Path, options: Options) -> Matrix:
    """Read a table that follows no standard, with the IDs in its first column as a rule."""
    if not grid.preview:
        raise ValueError("It has a header but no rows.")
    if any(columns <= set(grid.header) for columns in ONE_SAMPLE_COLUMNS):
        raise ValueError(
            f"Its columns ({listed(grid.header)}) are measures of one sample, not samples. "
            "Merge the files of all samples into one matrix first, as tximport does."
        )
    for name in options.annotation:
        check_choice(name, grid.header, "annotation column")
    examples = list(zip(*grid.preview, strict=True))
    used = [position for position, name in enumerate(grid.header) if name or any(examples[position])]
    if len(used) < 2:
        raise ValueError("It has only one column. Separate IDs and values by tabs, commas or semicolons.")
    absent = MISSING_NUMBER.union(options.missing)
    text = [
        position
        for position in used
        if grid.header[position] in options.annotation
        or _is_annotation(grid.header[position], [cell for cell in examples[position] if cell not in absent])
    ]
    id_column = _id_column(grid.header, examples, used, text)
    row_numbers = [] if grid.header[used[0]] else used[:1]
    numeric = sorted(set(used) - {id_column, *text, *row_numbers})
    if not numeric:
        raise ValueError(
            f"None of its columns ({listed(grid.header, 8)}) holds expression values. "
            "If this is the sample table, pass it as obs=."
        )
    _check_header(grid.header, id_column, numeric, path)
    matrix = read_values(grid, id_column, [column for column in text if column != id_column], numeric, options)
    summaries = matrix.rows.index.isin(SUMMARY_ROWS)
    if summaries.any():
        totals = zip(matrix.rows.index[summaries], matrix.values[summaries], strict=True)
        return Matrix(matrix.values[~summaries], matrix.rows[~summaries], frame_of(totals, matrix.columns.index))
    return matrix


def _is_annotation(name: str, cells: Sequence[str]) -> bool:
    if is_annotation_name(name):
        return True
    if not cells or (NUMBER_LIKE.fullmatch(cells[0]) and NUMBER_LIKE.fullmatch(cells[-1])):
        return False
    # A column with some numbers is a sample with bad cells, which must be reported and not set aside.
    n_numbers = sum(NUMBER_LIKE.fullmatch(cell) is not None for cell in cells)
    return n_numbers <= 0.1 * len(cells) and any(re.search(r"\w", cell) for cell in cells)


def _id_column(header: list[str], examples: list[tuple[str, ...]], used: list[int], text: list[int]) -> int:
    first, second = used[:2]
    name, cells = header[first], examples[first]
    if not name:
        counts_rows = any(cells == tuple(map(str, range(start, start + len(cells)))) for start in (0, 1))
        names_rows = second in text and 2 * len(set(examples[second])) > len(cells) + 1
        return second if counts_rows and names_rows else first
    is_values = all(NUMBER_LIKE.fullmatch(cell) or cell in MISSING_NUMBER for cell in cells)
    if first in text or ID_NAME.fullmatch(name) or not is_values:
        return first
    named = [position for position in text if ID_NAME.fullmatch(header[position])]
    if not named:
        raise ValueError(
            f"Its first column, {name!r}, holds numbers ({listed(cells[:3])}) that may be values. "
            "Add a first column of IDs; if these are IDs, name that column 'ID'."
        )
    return named[0]


def _check_header(header: list[str], id_column: int, numeric: list[int], path: Path) -> None:
    names = [header[position] for position in numeric]
    if "" in names:
        raise ValueError(f"Column {numeric[names.index('')] + 1} has values but no name. Name or remove it.")
    corner = header[id_column]
    all_numbers = all(NUMBER_LIKE.fullmatch(name) or name in MISSING_NUMBER for name in names)
    if corner and not ID_NAME.fullmatch(corner) and all_numbers:
        raise ValueError(
            f"Its first line ({listed(header, 4)}) holds values, not names. Add a header line such as "
            f"'ID<tab>{path.name.split('.')[0]}'; if these are sample IDs, name the first column 'ID'."
        )


def read_values(grid: Grid, id_column: int, text: list[int], numeric: list[int], options: Options) -> Matrix:
    """Read all rows, given the position of the IDs, of the annotations and of the values."""
    if not numeric:
        raise ValueError("It has no samples.")
    examples = [row[position] for row in grid.preview for position in numeric]
    examples = examples[:: 1 + len(examples) // STYLE_EXAMPLES]
    style = infer_style(examples, grid.usual_decimal, options.decimal, options.missing)
    is_numeric = np.isin(np.arange(len(grid.header)), numeric)
    unused = sorted(set(range(len(grid.header))) - {id_column, *text, *numeric})
    watched = [position for position in unused if not any(row[position] for row in grid.preview)]
    read_block = partial(_read_block, grid, is_numeric, [id_column, *text, *watched], style)
    # A bytearray grows in place, where joining blocks at the end would need the matrix's memory twice.
    content, text_blocks = bytearray(), []
    for values, texts in map_threads(read_block, grid.blocks, None):
        content += values.ravel().view(np.uint8).data
        text_blocks.append(texts)
        options.check_size(len(content))

    def column(slot: int) -> list[str]:
        return [cell.strip() for block in text_blocks for cell in block[slot]]

    for slot, position in enumerate(watched, start=1 + len(text)):
        if any(column(slot)):
            raise ValueError(f"Column {position + 1} has cells but no name. Name or remove it.")
    names = [grid.header[position] for position in text]
    annotations = [(name, annotation_column(name, column(slot), style)) for slot, name in enumerate(names, 1)]
    columns = frame_of([], [grid.header[position] for position in numeric])
    return Matrix(np.frombuffer(content).reshape(-1, len(numeric)), frame_of(annotations, column(0)), columns)


def _read_block(
    grid: Grid, is_numeric: np.ndarray, text: list[int], style: NumberStyle, block: Any
) -> tuple[np.ndarray, list[list[str]]]:
    cells, width = grid.cells(block), len(grid.header)
    texts = [cells.take(np.arange(position, len(cells), width)).to_pylist() for position in text]
    try:
        values = parse_numbers(cells, np.tile(is_numeric, len(cells) // width), style)
    except NotANumberError as error:
        row, column = divmod(error.position, width)
        cell, name = cells[error.position].as_py().strip()[:60], grid.header[column]
        raise ValueError(
            f"{cell!r} in row {texts[0][row]!r}, column {name!r}, is not a number. Correct "
            f"it, or pass missing=[{cell!r}] if it means no value, annotation=[{name!r}] if that column "
            f"holds no expression values, or decimal= if the decimal mark is not {style.decimal!r}."
        ) from None
    return values.reshape(-1, width).compress(is_numeric, axis=1), texts
