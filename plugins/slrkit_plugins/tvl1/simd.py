"""Vectors of eight floats for numba, which LLVM maps to the processor's own instructions.

The auto-vectoriser gives up on stencils that update their arrays in place, and can't keep a
sorting network in registers. These functions exist only inside compiled code. Arithmetic, `min`
and `max` work lane by lane, and a number stands for a vector of its copies. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from slrkit_plugins.tvl1 import networks

LANES = 8

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)
_FUSE = ("contract",)


class _Vector(types.Type):
    pass


_vector = _Vector("float32x8")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _FLOATS)


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(lanes))(lanes))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _vector:
        return value
    number = context.cast(builder, value, kind, types.float32)
    single = builder.insert_element(_FLOATS(None), number, _INDEX(0))
    return _shuffle(builder, single, single, [0] * LANES)


def _address(context: Any, builder: Any, signature: Any, values: Any, element: Any) -> Any:
    kind, index_kinds = signature.args[:2]
    array = context.make_array(kind)(context, builder, values[0])
    index = [
        context.cast(builder, value, index_kind, types.intp)
        for value, index_kind in zip(
            cgutils.unpack_tuple(builder, values[1]), index_kinds, strict=True
        )
    ]
    address = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(address, element.as_pointer())


def _call(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [value])


def _pick(comparison: str, builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, first, second), first, second)


def _order(builder: Any, first: Any, second: Any) -> tuple[Any, Any]:
    return _pick("<", builder, first, second), _pick(">", builder, first, second)


def _define_binary(function: Any, emit: Callable[..., Any]) -> None:
    @type_callable(function)
    def _(context: Any) -> Any:
        return lambda first, second: _vector if _vector in (first, second) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *map(partial(_as_vector, context, builder), values, signature.args))

    for kinds in (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector):
        lower_builtin(function, *kinds)(lower)


_define_binary(operator.add, partial(ir.IRBuilder.fadd, flags=_FUSE))
_define_binary(operator.sub, partial(ir.IRBuilder.fsub, flags=_FUSE))
_define_binary(operator.mul, partial(ir.IRBuilder.fmul, flags=_FUSE))
_define_binary(operator.truediv, ir.IRBuilder.fdiv)
_define_binary(min, partial(_pick, "<"))
_define_binary(max, partial(_pick, ">"))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Read the eight floats that start at `array[index]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, _FLOATS), align=4)

    return _vector(array, index), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the eight floats that start at `array[index]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, _FLOATS), align=4)

    return types.void(array, index, vector), emit


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """Copy a number to every lane."""
    return _vector(number), lambda context, builder, _, values: _as_vector(
        context, builder, values[0], number
    )


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    return _vector(vector), lambda _, builder, __, values: _call(
        builder, "llvm.sqrt.v8f32", *values
    )


@intrinsic
def floor(_: Any, vector: Any) -> Any:
    return _vector(vector), lambda _, builder, __, values: _call(
        builder, "llvm.floor.v8f32", *values
    )


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """Add up the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (sums,) = values
        for distance in 4, 2, 1:
            partners = _shuffle(builder, sums, sums, [lane ^ distance for lane in range(LANES)])
            sums = builder.fadd(sums, partners)
        return builder.extract_element(sums, _INDEX(0))

    return types.float32(vector), emit


@intrinsic
def sort(_: Any, vectors: Any) -> Any:
    """Sort a tuple of vectors, lane by lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        ranked = networks.sort(cgutils.unpack_tuple(builder, values[0]), partial(_order, builder))
        return context.make_tuple(builder, vectors, ranked)

    return vectors(vectors), emit


@intrinsic
def merge(_: Any, first: Any, second: Any) -> Any:
    """Merge two sorted tuples of vectors. Ranks that go unused cost nothing."""
    result = types.UniTuple(_vector, len(first) + len(second))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        runs = [cgutils.unpack_tuple(builder, value) for value in values]
        return context.make_tuple(
            builder, result, networks.merge(runs[0], runs[1], partial(_order, builder))
        )

    return result(first, second), emit
