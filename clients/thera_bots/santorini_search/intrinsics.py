"""The few operations that the search needs and numba lacks."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any, cast

import llvmlite.binding
import numba.core.cgutils
import numba.core.types
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

# numba's own internals are only partly annotated.
cgutils: Any = numba.core.cgutils
types: Any = numba.core.types

# A numpy record. Compiled code gets it as one pointer, with every array's shape known.
Record = Any


def primitive(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation by its LLVM code, as `numba.extending.intrinsic` does."""
    return cast(Callable[..., Any], intrinsic(definition))


@primitive
def _count(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@primitive
def _lowest(_: Any, bits: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), generate


@primitive
def _recurse(_: Any, *arguments: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        values = cgutils.unpack_tuple(builder, args[0])
        call = context.call_conv.call_function
        return call(builder, builder.function, types.int64, arguments, values)[1]

    return types.int64(types.StarArgTuple.from_types(arguments)), generate


# The interpreter's own monotonic clock needs no GIL, and exists on every platform.
_CLOCK_FILLS_ARGUMENT = sys.version_info >= (3, 13)
_CLOCK = "PyTime_MonotonicRaw" if _CLOCK_FILLS_ARGUMENT else "_PyTime_GetMonotonicClock"
llvmlite.binding.add_symbol(
    "thera_clock", ctypes.cast(getattr(ctypes.pythonapi, _CLOCK), ctypes.c_void_p).value
)


@primitive
def _monotonic_ns(_: Any) -> Any:
    def generate(_: Any, builder: Any, *__: Any) -> Any:
        int64 = ir.IntType(64)
        if not _CLOCK_FILLS_ARGUMENT:
            kind = ir.FunctionType(int64, [])
            clock = cgutils.get_or_insert_function(builder.module, kind, "thera_clock")
            return builder.call(clock, [])
        kind = ir.FunctionType(ir.IntType(32), [int64.as_pointer()])
        clock = cgutils.get_or_insert_function(builder.module, kind, "thera_clock")
        result = cgutils.alloca_once(builder, int64)
        builder.call(clock, [result])
        return builder.load(result)

    return types.int64(), generate


as_int64 = cast("Callable[[Any], int]", np.int64)
"""A plain 64-bit integer. For a narrower one, or a constant, numba compiles a callee again."""

count: Callable[[int], int] = _count
"""The number of set bits."""

lowest: Callable[[int], int] = _lowest
"""The index of the lowest set bit. There must be one."""

recurse: Callable[..., int] = _recurse
"""Call the enclosing function, which returns an integer, with arguments of the same types.

For a call by name, numba infers the whole function's types again at each call site, which
doubles the time that the search takes to compile.
"""

monotonic_ns: Callable[[], int] = _monotonic_ns
"""`time.monotonic_ns` for compiled code."""
