"""A fitted model as ONNX: the layers as they are written, in standard operators and float32."""

import json
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from archc.errors import SettingsError
from archc.execution.feature_layout import FeatureLayout, Rows
from archc.layers import kind_of
from archc.model.onnx_resize import resized
from archc.model.parts import ModelParts
from archc.plan.graph import Graph
from archc.plan.ops import Chain
from archc.plan.passes import share_networks
from archc.support.onnx_builder import Builder, Port, Value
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
    flags = {"unfamiliar": _unfamiliar(model, graph, features, pixels)} if unfamiliar else {}
    if model.classifier is None:
        proto = graph.finish(images, ("features", ["batch", head.features]), features, **flags)
    else:
        probabilities = graph.op("Softmax", model.classifier.export(graph, features), axis=1)
        proto = graph.finish(images, ("probabilities", ["batch", len(model.classes)]), probabilities, **flags)
    proto.producer_name, proto.producer_version = "archc", version("archc")
    metadata = {
        "architecture": str(model.architecture),
        "classes": json.dumps(model.classes.tolist()),
        "preprocessing": json.dumps(model.preprocessing.to_dict()),
    }
    if model.thresholds:
        names = model.classes.astype(str).tolist()
        metadata["thresholds"] = json.dumps([t._asdict() | {"column": names.index(t.label)} for t in model.thresholds])
    for key, value in metadata.items():
        proto.metadata_props.add(key=key, value=value)
    write_whole(path, proto.SerializeToString())


def _unfamiliar(model: ModelParts, graph: Builder, features: Value, pixels: Value) -> Value:
    if model.familiarity is None:
        raise SettingsError(
            "this model cannot tell unfamiliar images, since it was fitted without labels or its file is of format "
            "1 or 2; fit it again"
        )
    return graph.op("Greater", model.familiarity.export(graph, features, pixels, model.input_shape.height), 1)
