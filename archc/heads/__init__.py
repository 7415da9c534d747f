"""Each task's targets and answers, and how each kind of classifier is fitted, applied, stored and exported."""

from typing import NamedTuple

from archc.heads.anomaly import AnomalyReadout
from archc.heads.classifiers import FittedClassifier, KernelClassifier, LinearClassifier
from archc.heads.columns import Columns
from archc.heads.kernel import KernelFit
from archc.heads.labels import LabelReadout, Labels
from archc.heads.linear import LinearFit
from archc.heads.numbers import NumberReadout, Numbers
from archc.heads.readout import ClassReadout, Readout
from archc.language import Blend, CappedKernel, Kernel, Logit, Ridge
from archc.plan.graph import Head


class HeadKind(NamedTuple):
    fit: type[KernelFit | LinearFit]
    fitted: type[FittedClassifier]


_LINEAR, _KERNEL = HeadKind(LinearFit, LinearClassifier), HeadKind(KernelFit, KernelClassifier)
HEAD_KINDS: dict[type, HeadKind] = {
    Logit: _LINEAR,
    Ridge: _LINEAR,
    Kernel: _KERNEL,
    CappedKernel: _KERNEL,
    Blend: _KERNEL,
}
COLUMNS: dict[str, type[Columns]] = {"number": Numbers, "labels": Labels}
READOUTS: dict[str, type[Readout]] = {
    "classes": ClassReadout,
    "number": NumberReadout,
    "labels": LabelReadout,
    "anomaly": AnomalyReadout,
}


def head_kind(head: Head) -> HeadKind:
    return HEAD_KINDS[type(head.architecture.classifier)]
