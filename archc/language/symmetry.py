"""The motions of an image that leave its class as it is."""

from typing import NamedTuple

from archc.language.nodes import Node
from archc.language.syntax import Flip


class Motion(NamedTuple):
    reverses_columns: bool = False
    reverses_rows: bool = False
    transposes: bool = False  # after the reversals

    def __str__(self) -> str:
        return "turn" if self.transposes or all(self[:2]) else "mirror" if self.reverses_columns else "flip"


class Symmetry(NamedTuple):
    """Features are split into the part that `mirror` keeps and the part that it negates."""

    mirror: Motion | None = None

    @property
    def words(self) -> tuple[Node, ...]:
        return (Flip(),) if self.mirror else ()


NO_SYMMETRY, MIRROR = Symmetry(), Motion(reverses_columns=True)
