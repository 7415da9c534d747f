"""Keep, spill or compute again: where each stored map lives. This changes time and memory, and never a result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from archc.plan.costs import DISK_BYTE, chains_cost
from archc.plan.estimates import shares_needed
from archc.plan.graph import Head
from archc.plan.ops import Chain, Quantize
from archc.plan.sizes import KERNEL_BLOCK, kernel_blocks
from archc.plan.stages import FitHead, FullPass, Stage, Test


@dataclass(frozen=True)
class KernelOf:
    head: Head


@dataclass(frozen=True)
class Placement:
    """Of a quantized map, a head's features or its kernel matrix. Rows neither kept nor spilled are computed again."""

    subject: Chain | Head | KernelOf
    stages: range  # from the one that fills it to the last that reads it
    rows: int
    row_bytes: int
    kept: float = 0  # the share of the rows that is held in memory
    spills: bool = False  # the others go to disk

    @property
    def bytes(self) -> int:
        return self.rows * self.row_bytes

    @property
    def stored(self) -> float:
        return 1 if self.spills else self.kept


def place(stages: Sequence[Stage], images: int, room: list[int], disk: int) -> tuple[Placement, ...]:
    """Share out each stage's `room`, first to what is read most: kernel matrices, features, then the deepest maps."""
    placements: list[Placement] = []

    def grant(wish: Placement, worth_spilling: bool) -> None:
        nonlocal disk
        kept = max(0, min(wish.rows, min(room[index] for index in wish.stages) // wish.row_bytes))
        for index in wish.stages:
            room[index] -= kept * wish.row_bytes
        overflow = (wish.rows - kept) * wish.row_bytes
        spills = overflow > 0 and worth_spilling and (overflow <= disk or isinstance(wish.subject, Head))
        disk -= overflow if spills else 0
        placements.append(replace(wish, kept=kept / wish.rows, spills=spills))

    heads = {
        index: stage.head for index, stage in enumerate(stages) if isinstance(stage, FitHead) and not stage.route.steps
    }
    for index, head in heads.items():
        if centres := head.centres(images):
            block_bytes = 2 * min(centres, KERNEL_BLOCK) ** 2
            grant(Placement(KernelOf(head), range(index, index + 1), kernel_blocks(centres), block_bytes), True)
    for last, head in heads.items():
        first = next(
            i for i, full_pass in enumerate(stages) if isinstance(full_pass, FullPass) and head in full_pass.heads
        )
        grant(Placement(head, range(first, last + 1), images, 4 * head.features), worth_spilling=True)

    quantized = {step.chain: 0 for stage in stages for step in stage.route.steps if isinstance(step.ops[-1], Quantize)}
    for chain in sorted(quantized, key=len, reverse=True):
        readers = [
            index
            for index, stage in enumerate(stages)
            for step, share in shares_needed(stage.route, stored_before(placements, index)).items()
            if share and step.chain == chain and not isinstance(stage, Test)
        ]
        if len(readers) > 1:
            wish = Placement(chain, range(readers[0], readers[-1] + 1), images, quantized_bytes(chain))
            grant(wish, worth_spilling=dearer_than_disk(chain))
    return tuple(placements)


def quantized_bytes(chain: Chain) -> int:
    """Of one image's map, with its exponent."""
    return 2 * (chain[-1].output.size + 1)


def dearer_than_disk(chain: Chain) -> bool:
    """Whether computing the map again is more work than spilling it and reading it back."""
    return quantized_bytes(chain) * DISK_BYTE < chains_cost([chain]).work


def stored_before(placements: Sequence[Placement], stage: int) -> dict[Chain, float]:
    """The share of each map that is there when the stage starts."""
    return {p.subject: p.stored for p in placements if stage in p.stages[1:] and isinstance(p.subject, tuple)}
