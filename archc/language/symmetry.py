"""The motions of an image that leave its class as it is."""

from typing import NamedTuple

from archc.language.nodes import Node
from archc.language.syntax import Flip


class Motion(NamedTuple):
    reverses_columns: bool = False

    def __str__(self) -> str:
        return "mirror"


class Symmetry(NamedTuple):
    """Features are split into the part that `mirror` keeps and the part that it negates."""

    mirror: Motion | None = None

    @property
    def words(self) -> tuple[Node, ...]:
        return (Flip(),) if self.mirror else ()


NO_SYMMETRY, MIRROR = Symmetry(), Motion(reverses_columns=True)
