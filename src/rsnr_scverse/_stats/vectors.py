"""The two hottest loops' bodies as explicit vector code, which the compiler does not find by itself.

They are portable LLVM vectors, not instructions of one processor.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from .intrinsics import intrinsic

LANES = 8
"""Runs are padded to a multiple of this."""


def _moves(bits: int) -> np.ndarray:
    """Mark the places that take a value from one place further on, and then from two, to close the gaps."""
    moves = np.zeros((2, 4), np.int64)
    for place, chosen in enumerate(k for k in range(4) if bits >> k & 1):
        gap = chosen - place
        moves[0, chosen - 1] -= gap & 1
        moves[1, place] -= gap >> 1
    return moves


MOVES = np.array([_moves(bits) for bits in range(16)])


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, vector: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


@intrinsic
def append_chosen(typing_context: Any, to: Any, end: Any, source: Any, first: Any, bits: Any, moves: Any) -> Any:
    """Copy to `to[end:]` those of four doubles from `source[first]` on whose bits are set; return the new end.

    Four are always read and written. `moves` is `MOVES`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        to_, end_, source_, first_, bits_, moves_ = arguments
        doubles, marks = ir.VectorType(ir.DoubleType(), 4), ir.VectorType(bits_.type, 4)
        four = builder.load(_address(context, builder, source, source_, first_, doubles), align=8)
        for stage, further in enumerate([[1, 2, 3, 3], [2, 3, 2, 3]]):
            row = builder.add(builder.mul(bits_, bits_.type(8)), bits_.type(4 * stage))
            moved = builder.load(_address(context, builder, moves, moves_, row, marks), align=8)
            shifted = builder.shuffle_vector(four, four, ir.VectorType(cgutils.int32_t, 4)(further))
            four = builder.select(builder.icmp_signed("<", moved, marks(None)), shifted, four)
        builder.store(four, _address(context, builder, to, to_, end_, doubles), align=8)
        return builder.add(end_, builder.ctpop(bits_))

    return types.intp(to, types.intp, source, types.intp, types.intp, moves), generate


@intrinsic
def weighted_powers(typing_context: Any, run: Any, centre: Any, scale: Any, bound: Any, terms: Any) -> Any:
    """Sum w × z ** k for k from 0 to 4, over a run padded to `LANES`, in the precision of `terms`.

    z is (run − centre) × scale, kept within ± bound; w is the polynomial in z² with these terms, highest first,
    squared once for each term.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number, width = context.get_value_type(terms.dtype), 256 // terms.dtype.bitwidth
        vector = ir.VectorType(number, width)

        def repeated(value: Any) -> Any:
            first = builder.insert_element(ir.VectorType(value.type, width)(None), value, cgutils.int32_t(0))
            return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, width)(None))

        def times(left: Any, right: Any) -> Any:
            return builder.fmul(left, right, flags=("contract",))

        def plus(left: Any, right: Any) -> Any:
            return builder.fadd(left, right, flags=("contract",))

        centres, scales, high = map(repeated, arguments[1:4])
        low, factors = builder.fneg(high), [repeated(term) for term in cgutils.unpack_tuple(builder, arguments[4])]
        sums = [cgutils.alloca_once(builder, vector, zfill=True) for _ in range(5)]
        length = context.make_array(run)(context, builder, arguments[0]).nitems
        with cgutils.for_range_slice(builder, length.type(0), length, length.type(width)) as (index, _):
            values = builder.load(_address(context, builder, run, arguments[0], index, centres.type), align=8)
            z = times(builder.fsub(values, centres), scales)
            z = z if z.type == vector else builder.fptrunc(z, vector)
            z = builder.select(builder.fcmp_ordered("<", z, high), z, high)
            z = builder.select(builder.fcmp_ordered(">", z, low), z, low)
            square, weight = times(z, z), factors[0]
            for factor in factors[1:]:
                weight = plus(times(weight, square), factor)
            for _ in factors:
                weight = times(weight, weight)
            second = times(weight, square)
            for total, term in zip(
                sums, [weight, times(weight, z), second, times(second, z), times(second, square)], strict=True
            ):
                builder.store(plus(builder.load(total), term), total)
        name = f"llvm.vector.reduce.fadd.v{width}f{terms.dtype.bitwidth}"
        add_lanes = cgutils.get_or_insert_function(builder.module, ir.FunctionType(number, [number, vector]), name)
        totals = [
            builder.call(add_lanes, [number(0), builder.load(total)], fastmath=("reassoc", "nsz")) for total in sums
        ]
        return context.make_tuple(
            builder,
            signature.return_type,
            [context.cast(builder, total, terms.dtype, types.float64) for total in totals],
        )

    return types.UniTuple(types.float64, 5)(run, types.float64, types.float64, terms.dtype, terms), generate
