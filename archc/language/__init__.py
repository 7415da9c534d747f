"""The notation: parsing, shape inference and sweeps. Nothing here imports NumPy, SciPy or Numba."""

from archc.language.errors import ArchitectureError, ParseError, ShapeError, Span
from archc.language.grammar import GRAMMAR
from archc.language.layers import (
    Bank,
    Conv,
    Cut,
    Ex,
    FlooredWk,
    Grey,
    GridPool,
    Km,
    Layer,
    PairedBank,
    Pool,
    Power,
    Rand,
    Rectify,
    Shape,
    Tap,
    Wh,
    WindowPool,
    Wk,
)
from archc.language.parser import parse
from archc.language.shapes import Network, Placed, shapes
from archc.language.sweep_file import read_sweep
from archc.language.sweeps import Candidate, expand
from archc.language.syntax import Architecture, Branch, CappedKernel, Classifier, Kernel, Logit, Ridge

__all__ = [
    "GRAMMAR",
    "Architecture",
    "ArchitectureError",
    "Bank",
    "Branch",
    "Candidate",
    "CappedKernel",
    "Classifier",
    "Conv",
    "Cut",
    "Ex",
    "FlooredWk",
    "Grey",
    "GridPool",
    "Kernel",
    "Km",
    "Layer",
    "Logit",
    "Network",
    "PairedBank",
    "ParseError",
    "Placed",
    "Pool",
    "Power",
    "Rand",
    "Rectify",
    "Ridge",
    "Shape",
    "ShapeError",
    "Span",
    "Tap",
    "Wh",
    "WindowPool",
    "Wk",
    "expand",
    "parse",
    "read_sweep",
    "shapes",
]
