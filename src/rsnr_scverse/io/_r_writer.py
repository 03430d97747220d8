"""Python values in R's serialisation format (version 2, XDR), as "R Internals" describes it.

rdata's writer has no S4 objects, which sparse matrices are, and no missing values in factors.
"""

import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from io import BufferedIOBase
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

SYMBOL, PAIR, CHARACTERS, LOGICAL, INTEGER, DOUBLE, STRINGS, LIST, S4, NULL = (
    1,
    2,
    9,
    10,
    13,
    14,
    16,
    19,
    25,
    254,
)
IS_OBJECT, HAS_ATTRIBUTES, HAS_TAG, UTF8, IS_S4, ASCII = 1 << 8, 1 << 9, 1 << 10, 1 << 15, 1 << 16, 1 << 18
NA_INTEGER = -(2**31)
NA_DOUBLE_BITS = 0x7FF00000000007A2
VALUES_PER_WRITE = 1 << 20


@dataclass
class Node:
    """An R object: its type, its elements and its attributes, which are converted as they are written."""

    kind: int
    elements: Any = ()
    attributes: dict[str, Any] = field(default_factory=dict)


def write_r_object(stream: BufferedIOBase, value: object) -> None:
    """Write what `readRDS` reads."""
    stream.write(b"X\n" + struct.pack(">3i", 2, 0x040200, 0x020300))
    _write(stream, value)


def matrix_node(values: Any, rows: Iterable[str] | None = None, columns: Iterable[str] | None = None) -> Node:
    """Make a dense matrix, or a dgCMatrix, with its row and column names."""
    names = Node(LIST, [None if ids is None else _strings(ids) for ids in (rows, columns)])
    if not sparse.issparse(values):
        node = _vector(np.asarray(values).ravel(order="F"))
        node.attributes |= {"dim": np.array(values.shape), "dimnames": names}
        return node
    csc = sparse.csc_matrix(values, dtype=np.float64, copy=True)
    csc.sum_duplicates()  # also sorts the indices, which R requires
    slots = {"i": csc.indices, "p": csc.indptr, "Dim": np.array(csc.shape), "Dimnames": names, "x": csc.data}
    name = Node(STRINGS, ["dgCMatrix"], {"package": "Matrix"})
    return Node(S4, attributes=slots | {"factors": Node(LIST), "class": name})


def _node(value: Any) -> Node:
    if isinstance(value, Node):
        return value
    if isinstance(value, Mapping):
        return Node(LIST, list(value.values()), {"names": _strings(value)})
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = pd.DataFrame({name: value[name].ravel() for name in value.dtype.names})
    if isinstance(value, pd.DataFrame):
        return _data_frame(value)
    if sparse.issparse(value) or (isinstance(value, np.ndarray) and value.ndim == 2):
        return matrix_node(value)
    if isinstance(value, np.ndarray) and value.ndim > 2:
        node = _vector(value.ravel(order="F"))
        node.attributes["dim"] = np.array(value.shape)
        return node
    if isinstance(value, list | tuple) and not all(map(pd.api.types.is_scalar, value)):
        return Node(LIST, value)
    if pd.api.types.is_scalar(value) or (isinstance(value, np.ndarray) and value.ndim == 0):
        return _vector(np.atleast_1d(value))
    if isinstance(value, list | tuple | np.ndarray | pd.Series | pd.Index | pd.Categorical):
        return _vector(value)
    raise TypeError(f"A {type(value).__name__} has no counterpart in R. Remove it from adata.uns first.")


def _data_frame(frame: pd.DataFrame) -> Node:
    if not frame.index.is_unique or frame.index.nlevels > 1:
        frame = frame.reset_index(allow_duplicates=True)
    numbered = pd.api.types.is_integer_dtype(frame.index)
    row_names = Node(INTEGER, np.array([NA_INTEGER, -len(frame)])) if numbered else _strings(frame.index)
    attributes = {"names": _strings(frame.columns), "class": "data.frame", "row.names": row_names}
    return Node(LIST, [column for _, column in frame.items()], attributes)


def _vector(values: Any) -> Node:
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        return Node(DOUBLE, values)
    column = pd.Series(values, copy=False)
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy(np.int32)
        classes = ["ordered", "factor"] if column.cat.ordered else ["factor"]
        attributes = {"levels": _strings(column.cat.categories), "class": classes}
        return Node(INTEGER, np.where(codes < 0, NA_INTEGER, codes + 1), attributes)
    if column.dtype == object:
        column = column.convert_dtypes()
    kind = column.dtype.kind
    if kind == "b" or (kind in "iu" and column.between(NA_INTEGER + 1, -NA_INTEGER - 1).all()):
        return Node(
            LOGICAL if kind == "b" else INTEGER,
            column.astype("Int32").to_numpy(np.int32, na_value=NA_INTEGER),
        )
    if kind in "iuf":
        return Node(DOUBLE, column.to_numpy(np.float64, na_value=np.nan))
    return Node(STRINGS, [None if absent else str(cell) for cell, absent in zip(column, column.isna(), strict=True)])


def _strings(values: Iterable[object]) -> Node:
    return Node(STRINGS, [str(value) for value in values])


def _characters(text: str | None) -> bytes:
    if text is None:
        return struct.pack(">2i", CHARACTERS, -1)
    encoded = text.replace("\0", "").encode(errors="replace")
    return struct.pack(">2i", CHARACTERS | (ASCII if encoded.isascii() else UTF8), len(encoded)) + encoded


def _write(stream: BufferedIOBase, value: object) -> None:
    if value is None:
        stream.write(struct.pack(">i", NULL))
        return
    node = _node(value)
    flags = node.kind | HAS_ATTRIBUTES * bool(node.attributes) | IS_OBJECT * ("class" in node.attributes)
    if node.kind == S4:
        stream.write(struct.pack(">i", flags | IS_S4))
    elif len(node.elements) >= -NA_INTEGER:
        raise ValueError("A matrix has more than 2^31 values. Write a subset of the samples or genes.")
    else:
        stream.write(struct.pack(">2i", flags, len(node.elements)))
    if node.kind == STRINGS:
        stream.write(b"".join(map(_characters, node.elements)))
    elif node.kind == LIST:
        for element in node.elements:
            _write(stream, element)
    else:
        for start in range(0, len(node.elements), VALUES_PER_WRITE):
            part = node.elements[start : start + VALUES_PER_WRITE].astype(">f8" if node.kind == DOUBLE else ">i4")
            if node.kind == DOUBLE:
                part.view(">u8")[np.isnan(part)] = NA_DOUBLE_BITS
            stream.write(part.tobytes())
    for name, attribute in node.attributes.items():
        stream.write(struct.pack(">2i", PAIR | HAS_TAG, SYMBOL) + _characters(name))
        _write(stream, attribute)
    if node.attributes:
        _write(stream, None)
