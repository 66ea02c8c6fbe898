"""A matrix product for small matrices, which reads them where they lie."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import Array

LANES = 16  # floats that the processor works on at once
_TILE_ROWS = 6  # With `LANES` columns, their sums just fill the vector registers of AVX2.
_FITS_WIDE_TILES = "+avx512f" in get_host_cpu_features()
_FLOATS, _INT = ir.VectorType(ir.FloatType(), LANES), cgutils.intp_t
_FUSED = ("contract",)


@compiled
def multiply(a: Array, b: Array, start: Array, floor: np.float32, out: Array) -> None:
    """Writes `max(start + a @ b, floor)` to `out`. `start` may be one row for all, or `out` itself.

    `a` may have any strides. The others are contiguous, with columns in multiples of `LANES`.
    Every sum runs in the same order, so the size of the tiles changes no bit.
    """
    if _FITS_WIDE_TILES and b.shape[1] % (3 * LANES) == 0:
        _multiply_in_tiles(a, b, start, floor, out, 3)
    elif _FITS_WIDE_TILES and b.shape[1] % (2 * LANES) == 0:
        _multiply_in_tiles(a, b, start, floor, out, 2)
    else:
        _multiply_in_tiles(a, b, start, floor, out, 1)


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _multiply_in_tiles(_: Any, a: Any, b: Any, start: Any, floor: Any, out: Any, width: Any) -> Any:
    """A tile is `width` vectors wide. Numba has no vectors, and would keep the sums in memory."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left, right, starts, outs = (
            _Matrix(context, builder, signature.args[i], arguments[i]) for i in (0, 1, 2, 4)
        )
        least, vectors = _repeated(builder, arguments[3]), width.literal_value
        down = cgutils.for_range_slice(builder, _INT(0), left.rows, _INT(_TILE_ROWS))
        across = cgutils.for_range_slice(builder, _INT(0), right.columns, _INT(vectors * LANES))
        with down as (top, _), across as (side, _):
            # A last tile that is not full works out its last row several times.
            rows = [left.at_most_last(builder.add(top, _INT(i))) for i in range(_TILE_ROWS)]
            columns = [builder.add(side, _INT(i * LANES)) for i in range(vectors)]
            firsts = [starts.load(starts.at_most_last(r), c) for r, c in product(rows, columns)]
            sums = [cgutils.alloca_once_value(builder, first) for first in firsts]
            with cgutils.for_range(builder, left.columns) as inner:
                factors = [left.load_repeated(row, inner.index) for row in rows]
                others = [right.load(inner.index, column) for column in columns]
                for total, pair in zip(sums, product(factors, others), strict=True):
                    term = builder.fmul(*pair, flags=_FUSED)
                    builder.store(builder.fadd(builder.load(total), term, flags=_FUSED), total)
            for total, place in zip(map(builder.load, sums), product(rows, columns), strict=True):
                is_low = builder.fcmp_ordered("<", total, least)
                outs.store(*place, builder.select(is_low, least, total))

    return types.void(a, b, start, types.float32, out, width), emit


class _Matrix:
    """Emits the code that reads and writes vectors in an array of two axes."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        array = context.make_array(kind)(context, builder, value)
        self._builder = builder
        self._pointer = partial(cgutils.get_item_pointer, context, builder, kind, array)
        self.rows, self.columns = cgutils.unpack_tuple(builder, array.shape)

    def at_most_last(self, row: Any) -> Any:
        last = self._builder.sub(self.rows, _INT(1))
        return self._builder.select(self._builder.icmp_signed("<", row, last), row, last)

    def load(self, row: Any, column: Any) -> Any:
        return self._builder.load(self._vector_at(row, column), align=4)

    def load_repeated(self, row: Any, column: Any) -> Any:
        return _repeated(self._builder, self._builder.load(self._pointer([row, column])))

    def store(self, row: Any, column: Any, vector: Any) -> None:
        self._builder.store(vector, self._vector_at(row, column), align=4)

    def _vector_at(self, row: Any, column: Any) -> Any:
        return self._builder.bitcast(self._pointer([row, column]), _FLOATS.as_pointer())


def _repeated(builder: Any, number: Any) -> Any:
    single = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), LANES)(None))


@compiled
def padded(matrix: Array) -> Array:
    """Returns a contiguous copy, with columns of zeros up to a multiple of `LANES`."""
    rows, columns = matrix.shape
    copy = np.zeros((rows, -(-columns // LANES) * LANES), np.float32)
    for row in range(rows):
        for column in range(columns):
            copy[row, column] = matrix[row, column]
    return copy
