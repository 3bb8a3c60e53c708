"""Moving SIMD vectors to and from arrays whose last axis is contiguous.

An index is an integer or a tuple of them, never negative. Under ``NUMBA_BOUNDSCHECK=1`` every lane
is checked, as Numba checks ordinary indexing.
"""

from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fastsom.runtime.jit import config
from fastsom.runtime.simd import LANES, VectorType, broadcast, call, primitive, shuffle, suffix

type _Any = Any
_cgutils: _Any = cgutils
_INT32 = ir.IntType(32)
_INT64 = ir.IntType(64)

#: The side of the square that `transpose` turns.
SQUARE = 8


def _address(
    context: _Any, builder: _Any, kinds: _Any, values: _Any, count: _Any | None = None
) -> _Any:
    """Emit the address of ``array[index]``, from which `count` elements will be touched."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    if isinstance(kinds[1], types.BaseTuple):
        parts = zip(_cgutils.unpack_tuple(builder, values[1]), cast(_Any, kinds[1]), strict=True)
    else:
        parts = zip([values[1]], [kinds[1]], strict=True)
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    if config.BOUNDSCHECK and count is not None:
        shape = _cgutils.unpack_tuple(builder, array.shape)
        last = builder.add(index[-1], builder.sub(count, _INT64(1)))
        for position, length in [*zip(index, shape, strict=True), (last, shape[-1])]:
            negative = builder.icmp_signed("<", position, _INT64(0))
            _cgutils.do_boundscheck(
                context, builder, builder.select(negative, length, position), length
            )
    return _cgutils.get_item_pointer(context, builder, kinds[0], array, index)


def _read(builder: _Any, address: _Any, vector: _Any) -> _Any:
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=1, typ=vector)


def _write(builder: _Any, address: _Any, value: _Any) -> None:
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)


@primitive
def register_pair(_: _Any, array: _Any) -> _Any:
    """Return, as a constant, the number of an array's elements that fill two registers."""
    count = 2 * LANES * 32 // array.dtype.bitwidth
    return types.literal(count)(array), lambda *_: _INT64(count)  # type: ignore[no-untyped-call]


@primitive
def load(_: _Any, array: _Any, index: _Any, lanes: _Any) -> _Any:
    """Read a constant number of lanes, starting at ``array[index]``."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    result = VectorType(array.dtype, lanes.literal_value)

    def emit(context: _Any, builder: _Any, signature: _Any, values: _Any) -> _Any:
        address = _address(context, builder, signature.args, values, values[2])
        return _read(builder, address, context.get_value_type(result))

    return result(array, index, lanes), emit


@primitive
def load_part(_: _Any, array: _Any, index: _Any, lanes: _Any) -> _Any:
    """Read as `load` does, with zeros in the lanes that lie past the end of the row."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    count = lanes.literal_value
    result = VectorType(array.dtype, count)

    def emit(context: _Any, builder: _Any, signature: _Any, values: _Any) -> _Any:
        vector = context.get_value_type(result)
        address = _address(context, builder, signature.args, values, _INT64(1))
        shape = context.make_array(array)(context, builder, values[0]).shape
        column = builder.extract_value(values[1], array.ndim - 1) if array.ndim > 1 else values[1]
        left = builder.sub(builder.extract_value(shape, array.ndim - 1), column)
        loaded = _cgutils.alloca_once(builder, vector)
        with builder.if_else(builder.icmp_signed(">=", left, _INT64(count))) as (whole, part):
            with whole:
                builder.store(_read(builder, address, vector), loaded)
            with part:
                numbers = ir.Constant(ir.VectorType(_INT32, count), list(range(count)))
                limit = broadcast(builder, builder.trunc(left, _INT32), count)
                operands = _INT32(1), builder.icmp_signed("<", numbers, limit), vector(None)
                name = f"llvm.masked.load.{suffix(vector)}.p0"
                builder.store(call(builder, name, vector, address, *operands), loaded)
        return builder.load(loaded)

    return result(array, index, lanes), emit


@primitive
def store(_: _Any, array: _Any, index: _Any, vector: _Any) -> _Any:
    """Write a vector, starting at ``array[index]``."""
    if vector.dtype != array.dtype:
        return None

    def emit(context: _Any, builder: _Any, signature: _Any, values: _Any) -> None:
        address = _address(context, builder, signature.args, values, _INT64(vector.lanes))
        _write(builder, address, values[2])

    return types.void(array, index, vector), emit


@primitive
def item(_: _Any, array: _Any, index: _Any) -> _Any:
    """Read ``array[index]`` without the test for a negative index, which slows inner loops."""

    def emit(context: _Any, builder: _Any, signature: _Any, values: _Any) -> _Any:
        return builder.load(_address(context, builder, signature.args, values, _INT64(1)))

    return array.dtype(array, index), emit


@primitive
def put(_: _Any, array: _Any, index: _Any, value: _Any) -> _Any:
    """Write ``array[index]``, as `item` reads it."""

    def emit(context: _Any, builder: _Any, signature: _Any, values: _Any) -> None:
        builder.store(values[2], _address(context, builder, signature.args, values, _INT64(1)))

    return types.void(array, index, array.dtype), emit


@primitive
def gather(_: _Any, array: _Any, indices: _Any) -> _Any:
    """Read the elements of a 1-D array that a vector of indices names."""
    result = VectorType(array.dtype, indices.lanes)

    def emit(context: _Any, builder: _Any, signature: _Any, values: _Any) -> _Any:
        vector = ir.Constant(context.get_value_type(result), ir.Undefined)
        for lane in map(_INT32, range(indices.lanes)):
            operands = values[0], builder.extract_element(values[1], lane)
            address = _address(context, builder, (array, types.uint32), operands, _INT64(1))
            vector = builder.insert_element(vector, builder.load(address), lane)
        return vector

    return result(array, indices), emit


@primitive
def prefetch(_: _Any, array: _Any, index: _Any) -> _Any:
    """Ask for the cache line of ``array[index]``. An index past the end is harmless."""

    def emit(context: _Any, builder: _Any, signature: _Any, values: _Any) -> None:
        address = _address(context, builder, signature.args, values)
        address = builder.bitcast(address, _cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT32(0), _INT32(3), _INT32(1))

    return types.void(array, index), emit


@primitive
def transpose(_: _Any, vectors: _Any) -> _Any:
    """Turn a tuple of `SQUARE` vectors of `SQUARE` lanes, so that rows become columns."""
    # Three rounds, each of which x86 does with one instruction per vector.
    rounds = [
        (1, (0, 8, 1, 9, 4, 12, 5, 13), (2, 10, 3, 11, 6, 14, 7, 15)),
        (2, (0, 1, 8, 9, 4, 5, 12, 13), (2, 3, 10, 11, 6, 7, 14, 15)),
        (4, (0, 1, 2, 3, 8, 9, 10, 11), (4, 5, 6, 7, 12, 13, 14, 15)),
    ]

    def emit(context: _Any, builder: _Any, signature: _Any, values: _Any) -> _Any:
        rows = _cgutils.unpack_tuple(builder, values[0])
        for distance, low, high in rounds:
            for i in (i for i in range(SQUARE) if not i & distance):
                pair = rows[i], rows[i + distance]
                rows[i], rows[i + distance] = (shuffle(builder, *pair, p) for p in (low, high))
        return context.make_tuple(builder, vectors, [rows[i] for i in (0, 2, 1, 3, 4, 6, 5, 7)])

    return vectors(vectors), emit
