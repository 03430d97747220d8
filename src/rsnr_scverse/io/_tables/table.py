"""An expression matrix from a grid of text: its header rows, its column of IDs and its annotations."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from ..._checks import listed
from ..._warn import warn
from .._files import Options
from .._matrix import Matrix, frame_of, mostly_repeats
from .cells import NUMBER_LIKE, NumberStyle, annotation_column, is_missing
from .columns import choose_values
from .grid import Grid
from .names import FEATURE_NAME, ID_NAME, MEASURE_NAME, PLACEHOLDER_NAME, find_annotations, find_labels, is_named
from .rows import arranged
from .values import read_values

# Values may rise as 1, 2, 3 by chance, but not for longer than this.
LONGEST_CHANCE_RUN = 10


def read_table(grid: Grid, path: Path, options: Options) -> Matrix:
    """Read a table that follows no standard, with the IDs in its first column as a rule."""
    if not grid.preview:
        raise ValueError("It has a header but no rows.")
    grid, header_rows = _with_header_rows(grid, options)
    header, examples = grid.header, list(zip(*grid.preview, strict=True))
    stray = [n for n, name in enumerate(header) if not name and 2 * sum(map(bool, examples[n])) <= len(examples[n])]
    used = sorted(set(range(len(header))) - set(stray))
    if len(used) < 2:
        raise ValueError("It has only one column. Separate IDs and values by tabs, commas or semicolons.")
    text = {position for position in used if is_text(examples[position], options)}
    text |= {n for n in used if PLACEHOLDER_NAME.fullmatch(header[n]) and _counts_rows(examples[n])}
    id_column = _id_column(header, examples, used, text | find_annotations(header), options)
    free = [position for position in used if position != id_column and (header[position] or position != used[0])]
    chosen = choose_values(header, free, text, options)
    numeric = list(chosen.samples)
    _check_header(header, id_column, numeric, path)
    annotations = [position for position in free if position not in chosen.samples and position not in chosen.left_out]

    matrix = read_values(grid, id_column, annotations + stray, numeric, options)
    for position, name in zip(stray, matrix.rows.columns[len(annotations) :], strict=True):
        _set_aside_stray_cells(matrix, name, position)
    style = NumberStyle(missing=options.missing)
    # A header row's own name stands over the IDs, or else over another column of text.
    titles = [next(filter(None, (row[position] for position in (id_column, *annotations))), "") for row in header_rows]
    labels = [
        (title, annotation_column(title, [row[position] for position in numeric], style))
        for title, row in zip(titles, header_rows, strict=True)
    ]
    matrix.columns = frame_of(labels, chosen.samples.values())
    matrix = arranged(matrix, header[id_column], chosen, options)
    # One header row may name the IDs below it, but several kinds of gene ID can only describe the columns.
    naming = [
        row
        for row in (header, *header_rows)
        if any(is_named(row[position], FEATURE_NAME) for position in (id_column, *annotations))
    ]
    if len(naming) > 1 and sum(not mostly_repeats([row[position] for position in numeric]) for row in naming) > 1:
        return replace(matrix.transposed(), genes_in_rows=True)
    return matrix


def _with_header_rows(grid: Grid, options: Options) -> tuple[Grid, list[list[str]]]:
    """Take the rows of labels under the header off the grid, and name the columns by the first that can."""
    body = grid.preview[len(grid.preview) // 2 :]
    numeric = [n for n in range(1, len(grid.header)) if any(NUMBER_LIKE.fullmatch(row[n]) for row in body)]
    lines = [grid.header, *grid.preview]
    labels = find_labels([next(filter(None, row)) for row in lines])

    def is_header_row(number: int) -> bool:
        if number in labels:
            return bool(numeric)
        if any(NUMBER_LIKE.fullmatch(lines[number][position]) for position in numeric):
            return False
        cells = {lines[number][position] for position in set(numeric) - find_annotations(grid.header)}
        words = [cell for cell in cells if not is_missing(cell, options.missing)]
        # A row of one word, such as Undetermined, is a gene that was never measured.
        return len(words) > 1 or any(map(MEASURE_NAME.fullmatch, words))

    rows = [grid.header, *(lines[number] for number in takewhile(is_header_row, range(1, len(lines) - 1)))]
    if len(rows) == 1:
        return grid, []
    naming = (row for n, row in enumerate(rows) if n not in labels and not mostly_repeats([row[at] for at in numeric]))
    names = next(naming, grid.header)
    header = [names[0], *(name or above for name, above in zip(names[1:], grid.header[1:], strict=True))]
    for row in rows:
        if len(cells := {row[position] for position in numeric}) > 1 and all(map(MEASURE_NAME.fullmatch, cells)):
            # Each sample has a column for each measure, so these are blocks.
            samples = grid.header if row is not grid.header else names
            for position in numeric:
                header[position] = f"{samples[position]} {row[position]}"
    rest = replace(grid, header=header, preview=grid.preview[len(rows) - 1 :], n_header_rows=len(rows) - 1)
    return rest, [row for row in rows if row is not names]


def is_text(column: Sequence[str], options: Options) -> bool:
    """Whether a column that begins with these cells is an annotation, not a sample with some bad cells."""
    if NUMBER_LIKE.fullmatch(column[0]) and NUMBER_LIKE.fullmatch(column[-1]):
        return False
    cells = [cell for cell in column if not is_missing(cell, options.missing)]
    words = [cell for cell in cells if not NUMBER_LIKE.fullmatch(cell)]
    # A sample with bad cells must be reported, not set aside: it has many numbers, or one word in their place.
    if len(words) < 0.9 * len(cells) or (len(words) < len(cells) and len(set(words)) == 1):
        return False
    return any(re.search(r"\w", word) for word in words)


def _counts_rows(cells: tuple[str, ...]) -> bool:
    return any(cells == tuple(map(str, range(start, start + len(cells)))) for start in (0, 1))


def _id_column(
    header: list[str], examples: list[tuple[str, ...]], used: list[int], text: set[int], options: Options
) -> int:
    def describes(position: int) -> bool:
        return position in text or header[position] in options.annotation

    first, second = used[:2]
    name, cells = header[first], examples[first]
    counts_rows = _counts_rows(cells)
    if not name:
        names_rows = 2 * len(set(examples[second])) > len(cells) + 1
        return second if counts_rows and describes(second) and names_rows else first
    is_values = all(NUMBER_LIKE.fullmatch(cell) or is_missing(cell) for cell in cells)
    if describes(first) or ID_NAME.fullmatch(name) or not is_values:
        return first
    named = [position for position in used if ID_NAME.fullmatch(header[position]) and describes(position)]
    if not named and counts_rows and len(cells) > LONGEST_CHANCE_RUN:
        return first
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
    all_numbers = all(NUMBER_LIKE.fullmatch(name) or is_missing(name) for name in names)
    if corner and not ID_NAME.fullmatch(corner) and all_numbers:
        raise ValueError(
            f"Its first line ({listed(header, 4)}) holds values, not names. Add a header line such as "
            f"'ID<tab>{path.name.split('.')[0]}'; if these are sample IDs, name the first column 'ID'."
        )


def _set_aside_stray_cells(matrix: Matrix, name: str, position: int) -> None:
    """Drop a column that has no name and no cells, and say where one with a few cells went."""
    cells = matrix.rows[name].dropna()
    if cells.empty:
        del matrix.rows[name]
        return
    warn(
        f"Column {position + 1} has no name and is nearly empty, but holds {listed(cells, 3)} in the row of "
        f"{listed(cells.index, 3)}. It was read as the annotation {name!r}, not as values."
    )
