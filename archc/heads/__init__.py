"""Targets, and for each kind of classifier how it is fitted on features, applied, stored and exported."""

from typing import NamedTuple

from archc.heads.classifiers import FittedClassifier, KernelClassifier, LinearClassifier
from archc.heads.kernel import KernelFit
from archc.heads.linear import LinearFit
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


def head_kind(head: Head) -> HeadKind:
    return HEAD_KINDS[type(head.architecture.classifier)]
