"""One compiled pass over a block of regular rows: it converts plain numbers and sets the rest aside."""

import numpy as np
import pyarrow as pa

from .._jit import inline_kernel, lean_kernel

# Up to these limits both operands are exact in float64, so one division gives the correctly rounded value.
LARGEST_MANTISSA = 2**53
MOST_DIGITS = 18
POWERS_OF_TEN = np.array([float(10**power) for power in range(MOST_DIGITS + 1)])
LINE_END, QUOTE, HASH, MINUS, ZERO, SPACE, BACKSLASH = b'\n"#-0 \\'


def scan_block(
    text: str, delimiter: str, decimal: str, is_numeric: np.ndarray
) -> tuple[np.ndarray, pa.StringArray, np.ndarray] | None:
    """Return the values, the other cells and their places (row after row); `None` if a row is irregular."""
    data = np.frombuffer((text if text.endswith("\n") else text + "\n").encode(), np.uint8)
    most_rows = np.count_nonzero(data == LINE_END)
    most_cells = most_rows * len(is_numeric)
    if most_cells > 2 * len(data):
        return None
    values = np.empty((most_rows, np.count_nonzero(is_numeric)))
    places, offsets = np.empty(most_cells, np.int64), np.empty(most_cells + 1, np.int32)
    offsets[0] = 0
    characters = np.empty_like(data)
    n_rows, n_other = _scan(data, ord(delimiter), ord(decimal), is_numeric, values.ravel(), places, offsets, characters)
    if n_rows < 0:
        return None
    other = pa.StringArray.from_buffers(n_other, pa.py_buffer(offsets), pa.py_buffer(characters))
    return values[:n_rows], other, places[:n_other]


@inline_kernel
def _byte(data: np.ndarray, at: int) -> int:
    return data[np.uint64(at)]  # unsigned, which spares the check for a negative index


@inline_kernel
def _add_digits(data: np.ndarray, at: int, mantissa: int) -> tuple[int, int]:
    while True:
        digit = _byte(data, at) - ZERO
        if digit < 0 or digit > 9:
            break
        mantissa = mantissa * 10 + digit
        at += 1
    return at, mantissa


@lean_kernel
def _scan(
    data: np.ndarray,
    delimiter: int,
    decimal: int,
    is_numeric: np.ndarray,
    values: np.ndarray,
    places: np.ndarray,
    offsets: np.ndarray,
    characters: np.ndarray,
) -> tuple[int, int]:
    # No loop runs past the data, because each stops at a line end and the data ends with one.
    width = len(is_numeric)
    at = row = n_values = n_other = n_characters = 0
    while at < len(data):
        if data[at] == LINE_END:
            at += 1
            continue
        first = data[at + 1] if data[at] == QUOTE else data[at]
        if first <= SPACE or first in (HASH, QUOTE) or first == delimiter:
            return -1, 0
        for column in range(width):
            quoted = _byte(data, at) == QUOTE
            if quoted:
                at += 1
            start = at
            negative = _byte(data, at) == MINUS
            at, mantissa = _add_digits(data, at + negative, 0)
            n_digits, n_decimals = at - start - negative, 0
            if _byte(data, at) == decimal and (quoted or decimal != delimiter):
                point = at + 1
                at, mantissa = _add_digits(data, point, mantissa)
                n_decimals = at - point
            end = QUOTE if quoted else LINE_END if column == width - 1 else delimiter
            is_exact = 0 < n_digits + n_decimals <= MOST_DIGITS and mantissa <= LARGEST_MANTISSA
            if _byte(data, at) == end and is_exact and is_numeric[column]:
                value = mantissa / POWERS_OF_TEN[n_decimals]
                values[n_values] = -value if negative else value
            else:
                at = start
                while data[at] != end:
                    character = data[at]
                    if character in (LINE_END, QUOTE) or character == (BACKSLASH if quoted else delimiter):
                        return -1, 0
                    characters[n_characters] = character
                    n_characters += 1
                    at += 1
                places[n_other] = row * width + column
                n_other += 1
                offsets[n_other] = n_characters
            n_values += is_numeric[column]
            at += 1
            if quoted:
                if data[at] != (LINE_END if column == width - 1 else delimiter):
                    return -1, 0
                at += 1
        row += 1
    return row, n_other
