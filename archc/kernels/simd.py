"""The innermost block of a matrix product, held in vector registers.

BLAS has no 16-bit product, and its rounding depends on how many rows it is given. This block has one, does not
depend on its neighbours, and can be called from inside a fused kernel.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

any_intrinsic: Any = intrinsic  # its annotations overlook the first parameter, which callers do not pass

FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
_WIDE = "+avx512bw" in FEATURES

MOST_ROWS, WIDEST_PANEL = 12, 32  # multiples of every processor's
LANES = 16 if _WIDE else 8
ROWS = 12 if _WIDE else 6  # with two vectors a row, the sums fill three quarters of the registers
SHORT_ROWS = 4  # the fewest that keep the multipliers busy
PANEL = 2 * LANES

IN_ORDER = ("nnan",)  # any flag keeps Numba from adding those that would let blocks of two heights round differently
WORD, INDEX = ir.IntType(32), ir.IntType(64)
WORDS, FLOATS = ir.VectorType(WORD, LANES), ir.VectorType(ir.FloatType(), LANES)
_PAIRS = ir.VectorType(ir.IntType(16), 2 * LANES)


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def prefetch(builder: ir.IRBuilder, place: ir.Value) -> None:
    """Into the second-level cache. Any address is safe."""
    address = builder.bitcast(place, ir.IntType(8).as_pointer())
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, WORD(0), WORD(2), WORD(1))


def _add_float_products(builder: ir.IRBuilder, total: ir.Value, left: ir.Value, right: ir.Value) -> ir.Value:
    operands = (builder.bitcast(vector, FLOATS) for vector in (left, right, total))
    return builder.bitcast(call(builder, f"llvm.fmuladd.v{LANES}f32", FLOATS, *operands), WORDS)


def _add_pair_products(builder: ir.IRBuilder, total: ir.Value, left: ir.Value, right: ir.Value) -> ir.Value:
    """Each 32-bit word holds two int16: add both of their products. All of `left`'s words are the same."""

    def lanes(vector: ir.Value, first: int, step: int) -> ir.Value:
        return builder.shuffle_vector(vector, vector, WORDS([first + step * lane for lane in range(LANES)]))

    left, right = (builder.bitcast(vector, _PAIRS) for vector in (left, right))
    if "+avx2" in FEATURES:  # at the price of one product. With VNNI, LLVM folds the sum in too
        name = "llvm.x86.avx512.pmaddw.d.512" if _WIDE else "llvm.x86.avx2.pmadd.wd"
        return builder.add(total, call(builder, name, WORDS, left, right))
    if "+neon" in FEATURES:  # its widening products are as quick as float32's
        for half in (0, 1):
            factors = lanes(left, half, 0), lanes(right, half, 2)
            total = builder.add(total, builder.mul(*(builder.sext(factor, WORDS) for factor in factors)))
        return total
    products = builder.mul(*(builder.sext(vector, ir.VectorType(WORD, 2 * LANES)) for vector in (left, right)))
    return builder.add(total, builder.add(lanes(products, 0, 2), lanes(products, 1, 2)))  # SSE2 has that too


def _spread(builder: ir.IRBuilder, word: ir.Value) -> ir.Value:
    first = builder.insert_element(WORDS(ir.Undefined), word, WORD(0))
    return builder.shuffle_vector(first, first, WORDS([0] * LANES))


def forbid_unrolling(branch: ir.Instruction) -> None:
    """Unrolled, the loop that this branch closes would need more registers than there are."""
    hint = branch.module.add_metadata(["llvm.loop.unroll.disable"])
    loop = ir.MDValue(branch.module, [], name=str(len(branch.module.metadata)))
    loop.operands = (loop, hint)  # LLVM knows a loop's metadata by its reference to itself
    branch.set_metadata("llvm.loop", loop)


def _block_of(height: int) -> Any:
    @any_intrinsic
    def block(
        _: Any, left: Any, left_scales: Any, panel: Any, scales: Any, words: Any, out: Any, stride: Any, add: Any
    ) -> Any:
        """out[r·stride + c] = (or, with `add`, +=) left_scales[r] · scales[c] · Σ left[r] · panel[:, c].

        For `height` rows and PANEL columns, over the first `words` 32-bit words of each: a float32, or two int16.
        """
        paired = left.dtype == types.int16
        add_products = _add_pair_products if paired else _add_float_products

        def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> None:
            def array(position: int) -> Any:
                return context.make_array(signature.args[position])(context, builder, values[position])

            def at(start: ir.Value, offset: ir.Value, kind: ir.Type = WORD) -> ir.Value:
                word = builder.gep(builder.bitcast(start, WORD.as_pointer()), [offset])
                return builder.bitcast(word, kind.as_pointer())

            left, left_scales, panel, scales, out = (array(position).data for position in (0, 1, 2, 3, 5))
            words, stride, add = values[4], values[6], values[7]
            left_stride = builder.sdiv(builder.extract_value(array(0).strides, 0), INDEX(4))
            rows = [at(left, builder.mul(left_stride, INDEX(row))) for row in range(height)]
            halves = (INDEX(0), INDEX(LANES))
            totals = [[cgutils.alloca_once_value(builder, WORDS(None)) for _ in halves] for _ in rows]

            with cgutils.for_range(builder, words) as loop:
                line = at(panel, builder.mul(loop.index, INDEX(PANEL)))
                prefetch(builder, at(line, builder.mul(words, INDEX(PANEL))))  # the same line of the next panel
                columns = [builder.load(at(line, half, WORDS), align=4) for half in halves]
                for row, pair in zip(rows, totals, strict=True):
                    factor = _spread(builder, builder.load(at(row, loop.index)))
                    for total, column in zip(pair, columns, strict=True):
                        builder.store(add_products(builder, builder.load(total), factor, column), total)
                body = builder.block
            forbid_unrolling(body.terminator)

            results = []
            for row, pair in enumerate(totals):
                row_scale = builder.bitcast(_spread(builder, builder.load(at(left_scales, INDEX(row)))), FLOATS)
                for total, half in zip(pair, halves, strict=True):
                    value = (builder.sitofp if paired else builder.bitcast)(builder.load(total), FLOATS)
                    scale = builder.fmul(row_scale, builder.load(at(scales, half, FLOATS), align=4), flags=IN_ORDER)
                    place = at(out, builder.add(builder.mul(stride, INDEX(row)), half), FLOATS)
                    results.append((builder.fmul(value, scale, flags=IN_ORDER), place))
            with builder.if_else(add) as (adding, setting):
                with adding:
                    for value, place in results:
                        builder.store(builder.fadd(value, builder.load(place, align=4)), place, align=4)
                with setting:
                    for value, place in results:
                        builder.store(value, place, align=4)

        return types.void(left, left_scales, panel, scales, types.intp, out, types.intp, types.boolean), generate

    return block


multiply_block, multiply_short_block = _block_of(ROWS), _block_of(SHORT_ROWS)
