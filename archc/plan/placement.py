"""Keep, spill or compute again: where each stored map lives. This changes time and memory, and never a result."""

from collections.abc import Sequence
from dataclasses import dataclass

from archc.plan.costs import DISK_BYTE, chains_cost
from archc.plan.estimates import shares_needed
from archc.plan.graph import Head
from archc.plan.ops import Chain, Rest
from archc.plan.stages import FitHead, Stage, Survey, Test


@dataclass(frozen=True)
class Placement:
    """Of a rested map, or of a head's features. Images that are neither kept nor spilled are computed again."""

    subject: Chain | Head
    stages: range  # from the one that fills it to the last that reads it
    kept: float = 0  # the share of the images that is held in memory
    spills: bool = False  # the others go to disk

    @property
    def row_bytes(self) -> int:
        return 4 * self.subject.features if isinstance(self.subject, Head) else 2 * self.subject[-1].output.size + 2

    @property
    def stored(self) -> float:
        return 1 if self.spills else self.kept


def place(stages: Sequence[Stage], images: int, room: list[int], disk: int) -> tuple[Placement, ...]:
    """Share out each stage's `room`: first to features, which are read most, then to the deepest maps."""
    placements: list[Placement] = []

    def grant(wish: Placement, worth_spilling: bool) -> None:
        nonlocal disk
        kept = max(0, min(images, min(room[index] for index in wish.stages) // wish.row_bytes))
        for index in wish.stages:
            room[index] -= kept * wish.row_bytes
        overflow = (images - kept) * wish.row_bytes
        spills = overflow > 0 and worth_spilling and (overflow <= disk or isinstance(wish.subject, Head))
        disk -= overflow * spills
        placements.append(Placement(wish.subject, wish.stages, kept / images, spills))

    for last, stage in enumerate(stages):
        if isinstance(stage, FitHead):
            first = next(
                i for i, survey in enumerate(stages) if isinstance(survey, Survey) and stage.head in survey.heads
            )
            grant(Placement(stage.head, range(first, last + 1)), worth_spilling=True)

    rested = {step.chain: 0 for stage in stages for step in stage.route.steps if isinstance(step.ops[-1], Rest)}
    for chain in sorted(rested, key=len, reverse=True):
        readers = [
            index
            for index, stage in enumerate(stages)
            for step, share in shares_needed(stage.route, stored_before(placements, index)).items()
            if share and step.chain == chain and not isinstance(stage, Test)
        ]
        if len(readers) > 1:
            wish = Placement(chain, range(readers[0], readers[-1] + 1))
            grant(wish, worth_spilling=wish.row_bytes * DISK_BYTE < chains_cost([chain]).work)
    return tuple(placements)


def stored_before(placements: Sequence[Placement], stage: int) -> dict[Chain, float]:
    """The share of each map that is there when the stage starts."""
    return {p.subject: p.stored for p in placements if stage in p.stages[1:] and not isinstance(p.subject, Head)}
