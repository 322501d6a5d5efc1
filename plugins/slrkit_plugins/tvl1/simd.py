"""Short vectors for numba, which LLVM maps to the processor's own instructions.

The auto-vectoriser gives up on stencils that update their arrays in place, and can't keep a
sorting network in registers. These functions exist only inside compiled code. Arithmetic, `min`
and `max` work lane by lane, and a number stands for a vector of its copies. Integers are unsigned.
Nothing checks bounds: an index may run on from one row into the next.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from slrkit_plugins.tvl1 import networks

LANES = 8
"""The float32 values in a vector. It holds twice as many uint16 values."""

_INDEX = ir.IntType(32)
# numba's annotations count the typing context among an intrinsic's arguments.
_intrinsic: Any = extending.intrinsic


class _Vector(types.Type):
    def __init__(self, element: Any, lanes: int) -> None:
        super().__init__(f"{element}x{lanes}")
        self.element, self.lanes = element, lanes


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


_FLOATS = _Vector(types.float32, LANES)


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(lanes))(lanes))


def _as_vector(context: Any, builder: Any, result: _Vector, value: Any, kind: Any) -> Any:
    if kind == result:
        return value
    number = context.cast(builder, value, kind, result.element)
    single = builder.insert_element(context.get_value_type(result)(None), number, _INDEX(0))
    return _shuffle(builder, single, [0] * result.lanes)


def _address(context: Any, builder: Any, signature: Any, values: Any, pointee: Any) -> Any:
    kind, index_kinds = signature.args[:2]
    array = context.make_array(kind)(context, builder, values[0])
    parts = zip(cgutils.unpack_tuple(builder, values[1]), index_kinds, strict=True)
    index = [context.cast(builder, part, part_kind, types.intp) for part, part_kind in parts]
    address = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(address, pointee.as_pointer())


def _read(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointee = context.get_value_type(signature.return_type)
    return builder.load(_address(context, builder, signature, values, pointee), align=1)


def _pick(comparison: str, builder: Any, first: Any, second: Any) -> Any:
    whole = isinstance(first.type.element, ir.IntType)
    compare = builder.icmp_unsigned if whole else builder.fcmp_ordered
    return builder.select(compare(comparison, first, second), first, second)


def _order(builder: Any, first: Any, second: Any) -> tuple[Any, Any]:
    return _pick("<", builder, first, second), _pick(">", builder, first, second)


def _define_binary(function: Any, emit: Callable[..., Any]) -> None:
    @type_callable(function)
    def _(context: Any) -> Any:
        return lambda a, b: next((kind for kind in (a, b) if isinstance(kind, _Vector)), None)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        as_vector = partial(_as_vector, context, builder, signature.return_type)
        return emit(builder, *map(as_vector, values, signature.args))

    for kinds in (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector):
        lower_builtin(function, *kinds)(lower)


_define_binary(operator.add, partial(ir.IRBuilder.fadd, flags=["contract"]))
_define_binary(operator.sub, partial(ir.IRBuilder.fsub, flags=["contract"]))
_define_binary(operator.mul, partial(ir.IRBuilder.fmul, flags=["contract"]))
_define_binary(operator.truediv, ir.IRBuilder.fdiv)
_define_binary(min, partial(_pick, "<"))
_define_binary(max, partial(_pick, ">"))


def _call(name: str, builder: Any, vector: Any) -> Any:
    kind = ir.FunctionType(vector.type, [vector.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])


def _reciprocal(builder: Any, vector: Any) -> Any:
    return builder.fdiv(vector.type([1.0] * LANES), vector)


def _reciprocal_root(builder: Any, vector: Any) -> Any:
    return _reciprocal(builder, _call("llvm.sqrt.v8f32", builder, vector))


def _unary(portable: Callable[..., Any], avx: str | None = None) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _, _, features = context.codegen().magic_tuple()
        if avx and "+avx" in features.split(","):
            return _call(avx, builder, *values)
        return portable(builder, *values)

    return _intrinsic(lambda _, vector: (_FLOATS(vector), emit))


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (vector,) = values
        while (count := vector.type.count) > 1:
            lanes = list(range(count))
            halves = lanes[: count // 2], lanes[count // 2 :]
            vector = combine(builder, *(_shuffle(builder, vector, half) for half in halves))
        return builder.extract_element(vector, _INDEX(0))

    return _intrinsic(lambda _, vector: (vector.element(vector), emit))


floor = _unary(partial(_call, "llvm.floor.v8f32"))
absolute = _unary(partial(_call, "llvm.fabs.v8f32"))
# These two are good to 11 bits with AVX, at a quarter of the cost of dividing, and else exact.
rough_reciprocal = _unary(_reciprocal, avx="llvm.x86.avx.rcp.ps.256")
rough_reciprocal_root = _unary(_reciprocal_root, avx="llvm.x86.avx.rsqrt.ps.256")
total, largest = _reduction(ir.IRBuilder.fadd), _reduction(partial(_pick, ">"))


@_intrinsic
def spread(_: Any, number: Any) -> Any:
    """Copy a number to every lane of a float vector."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_vector(context, builder, _FLOATS, values[0], number)

    return _FLOATS(number), emit


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Read the vector that starts at `array[index]`."""
    return _Vector(array.dtype, LANES * 32 // array.dtype.bitwidth)(array, index), _read


@_intrinsic
def load_four(_: Any, array: Any, index: Any) -> Any:
    """Read the four values that start at `array[index]`."""
    return _Vector(array.dtype, 4)(array, index), _read


@_intrinsic
def load_channels(_: Any, array: Any, index: Any) -> Any:
    """Read LANES groups of four floats from `array[index]` on, as a tuple of four vectors."""
    result = types.UniTuple(_FLOATS, 4)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        block = _read(context, builder, _Vector(array.dtype, 4 * LANES)(array, index), values)
        channels = [_shuffle(builder, block, [*range(c, 4 * LANES, 4)]) for c in range(4)]
        return context.make_tuple(builder, result, channels)

    return result(array, index), emit


@_intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector from `array[index]` on. Floats are truncated to suit an integer array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = values[2]
        if array.dtype != vector.element:
            whole = builder.fptosi(value, ir.VectorType(_INDEX, LANES))
            value = builder.trunc(whole, context.get_value_type(_Vector(array.dtype, LANES)))
        builder.store(value, _address(context, builder, signature, values, value.type), align=1)

    return types.void(array, index, vector), emit


@_intrinsic
def load_as_floats(_: Any, array: Any, index: Any) -> Any:
    """Read the LANES integers that start at `array[index]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = _read(context, builder, _Vector(array.dtype, LANES)(array, index), values)
        return builder.uitofp(whole, context.get_value_type(_FLOATS))

    return _FLOATS(array, index), emit


@_intrinsic
def sort(_: Any, vectors: Any) -> Any:
    """Sort a tuple of vectors, lane by lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        ranked = networks.sort(cgutils.unpack_tuple(builder, values[0]), partial(_order, builder))
        return context.make_tuple(builder, vectors, ranked)

    return vectors(vectors), emit


@_intrinsic
def merge(_: Any, first: Any, second: Any) -> Any:
    """Merge two sorted tuples of vectors. Ranks that go unused cost nothing."""
    result = types.UniTuple(first.dtype, len(first) + len(second))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        one, other = (cgutils.unpack_tuple(builder, value) for value in values)
        ranked = networks.merge(one, other, partial(_order, builder))
        return context.make_tuple(builder, result, ranked)

    return result(first, second), emit
