"""A row of the network as one LLVM vector, so that sums of rows stay in SIMD registers.

A lane is one element of such a vector, and holds one neuron.
numba widens 16-bit arithmetic to 64 bits, which would make plain loops several times slower.
The vectors are generic: LLVM splits them to fit whatever processor it compiles for.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core.datamodel import models
from numba.core.datamodel.registry import register_default

from thera_bots.santorini_search.intrinsics import cgutils, primitive, types

WIDTH = 128
ONE = 255
"""The value of a fully active neuron."""


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(name=f"Lanes({element})")


@register_default(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        element = manager.lookup(lanes.element).get_value_type()
        vector = ir.VectorType(element, WIDTH)
        super().__init__(manager, lanes, vector)  # type: ignore[no-untyped-call]


def _row_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    rows = signature.args[0]
    data = context.make_array(rows)(context, builder, args[0]).data
    vector = context.get_value_type(_Lanes(rows.dtype))
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [args[1]])


@primitive
def load(_: Any, rows: Any, index: Any) -> Any:
    """`rows[index]`, of a contiguous array whose rows are `WIDTH` long."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, args), align=2)

    return _Lanes(rows.dtype)(rows, types.int64), generate


@primitive
def store(_: Any, rows: Any, index: Any, lanes: Any) -> Any:
    """`rows[index] = lanes`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _row_pointer(context, builder, signature, args), align=2)
        return context.get_dummy_value()

    return types.none(rows, types.int64, lanes), generate


def _lanewise(on_integers: str, on_floats: str) -> Callable[..., Any]:
    def operation(_: Any, left: Any, right: Any) -> Any:
        name = on_floats if isinstance(left.element, types.Float) else on_integers
        return left(left, right), lambda _, builder, __, args: getattr(builder, name)(*args)

    return primitive(operation)


add = _lanewise("add", "fadd")
subtract = _lanewise("sub", "fsub")


@primitive
def activate(_: Any, sums: Any, weights: Any) -> Any:
    """`sum(clip(sums, 0, ONE) ** 2 * weights)`, for 16-bit lanes and weights within ±127."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        active, weight = args
        for comparison, limit in (("<", 0), (">", ONE)):
            limits = ir.Constant(active.type, [limit] * WIDTH)
            active = builder.select(builder.icmp_signed(comparison, active, limits), limits, active)
        wide = ir.VectorType(ir.IntType(32), WIDTH)
        weighted = builder.sext(builder.mul(active, weight), wide)
        products = builder.mul(weighted, builder.sext(active, wide))
        total = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(wide.element, [wide]),
            f"llvm.vector.reduce.add.v{WIDTH}i32",
        )
        return builder.sext(builder.call(total, [products]), ir.IntType(64))

    return types.int64(sums, weights), generate
