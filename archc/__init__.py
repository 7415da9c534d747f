"""archc: a compiler for architecture strings.

The language is imported at once, and needs only Lark. The rest is imported when it is first used.
"""

import os
from importlib import import_module
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from archc.errors import ArchcError, BudgetError, DataError, ModelFileError, SettingsError, WeightsError
from archc.language import GRAMMAR, Architecture, ArchitectureError, ParseError, ShapeError, expand, parse, shapes

if TYPE_CHECKING:
    from archc.data import load as load_data
    from archc.display.audit_page import write_audit_report
    from archc.display.report import write_report
    from archc.display.scores import write_scores
    from archc.heads.anomaly import AnomalyPredictions
    from archc.heads.predictions import LabelPredictions, NumberPredictions, Predictions
    from archc.model.model import Model, load
    from archc.results.audit import Audit
    from archc.results.evaluation import Evaluation
    from archc.results.reasons import Reasons
    from archc.results.result import Result
    from archc.results.shrinkage import Shrinkage
    from archc.results.update import Update
    from archc.workflows.audit import audit
    from archc.workflows.evaluate import evaluate, predict_files
    from archc.workflows.experiment import experiment
    from archc.workflows.explain import describe_data, explain
    from archc.workflows.explanation import Explanation
    from archc.workflows.fit import fit
    from archc.workflows.shrink import shrink
    from archc.workflows.sweep import sweep
    from archc.workflows.update import update
    from archc.workflows.why import why

# An idle OpenBLAS thread spins for 2^this cycles. At the usual 28, NumPy's and SciPy's take the cores from each other.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")

_LAZY = {
    "AnomalyPredictions": "archc.heads.anomaly:AnomalyPredictions",
    "Audit": "archc.results.audit:Audit",
    "Evaluation": "archc.results.evaluation:Evaluation",
    "Explanation": "archc.workflows.explanation:Explanation",
    "LabelPredictions": "archc.heads.predictions:LabelPredictions",
    "Model": "archc.model.model:Model",
    "NumberPredictions": "archc.heads.predictions:NumberPredictions",
    "Predictions": "archc.heads.predictions:Predictions",
    "Reasons": "archc.results.reasons:Reasons",
    "Result": "archc.results.result:Result",
    "Shrinkage": "archc.results.shrinkage:Shrinkage",
    "Update": "archc.results.update:Update",
    "audit": "archc.workflows.audit:audit",
    "describe_data": "archc.workflows.explain:describe_data",
    "evaluate": "archc.workflows.evaluate:evaluate",
    "experiment": "archc.workflows.experiment:experiment",
    "explain": "archc.workflows.explain:explain",
    "fit": "archc.workflows.fit:fit",
    "load": "archc.model.model:load",
    "load_data": "archc.data:load",
    "predict_files": "archc.workflows.evaluate:predict_files",
    "shrink": "archc.workflows.shrink:shrink",
    "sweep": "archc.workflows.sweep:sweep",
    "update": "archc.workflows.update:update",
    "why": "archc.workflows.why:why",
    "write_audit_report": "archc.display.audit_page:write_audit_report",
    "write_report": "archc.display.report:write_report",
    "write_scores": "archc.display.scores:write_scores",
}

__all__ = ["ArchcError", "BudgetError", "DataError", "ModelFileError", "SettingsError", "WeightsError"]
__all__ += ["GRAMMAR", "Architecture", "ArchitectureError", "ParseError", "ShapeError", "expand", "parse", "shapes"]
__all__ += ["Audit", "Evaluation", "Explanation", "Model", "Predictions", "Reasons", "Result", "Update"]
__all__ += ["AnomalyPredictions", "LabelPredictions", "NumberPredictions"]
__all__ += ["audit", "describe_data", "evaluate", "experiment", "explain", "fit", "load", "load_data", "predict_files"]
__all__ += ["Shrinkage", "shrink", "sweep", "update", "why", "write_audit_report", "write_report", "write_scores"]


def __getattr__(name: str) -> Any:
    if name == "sklearn":
        return import_module("archc.sklearn")
    if name not in _LAZY:
        raise AttributeError(f"module 'archc' has no attribute {name!r}")
    return resolve_name(_LAZY[name])


def __dir__() -> list[str]:
    return __all__
