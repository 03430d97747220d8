"""The one way in which this package compiles a function."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from ._settings import settings

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(**options)(function)
    with suppress(RuntimeError):  # A read-only install with no writable home compiles in each process.
        compiled.enable_caching()
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a function that releases the GIL and is cached on disk."""
    return _compile(function)


def lean_kernel(function: Function) -> Function:
    """Compile a kernel that allocates nothing, so that slices cost no reference counting."""
    return _compile(function, _nrt=False)


def vector_kernel(function: Function) -> Function:
    """Compile a lean kernel whose sums may be reordered into vector lanes. It must never meet NaN."""
    return _compile(function, _nrt=False, forceinline=True, fastmath={"reassoc", "contract", "nnan", "nsz"})


def inline_kernel(function: Function) -> Function:
    """Compile a small lean kernel into its callers, where a call would cost as much as its work."""
    return _compile(function, _nrt=False, forceinline=True)


class _CompileNotice(event.Listener):
    """Says once why a call is slow."""

    said = False

    def on_start(self, compilation: event.Event) -> None:
        ours = compilation.data["dispatcher"].py_func.__module__.startswith("rsnr_scverse.")
        if ours and settings.progress and not self.said:
            self.said = True
            print("rsnr_scverse: compiling kernels, some seconds on first use only.", file=sys.stderr)

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
