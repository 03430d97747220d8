"""R's serialisation format, parsed by rdata into a tree of inert records. Nothing is evaluated."""

import re
import struct
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from rdata.parser import DEFAULT_ALTREP_MAP, RObject, RObjectInfo, RObjectType
from rdata.parser._xdr import ParserXDR

from .._files import Options, SizeLimitError, open_unpacked
from .value import RValue, node_info, null_node

PAIRLIST, CALL, BYTECODE, SHARED_CALL_REFERENCE, SHARED_CALL = 2, 6, 21, 243, 244
CALL_WITH_ATTRIBUTES = (239, 240)
WEAK_REFERENCE, RAW, PERSISTENT, PACKAGE, BASE_NAMESPACE, UNBOUND = NOT_IN_RDATA = (23, 24, 247, 248, 250, 252)
# Closures, promises, calls, dots, and references, which keep their index in the place of flags
CAN_HAVE_TAG = (3, 5, CALL, 17, 255)
HAS_ATTRIBUTES, HAS_TAG = 1 << 9, 1 << 10
BYTES_PER_STRING = 300
INTEGER = struct.Struct(">i")
NA_INTEGER = -(2**31)
# What Python, NumPy and rdata raise on bytes that are not what the format promises
DAMAGE = (ArithmeticError, AssertionError, AttributeError, EOFError, IndexError, NameError, TypeError, struct.error)


class _Parser(ParserXDR):
    """Checks claimed lengths, and steps over the kinds of object at which rdata stops."""

    def __init__(self, content: Any, start: int, options: Options, constructors: Any) -> None:
        super().__init__(content, expand_altrep=True, altrep_constructor_dict=constructors)
        self.file.seek(start)
        self.options = options

    def parse_int(self) -> int:
        return INTEGER.unpack(self.file.read(4))[0]

    def _parse_array_values(self, dtype: Any, length: int) -> np.ndarray:
        if length == -1:
            length = (self.parse_int() << 32) + (self.parse_int() & 0xFFFFFFFF)
        self.options.check_size(length * np.dtype(dtype).itemsize)
        values = self._read_numbers(dtype, length) if length else np.empty(0, dtype)
        if len(values) != length:
            raise EOFError
        return values

    def _read_numbers(self, dtype: Any, length: int) -> np.ndarray:
        return super()._parse_array_values(dtype, length)

    def parse_R_object(self, reference_list: Any = None, *_: Any, **__: Any) -> RObject:
        references = [] if reference_list is None else reference_list
        flags = self._peek()
        kind = flags & 0xFF
        if kind == PAIRLIST:
            return self._parse_pairlist(references)
        if flags & HAS_TAG and kind not in CAN_HAVE_TAG:
            raise ValueError("misplaced tag")
        if kind not in NOT_IN_RDATA:
            return super().parse_R_object(references)
        self.parse_int()
        if kind == RAW:
            raw = self._parse_array(np.uint8)
            attributes = self.parse_R_object(references) if flags & HAS_ATTRIBUTES else None
            return RObject(node_info(RObjectType.RAW), raw, attributes)
        if kind in (PERSISTENT, PACKAGE):
            self.parse_int()
            self._parse_vector_value(references)
        if kind in (PERSISTENT, PACKAGE, WEAK_REFERENCE):
            references.append(null_node())
        if flags & HAS_ATTRIBUTES:
            self.parse_R_object(references)
        return null_node()

    def _peek(self) -> int:
        position = self.file.tell()
        flags = self.parse_int()
        self.file.seek(position)
        return flags

    def _parse_pairlist(self, references: list[RObject]) -> RObject:
        """Parse in a loop, as a workspace may hold more objects than Python allows nested calls."""
        links = []
        while self._peek() & 0xFF == PAIRLIST:
            flags = self.parse_int()
            attributes = self.parse_R_object(references) if flags & HAS_ATTRIBUTES else None
            tag = self.parse_R_object(references) if flags & HAS_TAG else None
            links.append((self.parse_R_object(references), attributes, tag))
        rest = self.parse_R_object(references)
        for value, attributes, tag in reversed(links):
            rest = RObject(node_info(RObjectType.LIST), (value, rest), attributes, tag)
        return rest

    def _parse_bytecode(self, reference_list: Any, *_: Any, **__: Any) -> Any:
        """Step over compiled code, which every SummarizedExperiment made before 2020 carries."""
        self.parse_int()
        self.parse_R_object(reference_list)
        n_pending = self.parse_int()
        while n_pending > 0:
            n_pending -= 1
            kind = self.parse_int()
            if kind == SHARED_CALL:
                self.parse_int()
                kind = self.parse_int()
            if kind == SHARED_CALL_REFERENCE:
                self.parse_int()
                continue
            if kind in CALL_WITH_ATTRIBUTES:
                self.parse_R_object(reference_list)
            self.parse_R_object(reference_list)  # a call's tag, nested code or a constant
            if kind == BYTECODE:
                n_pending += self.parse_int()
            elif kind in (PAIRLIST, CALL, *CALL_WITH_ATTRIBUTES):
                n_pending += 2


