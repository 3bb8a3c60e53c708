"""A SIMD value for Numba kernels: a fixed number of lanes, held in registers.

Vectors are plain LLVM vectors, so a kernel compiles for any CPU; one that is wider than the
hardware's registers takes several. Operators work lane by lane, and a scalar operand fills every
lane. Comparisons give masks, for `where` and `bits`. Nothing here is fast-math: only `fma` may
round differently from the scalar expression.
"""

import itertools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, codegen

from fastsom.runtime.jit import config

type Vector = Any
type _Any = Any  # Numba's types and LLVM's builders and values, which carry no annotations

_extending: _Any = extending
_cgutils: _Any = cgutils
_INDEX = ir.IntType(32)


def _register_lanes() -> int:
    """Count the float32 lanes in a register of the CPU that Numba compiles for."""
    features = config.CPU_FEATURES
    if features is None:
        features = codegen.get_host_cpu_features()  # type: ignore[no-untyped-call]
    if "+avx512f" in features:
        return 16
    named_cpu = not features and config.CPU_NAME not in (None, "generic")
    return 8 if "+avx" in features or named_cpu else 4


LANES = _register_lanes()


class VectorType(types.Type):
    """Numba's type for `lanes` values of one scalar type."""

    def __init__(self, dtype: _Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(name=f"{dtype}x{lanes}")


@_extending.register_model(VectorType)
class _VectorModel(_extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: _Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def primitive(define: Callable[..., _Any]) -> Callable[..., Any]:
    """Make a kernel-side function from one that maps argument types to (signature, emitter)."""
    return _extending.intrinsic(prefer_literal=True)(define)  # type: ignore[no-any-return]


def shuffle(builder: _Any, first: _Any, second: _Any, picks: _Any) -> _Any:
    """Emit a choice of lanes from two vectors laid end to end."""
    picks = list(picks)
    mask = ir.Constant(ir.VectorType(_INDEX, len(picks)), picks)
    return builder.shuffle_vector(first, second, mask)


def broadcast(builder: _Any, value: _Any, lanes: int) -> _Any:
    """Emit a vector with `value` in every lane."""
    blank = ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined)
    return shuffle(builder, builder.insert_element(blank, value, _INDEX(0)), blank, [0] * lanes)


def call(builder: _Any, name: str, result: _Any, *values: _Any) -> _Any:
    """Emit a call of an LLVM intrinsic."""
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(_cgutils.get_or_insert_function(builder.module, kind, name), values)


def suffix(vector: _Any) -> str:
    """Spell an LLVM vector type as the names of intrinsics do."""
    return f"v{vector.count}{vector.element.intrinsic_name}"


def _lanewise(function: _Any, arity: int, emit: _Any, *, mask: bool = False) -> None:
    """Teach kernels `function` on vectors. ``emit(builder, is_float, *operands)`` builds it."""

    def last_vector(kinds: _Any) -> _Any:
        return next((kind for kind in reversed(kinds) if isinstance(kind, VectorType)), None)

    def result(*kinds: _Any) -> _Any:
        vector = last_vector(kinds)
        return VectorType(types.boolean, vector.lanes) if vector and mask else vector

    def lower(context: _Any, builder: _Any, signature: _Any, values: _Any) -> _Any:
        vector = last_vector(signature.args)
        operands = [
            value
            if isinstance(kind, VectorType)
            else broadcast(builder, context.cast(builder, value, kind, vector.dtype), vector.lanes)
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return emit(builder, isinstance(vector.dtype, types.Float), *operands)

    # Numba reads the operands off the typer's signature.
    typer = (lambda a: result(a), lambda a, b: result(a, b), lambda a, b, c: result(a, b, c))  # noqa: PLW0108
    _extending.type_callable(function)(lambda _: typer[arity - 1])
    for pattern in itertools.product((VectorType, types.Number), repeat=arity):
        if VectorType in pattern:
            _extending.lower_builtin(function, *pattern)(lower)


def _function(arity: int, emit: _Any) -> Callable[..., Vector]:
    def function(*operands: Vector) -> Vector:
        raise TypeError("vector functions run only inside kernels")

    _lanewise(function, arity, emit)
    return function


def _instruction(on_floats: str, on_integers: str) -> _Any:
    return lambda builder, real, a, b: getattr(builder, on_floats if real else on_integers)(a, b)


def _comparison(symbol: str) -> _Any:
    return lambda builder, real, a, b: (builder.fcmp_ordered if real else builder.icmp_signed)(
        symbol, a, b
    )


def _choice(symbol: str) -> _Any:
    compare = _comparison(symbol)
    return lambda builder, real, a, b: builder.select(compare(builder, real, a, b), a, b)


def _intrinsic(name: str) -> _Any:
    return lambda builder, _, a, *rest: call(
        builder, f"llvm.{name}.{suffix(a.type)}", a.type, a, *rest
    )


for _operators, _emit in [
    ((operator.add, operator.iadd), _instruction("fadd", "add")),
    ((operator.sub, operator.isub), _instruction("fsub", "sub")),
    ((operator.mul, operator.imul), _instruction("fmul", "mul")),
    ((operator.truediv,), _instruction("fdiv", "sdiv")),
]:
    for _operator in _operators:
        _lanewise(_operator, 2, _emit)
for _operator, _symbol in [(operator.lt, "<"), (operator.gt, ">"), (operator.eq, "==")]:
    _lanewise(_operator, 2, _comparison(_symbol), mask=True)

#: ``fma(a, b, c)`` is ``a * b + c``, rounded once where the CPU can.
fma = _function(3, _intrinsic("fmuladd"))
sqrt = _function(1, _intrinsic("sqrt"))
absolute = _function(1, _intrinsic("fabs"))
#: These two return their second operand where either is NaN.
minimum = _function(2, _choice("<"))
maximum = _function(2, _choice(">"))
where = _function(3, lambda builder, _, mask, a, b: builder.select(mask, a, b))


def _type_lane(_: _Any) -> _Any:
    return lambda vector, lane: vector.dtype if isinstance(vector, VectorType) else None


def _read_lane(context: _Any, builder: _Any, signature: _Any, values: _Any) -> _Any:
    return builder.extract_element(*values)


_extending.type_callable(operator.getitem)(_type_lane)
_extending.lower_builtin(operator.getitem, VectorType, types.Integer)(_read_lane)


@primitive
def splat(_: _Any, value: _Any, lanes: _Any) -> _Any:
    """Fill a constant number of lanes with one value."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None

    def emit(context: _Any, builder: _Any, signature: _Any, values: _Any) -> _Any:
        return broadcast(builder, values[0], lanes.literal_value)

    return VectorType(value, lanes.literal_value)(value, lanes), emit


@primitive
def lane_numbers(_: _Any, like: _Any) -> _Any:
    """Return 0, 1, 2 and so on, in a vector of the same type."""

    def emit(context: _Any, builder: _Any, signature: _Any, values: _Any) -> _Any:
        return ir.Constant(values[0].type, list(range(like.lanes)))

    return like(like), emit


@primitive
def convert(_: _Any, vector: _Any, scalar_type: _Any) -> _Any:
    """Convert each lane to ``np.float32`` or ``np.float64``."""
    source, target = vector.dtype, scalar_type.instance_type
    result = VectorType(target, vector.lanes)

    def emit(context: _Any, builder: _Any, signature: _Any, values: _Any) -> _Any:
        if source == target:
            return values[0]
        if source in types.integer_domain:
            cast = builder.sitofp if source in types.signed_domain else builder.uitofp
        else:
            cast = builder.fpext if source.bitwidth < target.bitwidth else builder.fptrunc
        return cast(values[0], context.get_value_type(result))

    return result(vector, scalar_type), emit


@primitive
def bits(_: _Any, mask: _Any) -> _Any:
    """Pack a mask into an integer, lane 0 lowest."""

    def emit(context: _Any, builder: _Any, signature: _Any, values: _Any) -> _Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), emit


@primitive
def lowest_bit(_: _Any, number: _Any) -> _Any:
    """Return the position of the lowest bit that is set."""
    return number(number), lambda _, builder, __, values: builder.cttz(values[0], _cgutils.true_bit)


@primitive
def bit_count(_: _Any, number: _Any) -> _Any:
    """Count the bits that are set."""
    return number(number), lambda _, builder, __, values: builder.ctpop(values[0])


def _reduction(combine: _Any) -> Callable[..., Any]:
    def emit(context: _Any, builder: _Any, signature: _Any, values: _Any) -> _Any:
        lanes = values[0]
        while (count := lanes.type.count) > 1:
            even, odd = (shuffle(builder, lanes, lanes, range(first, count, 2)) for first in (0, 1))
            lanes = combine(builder, True, even, odd)
        return builder.extract_element(lanes, _INDEX(0))

    def reduce(_: _Any, vector: _Any) -> _Any:
        return vector.dtype(vector), emit

    return primitive(reduce)


#: These combine the lanes of a float vector: neighbours first, then neighbouring pairs, and so on.
total = _reduction(_instruction("fadd", "add"))
least = _reduction(_choice("<"))


@primitive
def pack_pairs(_: _Any, first: _Any, second: _Any) -> _Any:
    """Round two float32 vectors to int16, and hold them as the halves of int32 lanes."""
    result = VectorType(types.int32, first.lanes)

    def emit(context: _Any, builder: _Any, signature: _Any, values: _Any) -> _Any:
        # Adding 1.5 * 2**23 rounds to an integer and leaves it in the low bits of the mantissa.
        shifter = broadcast(builder, ir.FloatType()(1.5 * 2**23), first.lanes)
        integers = context.get_value_type(result)
        low, high = (builder.bitcast(builder.fadd(value, shifter), integers) for value in values)
        low = builder.and_(low, broadcast(builder, _INDEX(0xFFFF), first.lanes))
        return builder.or_(low, builder.shl(high, broadcast(builder, _INDEX(16), first.lanes)))

    return result(first, second), emit


@primitive
def multiply_add(_: _Any, vector: _Any, factor: _Any, sums: _Any) -> _Any:
    """Add ``vector * factor`` to `sums`.

    In int32 lanes both hold pairs from `pack_pairs`, and the two products are added. x86 does that
    in one instruction, and so gets through twice as many products as in float32.
    """

    def emit(context: _Any, builder: _Any, signature: _Any, values: _Any) -> _Any:
        a, b, c = values[0], broadcast(builder, values[1], vector.lanes), values[2]
        if isinstance(vector.dtype, types.Float):
            return _intrinsic("fmuladd")(builder, True, a, b, c)
        count = 2 * vector.lanes
        halves, wide = ir.VectorType(ir.IntType(16), count), ir.VectorType(_INDEX, count)
        products = builder.mul(*(builder.sext(builder.bitcast(v, halves), wide) for v in (a, b)))
        low, high = (shuffle(builder, products, products, range(i, count, 2)) for i in (0, 1))
        return builder.add(builder.add(low, high), c)

    return sums(vector, vector.dtype, sums), emit
