"""R's vectors, matrices and data frames as NumPy, SciPy and pandas objects."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..._warn import warn
from .._files import Options
from .._matrix import frame_of
from .._tables.cells import id_texts, nullable, text_column
from .value import RValue

MATRIX_CLASSES = {"dgCMatrix", "dgRMatrix", "dgTMatrix", "dgeMatrix"}
DEEPEST_NESTING = 4
BYTES_PER_ID = 100


def is_matrix(value: RValue) -> bool:
    """Whether this is a numeric matrix in memory, dense or sparse."""
    if value.kind in ("INT", "REAL"):
        return len(value.attribute("dim").numbers()) == 2
    return not MATRIX_CLASSES.isdisjoint(value.classes)


def is_frame(value: RValue) -> bool:
    """Whether this is a data frame, tibble, data.table or S4Vectors DataFrame."""
    return "data.frame" in value.classes or bool(value.attribute("nrows") and value.attribute("listData"))


def read_matrix(value: RValue, options: Options) -> Any:
    """Convert a value that `is_matrix`."""
    if value.kind != "S4":
        return value.numbers().reshape(value.attribute("dim").numbers().astype(int), order="F")
    data, rows, columns, pointers, sizes = (value.attribute(slot).numbers() for slot in ("x", "i", "j", "p", "Dim"))
    shape = tuple(sizes.tolist())
    options.check_size(BYTES_PER_ID * sum(shape))
    if "dgeMatrix" in value.classes:
        return data.reshape(shape, order="F")
    if "dgTMatrix" in value.classes:
        return sparse.coo_matrix((data, (rows, columns)), shape).tocsc()
    # SciPy's own check skips the pointers when the last is 0 or less, and then writes past its arrays.
    if pointers[-1] != len(data) or not (pointers[:-1] <= pointers[1:]).all():
        raise IndexError("the pointers of a sparse matrix do not rise to its length")
    if "dgCMatrix" in value.classes:
        matrix = sparse.csc_matrix((data, rows, pointers), shape)
    else:
        matrix = sparse.csr_matrix((data, columns, pointers), shape)
    matrix.check_format(full_check=True)  # SciPy's kernels trust the indices
    return matrix


def is_assay(value: RValue) -> bool:
    """Whether this is a numeric matrix, or a data frame of nothing but numbers, as nf-core's assays are."""
    if is_frame(value):
        return bool(value.items()) and all(is_numbers(column) for _, column in value.items())
    return is_matrix(value)


def is_numbers(value: RValue) -> bool:
    """Whether this is a plain vector of numbers, and so no factor or date."""
    return value.kind in ("INT", "REAL") and not value.classes


def read_assay(value: RValue, options: Options) -> Any:
    """Convert a value that `is_assay`."""
    if is_frame(value):
        return np.stack([column.numbers() for _, column in value.items()], axis=1)
    return read_matrix(value, options)


def numbered(count: int) -> list[str]:
    """Name rows or columns by their number, as R prints them."""
    return [str(number) for number in range(1, count + 1)]


def dimnames(value: RValue, axis: int) -> list[str]:
    """Return the row (0) or column (1) names of a matrix or data frame, if it has them."""
    if is_frame(value):
        return [name for name, _ in value.items()] if axis else row_names(value)
    both = (value.attribute("dimnames") or value.attribute("Dimnames")).items()
    return both[axis][1].names() if both else []


def row_names(frame: RValue) -> list[str]:
    """Return the row names of a data frame, unless they only count its rows."""
    names = frame.attribute("row.names") or frame.attribute("rownames")
    # R stores 1, 2, ..., n as (NA, -n).
    return [] if names.kind == "INT" and np.isnan(names.numbers()[:1]).any() else names.names()


def count_rows(frame: RValue) -> int:
    """Return the number of rows of a data frame."""
    if frame.attribute("nrows"):
        count = int(frame.attribute("nrows").numbers()[0])
    else:
        count = len(row_names(frame)) or int(np.abs(frame.attribute("row.names").numbers()[1:]).sum())
    Options().check_size(BYTES_PER_ID * count)
    return count


