"""Layers that reduce a whole map to one cell, beside the grids `AP1` and `MP1`."""

from dataclasses import dataclass

from archc.language.layers import Layer, Order, Spans
from archc.language.nodes import Spelling


@dataclass(frozen=True)
class Summary(Layer):
    summarises = True

    def spans(self, length: int) -> Spans:
        return ((0, length),)

    def mirrored_order(self, order: Order, width: int) -> Order:
        return order


@dataclass(frozen=True)
class Spread(Summary):
    """Each channel's standard deviation over the cells."""

    spellings = (Spelling("Spread"),)


@dataclass(frozen=True)
class Top(Summary):
    """The mean of the `cells` longest cells, or of all if there are fewer."""

    spellings = (Spelling("Top", ("cells",)),)

    cells: int


@dataclass(frozen=True)
class Peak(Summary):
    """The mean of the cells, each weighted by its length to this power. After `Mh`, the oddest count most."""

    spellings = (Spelling("Peak", ("exponent",)),)

    exponent: float
