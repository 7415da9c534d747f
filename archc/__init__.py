"""archc: a compiler for architecture strings.

The language is imported at once, and needs only Lark. The rest is imported when it is first used.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from archc.errors import ArchcError, BudgetError, DataError, ModelFileError, SettingsError
from archc.language import GRAMMAR, Architecture, ArchitectureError, ParseError, ShapeError, expand, parse, shapes

if TYPE_CHECKING:
    from archc.api import fit
    from archc.data import load as load_data
    from archc.evaluation import evaluate, predict_files
    from archc.experiments import experiment
    from archc.explanation import Explanation, explain
    from archc.metrics import Evaluation
    from archc.model import Model
    from archc.model_file import load
    from archc.report import write_report
    from archc.results import Result
    from archc.sweeping import sweep

# An idle OpenBLAS thread spins for 2^this cycles. At the usual 28, NumPy's and SciPy's take the cores from each other.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")

_LAZY = {
    "Evaluation": "archc.metrics:Evaluation",
    "Explanation": "archc.explanation:Explanation",
    "Model": "archc.model:Model",
    "Result": "archc.results:Result",
    "evaluate": "archc.evaluation:evaluate",
    "experiment": "archc.experiments:experiment",
    "explain": "archc.explanation:explain",
    "fit": "archc.api:fit",
    "load": "archc.model_file:load",
    "load_data": "archc.data:load",
    "predict_files": "archc.evaluation:predict_files",
    "sweep": "archc.sweeping:sweep",
    "write_report": "archc.report:write_report",
}

__all__ = [
    "GRAMMAR",
    "ArchcError",
    "Architecture",
    "ArchitectureError",
    "BudgetError",
    "DataError",
    "Evaluation",
    "Explanation",
    "Model",
    "ModelFileError",
    "ParseError",
    "Result",
    "SettingsError",
    "ShapeError",
    "evaluate",
    "expand",
    "experiment",
    "explain",
    "fit",
    "load",
    "load_data",
    "parse",
    "predict_files",
    "shapes",
    "sweep",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name == "sklearn":
        return import_module("archc.sklearn")
    if name not in _LAZY:
        raise AttributeError(f"module 'archc' has no attribute {name!r}")
    module, attribute = _LAZY[name].split(":")
    return getattr(import_module(module), attribute)


def __dir__() -> list[str]:
    return __all__
