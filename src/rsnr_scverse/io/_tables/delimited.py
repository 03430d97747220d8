"""Splitting delimited text into cells.

Arrow's string kernels split a block of lines into one flat array. Unlike a CSV reader, which builds an array
per column, that is as fast for 20,000 columns as for 20.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from io import TextIOBase
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from .._files import Options, not_text_message
from .grid import Grid, find_header, preview_under

DELIMITERS = ("\t", ";", ",", "|", " ")
BLOCK_CHARACTERS = 1 << 20
PREVIEW_LINES = 200
PREVIEW_CHARACTERS = 1 << 15
LEAST_LONG_LINES = 6
MOST_LINES_IN_A_CELL = 100
CLOSING_QUOTE = re.compile(r'(?<=[^\s;,|"])"')
# Private-use characters, which stand in for delimiters and line ends within quotes.
QUOTED_DELIMITER, QUOTED_LINE_END = "\ue000", "\ue001"


def split_lines(text: str, delimiter: str, quoting: bool = True) -> pa.ListArray:
    """Split text into rows of cells, honouring quotes as spreadsheets and R write them.

    Without `quoting`, every delimiter and line end counts, and only a pair of quotes around a cell is removed.
    """
    text = _without_quotes(text, delimiter, quoting)
    lines = text.split("\n")
    if len(lines) > 1 and not lines[-1]:
        lines.pop()
    if delimiter == " ":
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(pa.array(lines, pa.string())))
    else:
        rows = pc.split_pattern(pa.array(lines, pa.string()), delimiter)
    for stand_in, character in ((QUOTED_DELIMITER, delimiter), (QUOTED_LINE_END, "\n")):
        if stand_in in text:
            cells = pc.replace_substring(rows.values, stand_in, character)
            rows = pa.ListArray.from_arrays(rows.offsets, cells)
    return rows


def _without_quotes(text: str, delimiter: str, quoting: bool) -> str:
    """Remove the quotes around cells. A quote within a cell is doubled or, by R, escaped with a backslash."""
    ends = re.escape(delimiter) + r"\n"
    content = rf'(?:[^"]++|(?<=\\)"(?![{ends}]|$)|"")*+' if quoting else rf"[^{ends}]*"
    quoted = re.compile(rf'"(?<![^{ends} ]")({content})"(?= *(?:[{ends}]|$))')
    pieces, done = [], 0
    # str.find skips long runs of numbers many times faster than a regular expression does.
    position = text.find('"')
    while position >= 0:
        if (match := quoted.match(text, position)) and not _swallows_rows(match, delimiter):
            cell = match[1].replace('""', '"').replace('\\"', '"') or " "
            cell = cell.replace(delimiter, QUOTED_DELIMITER).replace("\n", QUOTED_LINE_END)
            pieces += [text[done:position], cell]
            done = match.end()
        position = text.find('"', max(done, position + 1))
    return "".join([*pieces, text[done:]])


def _swallows_rows(match: re.Match[str], delimiter: str) -> bool:
    """Whether two stray quotes, as in "5 prime and 3", enclose whole rows of tab-separated text."""
    if delimiter != "\t" or "\n" not in match[1]:
        return False
    text = match.string
    lines = text[text.rfind("\n", 0, match.start()) + 1 : text.find("\n", match.end()) % (len(text) + 1)].split("\n")
    widths = {line.count("\t") for line in lines}
    return len(widths) == 1 and match[1].count("\t") >= min(widths) > 1


def split_cells(text: str, delimiter: str, quoting: bool = True) -> list[list[str]]:
    """Split a few lines into stripped cells."""
    return [[cell.strip() for cell in row] for row in split_lines(text, delimiter, quoting).to_pylist()]


def text_grid(lines: Iterator[str], options: Options) -> Grid:
    """Find the delimiter and the header of a table."""
    start = _first_lines(lines)
    if any("\0" in line for line in start):
        raise ValueError(not_text_message(options.encoding))
    delimiter = max(DELIMITERS, key=partial(_regularity, start))
    position, header = find_header([split_cells(line, delimiter)[0] for line in start])
    grid = _grid(header, start[position + 1 :] or _first_lines(lines), lines, delimiter, quoting=True)
    return replace(grid, usual_decimal={",": ".", ";": ","}.get(delimiter))


def tab_cells(line: str) -> list[str]:
    """Split a line of a format that is separated by tabs and has no quoting."""
    return split_cells(line, "\t", quoting=False)[0]


def tab_grid(header: list[str], lines: Iterator[str]) -> Grid:
    """Make a grid of the lines under a known header, in a format that is separated by tabs and has no quoting."""
    return _grid(header, _first_lines(lines), lines, "\t", quoting=False)


def _grid(header: list[str], start: list[str], rest: Iterator[str], delimiter: str, quoting: bool) -> Grid:
    preview = preview_under(header, split_cells("".join(start), delimiter, quoting))
    split = partial(split_lines, delimiter=delimiter, quoting=quoting)
    return Grid(header, preview, chain(["".join(start)], _blocks(rest)), split)


def _first_lines(lines: Iterator[str]) -> list[str]:
    """Take lines to judge the layout by: many short ones or a few long ones, besides any comments."""
    taken: list[str] = []
    n_rows = n_characters = n_past_limit = 0
    for line in lines:
        taken.append(_with_open_quote_closed(line, lines))
        if line.strip() and not line.startswith("#"):
            n_rows += 1
            n_characters += len(line)
            n_past_limit += n_characters > PREVIEW_CHARACTERS
        if n_rows >= PREVIEW_LINES or n_past_limit >= LEAST_LONG_LINES:
            break
    return taken


def _with_open_quote_closed(line: str, lines: Iterator[str]) -> str:
    """Add the lines over which a quoted cell continues."""
    if line.count('"') % 2 and re.search(r'(^|[\t;,|])"(?:[^"]++|"")*+\Z', line):
        return line + _until_quote_closes(lines)
    return line


def _until_quote_closes(lines: Iterator[str]) -> str:
    text = ""
    for line in islice(lines, MOST_LINES_IN_A_CELL):
        text += line
        if line.count('"') % 2:
            break
    return text


def _regularity(lines: list[str], delimiter: str) -> float:
    """Return the share of lines that a delimiter splits into the most common number of cells."""
    rows = [line for line in lines if line.strip() and not line.startswith("#")] or lines
    lengths = pc.list_value_length(split_lines("".join(rows), delimiter)).to_pylist()
    common, n_common = Counter(reversed(lengths)).most_common(1)[0]
    n_common += lengths[0] == common - 1 > 1  # R leaves the corner out
    # Spaces are common within cells, so they count only where nothing else splits the rows.
    return 0 if common == 1 else n_common / len(lengths) * (0.3 if delimiter == " " else 1)


def _blocks(lines: Iterator[str]) -> Iterator[str]:
    """Yield whole rows, about BLOCK_CHARACTERS at a time."""
    while block := _take(lines):
        last_quote = block.rfind('"')
        surely_closed = last_quote < 0 or CLOSING_QUOTE.match(block, last_quote)
        if not surely_closed and block.count('"') % 2:
            block += _until_quote_closes(lines)
        yield block


def _take(lines: Iterator[str]) -> str:
    if isinstance(lines, TextIOBase):
        return lines.read(BLOCK_CHARACTERS) + lines.readline()
    first = next(lines, "")
    return first + "".join(islice(lines, BLOCK_CHARACTERS // max(len(first), 16)))
