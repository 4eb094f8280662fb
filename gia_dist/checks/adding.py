"""Adding a few sums to a table as one vector, which LLVM will not find by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def add_to_rows(_: Any, table: Any, width: Any, firsts: Any, rows: Any, values: Any) -> Any:
    """`table.flat[width * (first + row):][:len(values)] += values`, for each first and its row.

    It is unrolled, with every index at hand before the first store, which a loop would not be.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, stride, *tuples = arguments
        bases, offsets, parts = (cgutils.unpack_tuple(builder, each) for each in tuples)
        vector_type = ir.VectorType(ir.DoubleType(), len(parts))
        vector = ir.Constant(vector_type, ir.Undefined)
        for lane, part in enumerate(parts):
            vector = builder.insert_element(vector, part, ir.IntType(32)(lane))
        data = context.make_array(table)(context, builder, array).data
        for base, offset in zip(bases, offsets, strict=True):
            start = builder.mul(stride, builder.add(base, offset))
            target = builder.bitcast(builder.gep(data, [start]), vector_type.as_pointer())
            builder.store(builder.fadd(builder.load(target, align=8), vector), target, align=8)

    indexes = types.UniTuple(types.int64, len(firsts))
    return types.void(table, types.int64, indexes, indexes, values), build
