"""What an operation costs for one image, from shapes alone.

`work` is time, counted in the float32 operations that one core's GEMM would do in it. Its constants were measured on
AVX2; they are the same everywhere, so that the choices made with them, and hence the model, are too.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from archc.language import Grey, GridPool, Pool, Power, Rectify, Size, Summary
from archc.plan.ops import Chain, Code, Move, Op, Pretrained, Product, Quantize, Scale, Take, Unpack, prefixes_of
from archc.pretrained.catalogue import BACKBONES
from archc.support.units import round_up

PASS = 9  # work to read and write one value in cache
MEMORY_BYTE = 10  # work to fetch a byte from main memory
FRESH_BYTE = 50  # to touch a new byte and read it back
DISK_BYTE = 600  # to write a byte to disk and read it back
CALL = 6e6  # of the Python around one kernel call
_LOOP = 500  # to start a loop over one cell's channels

_BESIDE_PRODUCTS = {"dino": 1.25, "convnext": 1.8}  # a pretrained network's time, over that of its products
_BLOCK_ROWS = 12  # a multiple of the rows that any processor's product works on at once
_RUNTIME_BYTES = 60_000_000
_PRODUCTS_BYTES = 8 << 20  # of a transformed convolution's products: about one core's share of the last cache


@dataclass(frozen=True)
class Cost:
    flops: float = 0
    work: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.flops + other.flops, self.work + other.work)

    def __mul__(self, times: float) -> "Cost":
        return Cost(self.flops * times, self.work * times)


@dataclass(frozen=True)
class Estimate:
    cost: Cost
    shared_bytes: int = 0  # at the stage's worst moment, stored maps and features aside
    thread_bytes: int = 0

    def bytes_with(self, threads: int) -> int:
        return self.shared_bytes + threads * self.thread_bytes


def products(multiplications: float, bits: int = 32) -> Cost:
    return Cost(2 * multiplications, 2 * multiplications / {16: 1.55, 32: 1, 64: 0.5}[bits])


def eigenvectors(side: int, bits: int) -> Cost:
    """Half of the reduction to tridiagonal form waits for memory."""
    return Cost(4 * side**3, 7 * side**3 * bits / 32 + 4e4 * side**2 / 8)


class Tiling(NamedTuple):
    """How a transformed convolution covers a map."""

    outputs: int  # a side, of one tile
    across: int
    down: int
    rows: int  # of the transform along the first axis
    terms: int  # that its transform along the second axis sums for each point
    points: int
    batch: int  # tiles multiplied together


def tiling(op: Product) -> Tiling:
    side, outputs = op.algorithm.tile, op.algorithm.tile - op.size + 1
    groups = side // 2 + 1
    rows, terms, points = (
        (side, side, side**2) if op.algorithm.name == "winograd" else (2 * groups, 2 * side, 3 * side * groups)
    )
    across, down = -(-op.output.width // outputs), -(-op.output.height // outputs)
    batch = max(across, min(96, _PRODUCTS_BYTES // (4 * points * op.columns)), 2 * _BLOCK_ROWS)
    return Tiling(outputs, across, down, rows, terms, points, round_up(batch, _BLOCK_ROWS))


def window_batch(op: Product) -> int:
    """How many windows a direct convolution multiplies together: whole rows, with little padding."""
    fewest = -(-72 // op.output.width)
    batches = (lines * op.output.width for lines in range(fewest, 2 * fewest + 1))
    return round_up(min(batches, key=lambda batch: round_up(batch, _BLOCK_ROWS) / batch), _BLOCK_ROWS)


@lru_cache(maxsize=4096)
def op_cost(op: Op) -> Cost:
    if isinstance(op, Product):
        return _transformed_cost(op) if op.algorithm.tile else _direct_cost(op)
    match op.subject:
        case Pool() as pool:
            start, stop = pool.spans(op.input.width)[0]
            overlap = 2.3 if isinstance(pool, GridPool) and pool.kind == "GP" else 1  # a Gaussian's tails
            reach = min((stop - start) * overlap, op.input.width)
            sums = (op.input.height + op.output.height) * op.output.width * reach
            return Cost(2 * sums * op.input.channels, sums * (op.input.channels * PASS + _LOOP) / 2)
        case Pretrained(input=(height, width, _), backbone=name) as run:
            stages = range(run.depth + 1)
            whole = products(sum(BACKBONES[name].multiplications(height, width, stage) for stage in stages))
            return Cost(whole.flops, whole.work * _BESIDE_PRODUCTS[name])
        case Size() | Summary():
            return Cost(4 * op.input.size, 10 * PASS * (op.input.size + op.output.size) + CALL)
        case Grey():
            return Cost(op.input.size, op.input.size * PASS + op.output.size * _LOOP)
        case Power(exponent=0.5) | Rectify() | Take() | Move() | Unpack():
            return Cost(op.output.size, PASS * op.output.size)
        case Quantize() | Power():
            return Cost(op.output.size, (3 if isinstance(op, Quantize) else 5) * PASS * op.output.size)
        case Scale():
            return Cost()  # it is part of reading the images, which no plan can save
    raise NotImplementedError(f"{op} has no cost")


def chains_cost(chains: Iterable[Chain]) -> Cost:
    """With what they share counted once."""
    return sum((op_cost(prefix[-1]) for prefix in {p: 0 for chain in chains for p in prefixes_of(chain)}), Cost())


def weight_bytes(op: Product) -> int:
    """Once packed for the product."""
    depth = tiling(op).points * op.input.channels if op.algorithm.tile else op.depth
    return depth * round_up(op.columns, 32) * op.bits // 8 + 4 * op.output.size


def pretrained_bytes(op: Pretrained) -> int:
    """Its weights: as a model holds them, as the runtime does, and what is left of handing them over."""
    return 12 * sum(BACKBONES[op.backbone].weight_count(stage) for stage in range(op.depth + 1)) + _RUNTIME_BYTES


def scratch_bytes(op: Product) -> int:
    """For each thread."""
    if not op.algorithm.tile:
        return (
            window_batch(op) * (op.depth * op.bits // 8 + 4 * op.columns)
            + 4 * op.size * op.input.size // op.input.height
        )
    tiles = tiling(op)
    lines = (
        tiles.rows * op.algorithm.tile * op.input.channels + tiles.outputs * (tiles.rows + op.output.width) * op.columns
    )
    return tiles.batch * tiles.points * (op.input.channels * op.bits // 8 + 4 * op.columns) + 4 * lines


def _direct_cost(op: Product) -> Cost:
    coded = isinstance(op, Code)
    columns = op.columns - op.depth / 2 if coded else op.columns  # the whitening is triangular
    passes = op.depth * (3 if op.normalises else 2) + op.columns * (6 if coded else 3)
    padding = products(op.depth * (-op.columns % 16), op.bits).work
    window = products(op.depth * columns, op.bits) + Cost(0, padding + passes * PASS + 8 * _LOOP)
    return window * (op.output.height * op.output.width)


def _transformed_cost(op: Product) -> Cost:
    tiles, side, channels = tiling(op), op.algorithm.tile, op.input.channels
    sums_in = tiles.rows * side * side + tiles.points * tiles.terms
    sums_out = tiles.rows * tiles.outputs * (tiles.points * tiles.terms / (tiles.rows * side) + tiles.outputs)
    sums = sums_in * channels + sums_out * op.columns
    moved = tiles.points * (channels + op.columns)
    streamed = weight_bytes(op) / tiles.batch * MEMORY_BYTE / 4  # mostly hidden behind the arithmetic
    padding = products(tiles.points * channels * (-op.columns % 16), op.bits).work
    others = Cost(2 * sums, sums * PASS / 2 + (sums_in + sums_out) * _LOOP / 2 + 2 * moved * PASS + streamed + padding)
    tile = products(tiles.points * channels * op.columns, op.bits) + others
    return tile * (tiles.across * tiles.down) + Cost(0, 2 * PASS * op.output.size)
