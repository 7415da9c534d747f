"""archc: a compiler for architecture strings.

The language is imported at once, and needs only Lark. The rest is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from archc.errors import ArchcError, BudgetError, DataError, SettingsError
from archc.language import GRAMMAR, Architecture, ArchitectureError, ParseError, ShapeError, expand, parse, shapes

if TYPE_CHECKING:
    from archc.api import fit
    from archc.data import load as load_data
    from archc.experiments import Result, experiment
    from archc.explanation import Explanation, explain
    from archc.model import Model
    from archc.sweeping import sweep

_LAZY = {
    "Explanation": "archc.explanation:Explanation",
    "Model": "archc.model:Model",
    "Result": "archc.experiments:Result",
    "experiment": "archc.experiments:experiment",
    "explain": "archc.explanation:explain",
    "fit": "archc.api:fit",
    "load_data": "archc.data:load",
    "sweep": "archc.sweeping:sweep",
}

__all__ = [
    "GRAMMAR",
    "ArchcError",
    "Architecture",
    "ArchitectureError",
    "BudgetError",
    "DataError",
    "Explanation",
    "Model",
    "ParseError",
    "Result",
    "SettingsError",
    "ShapeError",
    "expand",
    "experiment",
    "explain",
    "fit",
    "load_data",
    "parse",
    "shapes",
    "sweep",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'archc' has no attribute {name!r}")
    module, attribute = _LAZY[name].split(":")
    return getattr(import_module(module), attribute)


def __dir__() -> list[str]:
    return __all__
