"""SIMD intrinsics: mostly operations on 32 columns at once, for the tree kernels.

LLVM does not vectorise these as loops. They use its generic vector types, which it lowers to
whatever the CPU has.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 32

Lowering = tuple[Any, Callable[..., Any]]


class VectorType(types.Type):
    """32 unsigned integers, held in registers."""

    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"VectorType({bits})")


def _vector(bits: int) -> ir.VectorType:
    return ir.VectorType(ir.IntType(bits), LANES)


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: VectorType) -> None:
        super().__init__(manager, lanes, _vector(lanes.bits))


_BYTES, _COUNTS = VectorType(8), VectorType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)


def _lower_with(signature: Any, emit: Callable[..., Any]) -> Lowering:
    return signature, lambda context, builder, signature, args: emit(builder, *args)


def _make_constant(bits: int, value: int) -> ir.Constant:
    return ir.Constant(_vector(bits), [value] * LANES)


def _broadcast(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    blank = ir.Constant(_vector(32), None)
    first = builder.insert_element(blank, builder.trunc(value, _INT), _INT(0))
    return builder.shuffle_vector(first, blank, _make_constant(32, 0))


def _locate(context: Any, builder: ir.IRBuilder, kind: Any, array: Any, offset: Any) -> ir.Value:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [offset])


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Lowering:
    """The 32 bytes at a flat offset in a contiguous array. Bounds are not checked."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        address = builder.bitcast(_locate(context, builder, array, *args), _vector(8).as_pointer())
        return builder.load(address, align=1)

    return _BYTES(array, types.int64), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Lowering:
    """Start fetching the item at a flat offset in a contiguous array into the cache."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        address = builder.bitcast(
            _locate(context, builder, array, *args), ir.IntType(8).as_pointer()
        )
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        fetch = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(fetch, [address, _INT(0), _INT(3), _INT(1)])  # Read, keep, data.
        return context.get_dummy_value()

    return types.none(array, types.int64), emit


@intrinsic
def count_smaller(_: Any, array: Any, offset: Any, value: Any) -> Lowering:
    """How many of the 16 floats at a flat offset in a contiguous array are below the value."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        kind = ir.VectorType(ir.FloatType(), 16)
        address = builder.bitcast(_locate(context, builder, array, *args[:2]), kind.as_pointer())
        blank, firsts = ir.Constant(kind, None), ir.Constant(ir.VectorType(_INT, 16), None)
        values = builder.shuffle_vector(
            builder.insert_element(blank, args[2], _INT(0)), blank, firsts
        )
        smaller = builder.fcmp_ordered("<", builder.load(address, align=4), values)
        return builder.zext(builder.ctpop(builder.bitcast(smaller, ir.IntType(16))), ir.IntType(64))

    return types.int64(array, types.int64, types.float32), emit


@intrinsic
def zero_bytes(_: Any) -> Lowering:
    return _lower_with(_BYTES(), lambda builder: _make_constant(8, 0))


@intrinsic
def zero_counts(_: Any) -> Lowering:
    return _lower_with(_COUNTS(), lambda builder: _make_constant(32, 0))


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Lowering:
    def emit(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        return builder.select(builder.icmp_unsigned("<", a, b), a, b)

    return _lower_with(a(a, b), emit)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Lowering:
    def emit(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        return builder.select(builder.icmp_unsigned(">", a, b), a, b)

    return _lower_with(a(a, b), emit)


@intrinsic
def interpolate(_: Any, low: Any, high: Any, noise: Any) -> Lowering:
    """`low + (high - low) * noise // 256`: uniform from `low` up to, but short of, `high`."""

    def emit(builder: ir.IRBuilder, low: ir.Value, high: ir.Value, noise: ir.Value) -> ir.Value:
        span = builder.zext(builder.sub(high, low), _vector(16))
        step = builder.lshr(
            builder.mul(span, builder.zext(noise, _vector(16))), _make_constant(16, 8)
        )
        return builder.add(low, builder.trunc(step, _vector(8)))

    return _lower_with(_BYTES(low, high, noise), emit)


@intrinsic
def count_below(_: Any, counts: Any, row: Any, cuts: Any) -> Lowering:
    """`counts + (row <= cuts)`, in bytes: `carry` them before 256 rows."""

    def emit(builder: ir.IRBuilder, counts: ir.Value, row: ir.Value, cuts: ir.Value) -> ir.Value:
        return builder.add(counts, builder.zext(builder.icmp_unsigned("<=", row, cuts), _vector(8)))

    return _lower_with(_BYTES(counts, row, cuts), emit)


@intrinsic
def carry(_: Any, totals: Any, counts: Any) -> Lowering:
    def emit(builder: ir.IRBuilder, totals: ir.Value, counts: ir.Value) -> ir.Value:
        return builder.add(totals, builder.zext(counts, _vector(32)))

    return _lower_with(_COUNTS(totals, counts), emit)


@intrinsic
def extract(_: Any, lanes: Any, lane: Any) -> Lowering:
    def emit(builder: ir.IRBuilder, lanes: ir.Value, lane: ir.Value) -> ir.Value:
        return builder.zext(builder.extract_element(lanes, lane), ir.IntType(64))

    return _lower_with(types.int64(lanes, types.int64), emit)


@intrinsic
def find_best_gain(
    _: Any, left0: Any, left1: Any, size0: Any, size1: Any, leaf: Any, first: Any, width: Any
) -> Lowering:
    """The best split among `width` lanes, counted round from lane `first`; 0 if none is allowed.

    Results rise with the Gini gain, and their low five bits count the winner from `first`.
    """
    return _lower_with(types.int64(left0, left1, *[types.int64] * 5), _emit_best_gain)


def _emit_best_gain(
    builder: ir.IRBuilder, left0: ir.Value, left1: ir.Value, *scalars: ir.Value
) -> ir.Value:
    size0, size1, leaf, first, width = (_broadcast(builder, scalar) for scalar in scalars)
    left = builder.add(left0, left1)
    right = builder.sub(builder.add(size0, size1), left)

    def product(a: ir.Value, b: ir.Value) -> ir.Value:
        return builder.fmul(builder.sitofp(a, _FLOATS), builder.sitofp(b, _FLOATS))

    # With two classes, the fall in Gini impurity is this, but for a factor that the lanes share.
    skew = builder.fsub(product(left0, size1), product(left1, size0))
    gain = builder.fdiv(builder.fmul(skew, skew), product(left, right))

    # Positive floats sort as their bits do, so one maximum gives both the gain and its lane.
    place = builder.sub(ir.Constant(_vector(32), list(range(LANES))), first)
    place = builder.and_(place, _make_constant(32, LANES - 1))
    keys = builder.and_(builder.bitcast(gain, _vector(32)), _make_constant(32, -LANES))
    keys = builder.or_(builder.or_(keys, _make_constant(32, LANES)), place)
    for low, high, order in ((leaf, left, "<="), (leaf, right, "<="), (place, width, "<")):
        keys = builder.select(builder.icmp_signed(order, low, high), keys, _make_constant(32, 0))
    reduce_max = builder.module.declare_intrinsic(
        "llvm.vector.reduce.umax.v32i32", fnty=ir.FunctionType(_INT, [_vector(32)])
    )
    return builder.zext(builder.call(reduce_max, [keys]), ir.IntType(64))