class _TextParser(_Parser):
    """The same format with a line for each item, which `ascii = TRUE` and `ascii = NA` write."""

    def parse_int(self) -> int:
        return _integer(self.file.readline())

    def _read_numbers(self, dtype: Any, length: int) -> np.ndarray:
        kind = np.dtype(dtype).kind
        if kind == "c":
            return self._read_numbers(np.float64, 2 * length).view(dtype)
        converters: dict[str, Any] = {"i": _integer, "u": partial(int, base=16), "f": _double}
        return np.fromiter(map(converters[kind], islice(self.file, length)), dtype)

    def parse_string(self, length: int) -> bytes:
        # Bytes outside ASCII are octal escapes, which this codec turns into the characters of the same number.
        text = self.file.readline()[:-1].replace(rb"\?", b"?").decode("unicode_escape").encode("latin-1")
        if len(text) != length:
            raise EOFError
        return text


def _integer(line: bytes) -> int:
    return NA_INTEGER if line == b"NA\n" else int(line)


def _double(line: bytes) -> float:
    return np.nan if line == b"NA\n" else float.fromhex(line.decode()) if b"x" in line else float(line)


class _Expansion:
    """R stores 1:n as three numbers and as.character(x) as x. Expanded, they count towards the limit."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.n_bytes = 0.0
        self.constructors = {
            **DEFAULT_ALTREP_MAP,
            b"compact_intseq": partial(self._sequence, RObjectType.INT, np.int32),
            b"compact_realseq": partial(self._sequence, RObjectType.REAL, np.float64),
            b"deferred_string": self._strings,
        }

    def _count(self, n_bytes: float) -> None:
        self.n_bytes += abs(n_bytes)
        self.options.check_size(self.n_bytes)

    def _sequence(self, kind: RObjectType, dtype: type, state: RObject) -> tuple[RObjectInfo, np.ndarray]:
        length, start, step = map(int, state.value)
        self._count(8 * length)
        return node_info(kind), np.arange(start, start + length * step, step, dtype=dtype)

    def _strings(self, state: RObject) -> tuple[RObjectInfo, list[RObject]]:
        numbers = RValue(state.value[0], "utf-8")
        self._count(BYTES_PER_STRING * len(numbers.node.value))
        if numbers.kind == "INT":
            texts = [name.encode() for name in numbers.names()]
        else:
            texts = [node.value for node in DEFAULT_ALTREP_MAP[b"deferred_string"](state)[1]]
        info = node_info(RObjectType.CHAR)
        strings = [RObject(info, None if text in (b"NA", b"nan") else text, None) for text in texts]
        return node_info(RObjectType.STR), strings


def parse_r_file(path: Path, options: Options) -> RValue:
    """Parse an .rds file to its object, or an .RData file to the pairlist of its objects."""
    with open_unpacked(path) as stream:
        content = stream.read()
    if re.match(rb"(RDA.\r\n)?A\r\n", content):
        content = content.replace(b"\r\n", b"\n")
    start = 5 if content.startswith(b"RD") else 0
    try:
        parser = {b"X\n": _Parser, b"A\n": _TextParser}[content[start : start + 2]]
        parsed = parser(content, start + 2, options, _Expansion(options).constructors).parse_all()
    except SizeLimitError:
        raise
    except (NotImplementedError, KeyError, RecursionError) as error:
        raise ValueError(
            f"It holds R objects that cannot be read without R ({error}). In R, save only the expression "
            "data, with saveRDS(object, file, version = 2)."
        ) from error
    except (*DAMAGE, ValueError) as error:
        raise ValueError("The R file is truncated or damaged. Get it again.") from error
    native = (parsed.extra.encoding or "").lower()
    return RValue(parsed.object, native if native.startswith(("cp125", "cp93", "iso", "latin")) else "utf-8")
