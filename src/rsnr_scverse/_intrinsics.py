"""Primitives that numba lacks, without which the hottest kernels take a third longer."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

unsigned = cast(Callable[[Any], int], np.uint64)
"""An index of this type is not checked for being negative."""
signed = cast(Callable[[Any], int], np.int64)
"""A constant of this type does not get a compilation of its own."""

intrinsic = cast(Callable[[Any], Callable[..., Any]], extending.intrinsic)


@intrinsic
def choose(typing_context: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Choose a value without a branch, which the compiler would otherwise bring back into a binary search."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return if_true(types.boolean, if_true, if_true), generate


@intrinsic
def window(typing_context: Any, vector: Any, start: Any, length: Any) -> Any:
    """Return `vector[start : start + length]` of a contiguous vector, unchecked. For lean kernels only."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(vector)(context, builder, arguments[0])
        view.data = builder.gep(view.data, [arguments[1]])
        view.nitems, view.shape = arguments[2], builder.insert_value(view.shape, arguments[2], 0)
        return view._getvalue()

    return vector(vector, types.intp, types.intp), generate


@intrinsic
def prefetch(typing_context: Any, vector: Any, index: Any) -> Any:
    """Start to load an element into the cache. An index out of range does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.gep(context.make_array(vector)(context, builder, arguments[0]).data, [arguments[1]])
        hint = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        read_keep_data = [cgutils.int32_t(flag) for flag in (0, 3, 1)]
        function = cgutils.get_or_insert_function(builder.module, hint, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *read_keep_data])

    return types.void(vector, types.intp), generate
