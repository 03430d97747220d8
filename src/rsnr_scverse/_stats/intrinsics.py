"""Two primitives for kernels that handle millions of short runs, where their plain forms cost a third of the time."""

from typing import Any

from numba import types
from numba.extending import intrinsic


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
