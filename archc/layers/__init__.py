"""For each kind of layer: how it is fitted, run, stored and exported."""

from collections.abc import Iterable, Mapping
from typing import Any

from numpy import ndarray

from archc.language import (
    Conv,
    Cut,
    Ex,
    FlooredWk,
    Grey,
    GridPool,
    Km,
    Mh,
    OblongSize,
    Peak,
    Power,
    Rand,
    Rectify,
    Shape,
    Size,
    Spread,
    Top,
    Wh,
    WindowPool,
    Wk,
)
from archc.layers.affine import AffineKind, ConvKind
from archc.layers.kind import Banks, LayerKind
from archc.layers.km import KmKind
from archc.layers.networks import PretrainedKind, UnpackKind
from archc.layers.pixels import GreyKind, MoveKind, ScaleKind
from archc.layers.size import SizeKind
from archc.layers.summaries import PeakKind, SpreadKind, TopKind
from archc.layers.tail import PoolKind, PowerKind, RectifyKind, TailKind
from archc.plan.ops import Move, Prefix, Pretrained, Scale, Take, Unpack
from archc.solvers import patches, projections
from archc.support.stored_arrays import StoredArrays

KINDS: dict[type, LayerKind] = {
    Rand: AffineKind(patches.random_filters),
    Wk: AffineKind(patches.atom_filters),
    FlooredWk: AffineKind(patches.atom_filters),
    Wh: AffineKind(projections.whitening_filters),
    Mh: AffineKind(projections.mahalanobis_filters),
    Ex: AffineKind(projections.exemplar_filters),
    Cut: AffineKind(projections.cutting_filters),
    Km: KmKind(patches.centroid_filters),
    Conv: ConvKind(),
    Rectify: RectifyKind(),
    WindowPool: PoolKind(),
    GridPool: PoolKind(),
    Power: PowerKind(),
    Grey: GreyKind(),
    Size: SizeKind(),
    OblongSize: SizeKind(),
    Spread: SpreadKind(),
    Top: TopKind(),
    Peak: PeakKind(),
    # Operations that no word stands for.
    Scale: ScaleKind(),
    Move: MoveKind(),
    Take: TailKind(),
    Pretrained: PretrainedKind(),
    Unpack: UnpackKind(),
}


def kind_of(subject: object) -> LayerKind:
    """By exact type, so that a new layer is never taken for the one that it derives from."""
    return KINDS[type(subject)]


def banks_to_arrays(prefixes: Iterable[Prefix], banks: Banks) -> dict[str, ndarray]:
    stored = (kind_of(prefix.bank).store(banks[prefix]) for prefix in prefixes)
    return {f"{index}.{name}": array for index, arrays in enumerate(stored) for name, array in arrays.items()}


def banks_from_arrays(inputs: Mapping[Prefix, Shape], arrays: Mapping[str, ndarray]) -> dict[Prefix, Any]:
    """`inputs` has the shape that reaches each bank."""
    return {
        prefix: kind_of(prefix.bank).restore(prefix.bank, shape, StoredArrays(arrays, f"{index}."))
        for index, (prefix, shape) in enumerate(inputs.items())
    }
