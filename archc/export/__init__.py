"""A fitted model as ONNX: the layers as they are written, in standard operators and float32."""

import json
from importlib.metadata import version
from pathlib import Path

from archc.export.builder import Builder, Port
from archc.export.classifiers import class_scores
from archc.export.features import features
from archc.model import Model
from archc.output_files import write_whole


def export(model: Model, path: Path) -> None:
    assert model.preprocessing is not None
    graph = Builder()
    source: Port = ("images", ["batch", *model.input_shape])
    rows = features(graph, "images", model)
    if model.classifier is None:
        proto = graph.finish(source, ("features", ["batch", model.features]), rows)
    else:
        probabilities = graph.op("Softmax", class_scores(graph, rows, model.classifier), axis=1)
        proto = graph.finish(source, ("probabilities", ["batch", len(model.classes)]), probabilities)
    proto.producer_name, proto.producer_version = "archc", version("archc")
    metadata = {
        "architecture": str(model.architecture),
        "classes": json.dumps(model.classes.tolist()),
        "preprocessing": json.dumps(model.preprocessing.to_dict()),
    }
    for key, value in metadata.items():
        proto.metadata_props.add(key=key, value=value)
    write_whole(path, proto.SerializeToString())