def read_frame(frame: RValue, ids: list[str]) -> pd.DataFrame:
    """Convert a data frame, or NULL, whose rows have these IDs."""
    return frame_of(frame_columns(frame, len(ids)), ids)


def frame_columns(frame: RValue, n_rows: int, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yield the columns, with nested frames and matrices flattened as R's `as.data.frame` does."""
    for name, value in frame.items():
        if is_frame(value) and depth < DEEPEST_NESTING:
            yield from ((f"{name}.{inner}", column) for inner, column in frame_columns(value, n_rows, depth + 1))
        elif is_matrix(value) and value.kind != "S4":
            columns = read_matrix(value, Options()).T
            inner_names = dimnames(value, 1) or range(1, len(columns) + 1)
            for inner, column in zip(inner_names, columns, strict=True):
                yield (f"{name}.{inner}" if len(columns) > 1 else name), column
        elif (column := read_vector(value)) is None:
            warn(f"The column {name!r} is left out: a {value.description} does not fit into a table.")
        elif len(column) != n_rows:
            warn(f"The column {name!r} is left out: it has {len(column):,} entries for {n_rows:,} rows.")
        else:
            yield name, column


def read_vector(value: RValue) -> Any:
    """Convert a column. A list of vectors becomes text; what has no tabular form gives `None`."""
    classes = value.classes
    if "factor" in classes:
        return _categories(value.attribute("levels").strings(), value.numbers(), "ordered" in classes)
    if value.attribute("levels") and value.attribute("index"):  # S4Vectors' Factor
        levels = read_vector(value.attribute("levels"))
        return (
            None
            if levels is None
            else _categories([name or None for name in id_texts(levels)], value.attribute("index").numbers())
        )
    if "Rle" in classes and value.attribute("values").kind != "S4":
        lengths = value.attribute("lengths").numbers()
        Options().check_size(8 * lengths.sum(dtype=float))
        return read_vector(value.attribute("values")).repeat(lengths)
    if "Date" in classes or "POSIXct" in classes:
        # As text, because AnnData cannot save times.
        seconds = value.numbers().astype(float) * (86_400 if "Date" in classes else 1)
        times = np.where(np.isfinite(seconds), seconds, np.nan).astype("datetime64[s]")
        texts = np.datetime_as_string(times, unit="D" if "Date" in classes else "s", timezone="UTC")
        return text_column([None if text == "NaT" else str(text) for text in texts])
    if "integer64" in classes:
        whole = value.node.value.view(np.int64)
        return nullable(pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min))
    if value.kind == "STR":
        return text_column(value.strings())
    if value.kind == "REAL":
        return value.numbers()
    if value.kind in ("INT", "LGL"):
        return nullable(pd.array(value.numbers(), dtype="Int64" if value.kind == "INT" else "boolean"))
    if value.kind == "VEC" and not is_frame(value):
        return text_column([";".join(member.names()) or None for _, member in value.items()])
    if (joined := value.attribute("unlistData")).kind in ("STR", "INT", "REAL"):
        members, ends = joined.names(), value.attribute("partitioning", "end").numbers().tolist()
        return text_column([";".join(members[start:end]) or None for start, end in zip([0, *ends], ends, strict=False)])
    return None


def _categories(levels: Sequence[str | None], numbers: np.ndarray, ordered: bool = False) -> pd.Categorical:
    # addNA() makes NA a level, and old R allowed a level twice.
    categories = {level: None for level in levels if level is not None}
    code_of = {level: code for code, level in enumerate(categories)}
    codes = np.array([-1, *(-1 if level is None else code_of[level] for level in levels)])
    stored = np.nan_to_num(numbers).astype(np.intp)
    return pd.Categorical.from_codes(codes[stored], pd.Index(list(categories)), ordered=ordered)
