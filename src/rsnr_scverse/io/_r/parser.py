"""R's serialisation format, parsed by rdata into a tree of inert records. Nothing is evaluated."""

import struct
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rdata.parser import DEFAULT_ALTREP_MAP, RObject, RObjectInfo, RObjectType, parse_data
from rdata.parser._xdr import ParserXDR

from .._files import Options, SizeLimitError, open_unpacked
from .value import RValue, node_info, null_node

PAIRLIST, CALL, BYTECODE, SHARED_CALL_REFERENCE, SHARED_CALL = 2, 6, 21, 243, 244
CALL_WITH_ATTRIBUTES = (239, 240)
WEAK_REFERENCE, RAW, PERSISTENT, PACKAGE, BASE_NAMESPACE, UNBOUND = SKIPPED = (23, 24, 247, 248, 250, 252)
# Closures, promises, calls, dots, and references, which keep their index in the place of flags
CAN_HAVE_TAG = (3, 5, CALL, 17, 255)
HAS_ATTRIBUTES, HAS_TAG = 1 << 9, 1 << 10
BYTES_PER_STRING = 300
INTEGER = struct.Struct(">i")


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
        values = super()._parse_array_values(dtype, length) if length else np.empty(0, dtype)
        if len(values) != length:
            raise EOFError
        return values

    def parse_R_object(self, reference_list: Any = None, *_: Any, **__: Any) -> RObject:
        references = [] if reference_list is None else reference_list
        flags = self._peek()
        kind = flags & 0xFF
        if kind == PAIRLIST:
            return self._parse_pairlist(references)
        if flags & HAS_TAG and kind not in CAN_HAVE_TAG:
            raise ValueError("misplaced tag")
        if kind not in SKIPPED:
            return super().parse_R_object(references)
        self.parse_int()
        if kind == RAW:
            self._parse_array(np.uint8)
        elif kind in (PERSISTENT, PACKAGE):
            self.parse_int()
            self._parse_vector_value(references)
        if kind in (PERSISTENT, PACKAGE, WEAK_REFERENCE):
            references.append(null_node())
        if flags & HAS_ATTRIBUTES:
            self.parse_R_object(references)
        return null_node()

    def _peek(self) -> int:
        flags = self.parse_int()
        self.file.seek(-4, 1)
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
    is_workspace = content.startswith(b"RD")
    start = 5 if is_workspace else 0
    constructors: Any = _Expansion(options).constructors
    try:
        if content.startswith(b"X\n", start):
            parsed = _Parser(content, start + 2, options, constructors).parse_all()
        else:
            extension = ".rda" if is_workspace else ".rds"
            parsed = parse_data(content, altrep_constructor_dict=constructors, extension=extension)
    except SizeLimitError:
        raise
    except (NotImplementedError, KeyError, RecursionError) as error:
        raise ValueError(
            f"It holds R objects that cannot be read without R ({error}). In R, save only the expression "
            "data, with saveRDS(object, file, version = 2)."
        ) from error
    except (
        EOFError,
        struct.error,
        AssertionError,
        AttributeError,
        IndexError,
        TypeError,
        ValueError,
    ) as error:
        raise ValueError("The R file is truncated or damaged. Get it again.") from error
    native = (parsed.extra.encoding or "").lower()
    return RValue(parsed.object, native if native.startswith(("cp125", "cp93", "iso", "latin")) else "utf-8")
