"""The notation: parsing, shape inference and sweeps. Nothing here imports NumPy, SciPy or Numba."""

from archc.language.architecture import Architecture, parse
from archc.language.errors import ArchitectureError, ParseError, ShapeError, Span
from archc.language.geometry import Averaging, OblongSize, Size, Turn, VFlip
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
from archc.language.networks import ConvNext, Dino, DinoToken, Net
from archc.language.shapes import Network, Placed, shapes
from archc.language.summaries import Spread, Summary, Top
from archc.language.sweep_file import read_sweep
from archc.language.sweeps import Candidate, expand
from archc.language.symmetry import NO_SYMMETRY, Motion, Symmetry
from archc.language.syntax import Blend, Branch, CappedKernel, Classifier, Kernel, Logit, Ridge

__all__ = [
    "GRAMMAR",
    "NO_SYMMETRY",
    "Architecture",
    "ArchitectureError",
    "Averaging",
    "Bank",
    "Blend",
    "Branch",
    "Candidate",
    "CappedKernel",
    "Classifier",
    "Conv",
    "ConvNext",
    "Cut",
    "Dino",
    "DinoToken",
    "Ex",
    "FlooredWk",
    "Grey",
    "GridPool",
    "Kernel",
    "Km",
    "Layer",
    "Logit",
    "Motion",
    "Net",
    "Network",
    "OblongSize",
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
    "Size",
    "Span",
    "Spread",
    "Summary",
    "Symmetry",
    "Tap",
    "Top",
    "Turn",
    "VFlip",
    "Wh",
    "WindowPool",
    "Wk",
    "expand",
    "parse",
    "read_sweep",
    "shapes",
]
