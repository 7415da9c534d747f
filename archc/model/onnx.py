"""A fitted model as ONNX: the layers as they are written, in standard operators and float32."""

import json
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from archc.errors import SettingsError
from archc.execution.feature_layout import FeatureLayout, Rows
from archc.layers import kind_of
from archc.model.onnx_resize import resized
from archc.model.parts import ModelParts
from archc.plan.graph import Graph
from archc.plan.ops import Chain
from archc.plan.passes import share_networks
from archc.support.onnx_builder import Builder, Output, Port, Value
from archc.support.output_files import write_whole


class _OnnxRows(Rows):
    def __init__(self, graph: Builder) -> None:
        self.flattened = lambda maps: graph.op("Flatten", graph.op("Transpose", maps, perm=[0, 2, 3, 1]))
        self.columns = partial(graph.op, "Gather", axis=1)
        self.add, self.subtract = partial(graph.op, "Add"), partial(graph.op, "Sub")
        self.joined = lambda parts: graph.op("Concat", *parts, axis=1)


def export(model: ModelParts, path: Path, unfamiliar: bool = False) -> None:
    graph, (head,) = Builder(), share_networks(Graph((), (model.head,))).heads
    pixels = resized(graph, "images", model.preprocessing)

    @cache  # chains that start alike share their nodes
    def maps(chain: Chain) -> Value:
        source = maps(chain[:-1]) if chain[:-1] else pixels
        return kind_of(chain[-1].subject).export(graph, source, chain[-1], model.weights)

    images: Port = ("images", ["batch", "height", "width", model.input_shape.channels])
    features = FeatureLayout(head).assemble(map(maps, head.chains), _OnnxRows(graph))
    if model.classifier is None:
        outputs = {"features": Output(features, ["batch", head.features])}
    else:
        outputs = model.readout.export(graph, model.classifier.export(graph, features))
    if unfamiliar:
        outputs["unfamiliar"] = Output(_unfamiliar(model, graph, features, pixels), ["batch"], np.bool_)
    proto = graph.finish_all(images, outputs)
    proto.producer_name, proto.producer_version = "archc", version("archc")
    metadata = {
        "architecture": str(model.architecture),
        "task": model.task,
        **{name: json.dumps(fact) for name, fact in _about(model).items()},
        "preprocessing": json.dumps(model.preprocessing.to_dict()),
    }
    for key, value in metadata.items():
        proto.metadata_props.add(key=key, value=value)
    write_whole(path, proto.SerializeToString())


def _about(model: ModelParts) -> dict[str, Any]:
    if model.task != "classes":
        return {"target_names": model.target_names} | model.readout.to_dict()
    thresholds = [each._asdict() | {"column": model.target_names.index(each.label)} for each in model.thresholds]
    return {"classes": model.classes.tolist()} | ({"thresholds": thresholds} if thresholds else {})


def _unfamiliar(model: ModelParts, graph: Builder, features: Value, pixels: Value) -> Value:
    model.require("the unfamiliar flag", "classes", "number", "labels")
    if model.familiarity is None:
        raise SettingsError(
            "this model cannot tell unfamiliar images, since it was fitted without labels or its file is of format "
            "1 or 2; fit it again"
        )
    return graph.op("Greater", model.familiarity.export(graph, features, pixels, model.input_shape.height), 1)
