"""Arithmetic on 64 integers at once, for kernels. LLVM makes it the widest vector instructions that the processor has.

numba would vectorise a loop over the lanes, but neither keep them in registers nor select them by the bits of a mask.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir  # type: ignore[import-untyped]
from numba import extending, types

LANES = 64

_extending, _types = cast("Any", extending), cast("Any", types)


class Lanes(_types.Type):  # type: ignore[misc, name-defined]
    def __init__(self, integer: Any) -> None:
        self.vector = ir.VectorType(ir.IntType(integer.bitwidth), LANES)
        super().__init__(f"lanes({integer})")


@_extending.register_model(Lanes)
class _Model(_extending.models.PrimitiveModel):  # type: ignore[misc, name-defined]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def _intrinsic(typed: Callable[..., Any]) -> Callable[..., Any]:
    return cast("Callable[..., Any]", _extending.intrinsic(typed))


def _place(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table = signature.args[0]
    start = context.make_array(table)(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(start, Lanes(table.dtype).vector.as_pointer()), [arguments[1]])


@_intrinsic
def load(_: Any, table: Any, at: Any) -> Any:
    """The row `at` of a flat, contiguous table that has a column for each lane."""
    return Lanes(table.dtype)(table, _types.int64), lambda *code: code[1].load(_place(*code), align=1)


@_intrinsic
def store(_: Any, table: Any, at: Any, lanes: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _place(context, builder, signature, arguments), align=1)

    return _types.void(table, _types.int64, Lanes(table.dtype)), write


@_intrinsic
def maximum(_: Any, one: Any, other: Any) -> Any:
    def write(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.select(builder.icmp_signed(">", *arguments), *arguments)

    return one(one, one), write


@_intrinsic
def add_where(_: Any, lanes: Any, mask: Any, amount: Any) -> Any:
    """With the amount added in each lane whose bit is set."""

    def write(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        before, bits, added = arguments
        empty, zeros = ir.Constant(lanes.vector, None), ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        first = builder.insert_element(empty, builder.trunc(added, lanes.vector.element), ir.IntType(32)(0))
        after = builder.add(before, builder.shuffle_vector(first, empty, zeros))
        return builder.select(builder.bitcast(bits, ir.VectorType(ir.IntType(1), LANES)), after, before)

    return lanes(lanes, _types.int64, _types.int64), write
