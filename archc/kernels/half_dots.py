"""Dot products of float32 rows with float16 rows, which are read where they lie.

The sums run along the rows, in an order that is the same for blocks of any height.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from archc.kernels.simd import (
    FEATURES,
    FLOATS,
    IN_ORDER,
    INDEX,
    LANES,
    WORD,
    WORDS,
    any_intrinsic,
    call,
    forbid_unrolling,
    prefetch,
)

HEIGHT, WIDTH = 4, 3  # twelve sums and their operands fill sixteen registers

_HALF_BITS = ir.VectorType(ir.IntType(16), LANES)
_AHEAD = 4096  # values. One row hardly computes, and waits for memory unless they are fetched early


def _widened(builder: ir.IRBuilder, bits: ir.Value) -> ir.Value:
    if "+f16c" in FEATURES or "+neon" in FEATURES:
        return builder.fpext(builder.bitcast(bits, ir.VectorType(ir.HalfType(), LANES)), FLOATS)
    # Move the exponent and the fraction into place, and make up for the exponents' two biases.
    moved = builder.and_(builder.shl(builder.sext(bits, WORDS), WORDS([13] * LANES)), WORDS([-0x70000001] * LANES))
    return builder.fmul(builder.bitcast(moved, FLOATS), FLOATS([2.0**112] * LANES), flags=IN_ORDER)


def _lane_sum(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    while (half := vector.type.count // 2) >= 1:
        lanes = ir.VectorType(WORD, half)
        parts = (builder.shuffle_vector(vector, vector, lanes(list(range(n, n + half)))) for n in (0, half))
        vector = builder.fadd(*parts, flags=IN_ORDER)
    return builder.extract_element(vector, WORD(0))


def _block_of(height: int) -> Any:
    @any_intrinsic
    def block(_: Any, rows: Any, first: Any, second: Any, third: Any, out: Any) -> Any:
        """out[r, c] = rows[r] · the c-th of three rows of float16, given as their bits.

        For `height` rows, whose length is a multiple of LANES. So many values of the three are read.
        """

        def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> None:
            rows, *halves, out = (
                context.make_array(kind)(context, builder, value)
                for kind, value in zip(signature.args, values, strict=True)
            )

            def start_of(matrix: Any, row: int) -> ir.Value:
                stride = builder.sdiv(builder.extract_value(matrix.strides, 0), INDEX(4))
                return builder.gep(matrix.data, [builder.mul(stride, INDEX(row))])

            def load(start: ir.Value, offset: ir.Value, kind: ir.Type) -> ir.Value:
                return builder.load(builder.bitcast(builder.gep(start, [offset]), kind.as_pointer()), align=2)

            starts = [start_of(rows, row) for row in range(height)]
            totals = [[cgutils.alloca_once_value(builder, FLOATS(None)) for _ in halves] for _ in starts]
            with cgutils.for_range(builder, builder.sdiv(builder.extract_value(rows.shape, 1), INDEX(LANES))) as loop:
                offset = builder.mul(loop.index, INDEX(LANES))
                columns = [_widened(builder, load(half.data, offset, _HALF_BITS)) for half in halves]
                for half in halves if height == 1 else ():
                    prefetch(builder, builder.gep(half.data, [builder.add(offset, INDEX(_AHEAD))]))
                for start, sums in zip(starts, totals, strict=True):
                    row = load(start, offset, FLOATS)
                    for total, column in zip(sums, columns, strict=True):
                        added = call(builder, f"llvm.fmuladd.v{LANES}f32", FLOATS, row, column, builder.load(total))
                        builder.store(added, total)
                body = builder.block
            forbid_unrolling(body.terminator)
            for row, sums in enumerate(totals):
                for column, total in enumerate(sums):
                    place = builder.gep(start_of(out, row), [INDEX(column)])
                    builder.store(_lane_sum(builder, builder.load(total)), place)

        return types.void(rows, first, second, third, out), generate

    return block


dot_block, dot_row = _block_of(HEIGHT), _block_of(1)
