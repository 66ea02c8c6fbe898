"""A matrix product for small matrices, which reads them where they lie."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import Array

LANES = 16  # floats that the processor works on at once
_TILE_ROWS = 6  # With `LANES` columns, their sums just fill the vector registers.
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    """`LANES` floats in registers. Numba has no such type, and would keep the sums in memory."""


_VECTOR = _VectorType("vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _address(context: Any, builder: Any, kind: Any, matrix: Any, *indices: Any) -> Any:
    array = context.make_array(kind)(context, builder, matrix)
    first = cgutils.get_item_pointer(context, builder, kind, array, indices)
    return builder.bitcast(first, _FLOATS.as_pointer())


def _repeated(builder: Any, number: Any) -> Any:
    single = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), LANES)(None))


@intrinsic  # type: ignore[untyped-decorator]
def _load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, matrix, *arguments), align=4)

    return _VECTOR(matrix, types.intp, types.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def _store(_: Any, matrix: Any, row: Any, column: Any, vector: Any, floor: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        *place, value, number = arguments
        least = _repeated(builder, number)
        raised = builder.select(builder.fcmp_ordered("<", value, least), least, value)
        builder.store(raised, _address(context, builder, matrix, *place), align=4)

    return types.void(matrix, types.intp, types.intp, _VECTOR, types.float32), emit


@intrinsic  # type: ignore[untyped-decorator]
def _add_product(_: Any, total: Any, number: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(_repeated(builder, arguments[1]), arguments[2], flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _VECTOR(_VECTOR, types.float32, _VECTOR), emit


@compiled
def multiply(a: Array, b: Array, start: Array, floor: np.float32, out: Array) -> None:
    """`out = max(start + a @ b, floor)`. `start` may be one row for all, or `out` itself.

    `a` may have any strides. The others are contiguous, with columns in multiples of `LANES`.
    """
    last, per_row = len(a) - 1, len(start) > 1
    for r0 in range(0, len(a), _TILE_ROWS):
        # A last tile that is not full works out its last row several times.
        r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
        r4, r5 = min(r0 + 4, last), min(r0 + 5, last)
        for column in range(0, b.shape[1], LANES):
            s0, s1 = _load(start, r0 * per_row, column), _load(start, r1 * per_row, column)
            s2, s3 = _load(start, r2 * per_row, column), _load(start, r3 * per_row, column)
            s4, s5 = _load(start, r4 * per_row, column), _load(start, r5 * per_row, column)
            for k in range(a.shape[1]):
                row = _load(b, k, column)
                s0, s1 = _add_product(s0, a[r0, k], row), _add_product(s1, a[r1, k], row)
                s2, s3 = _add_product(s2, a[r2, k], row), _add_product(s3, a[r3, k], row)
                s4, s5 = _add_product(s4, a[r4, k], row), _add_product(s5, a[r5, k], row)
            for r, total in ((r0, s0), (r1, s1), (r2, s2), (r3, s3), (r4, s4), (r5, s5)):
                _store(out, r, column, total, floor)


@compiled
def padded(matrix: Array) -> Array:
    """A contiguous copy, with columns of zeros up to a multiple of `LANES`."""
    rows, columns = matrix.shape
    copy = np.zeros((rows, -(-columns // LANES) * LANES), np.float32)
    for row in range(rows):
        for column in range(columns):
            copy[row, column] = matrix[row, column]
    return copy
