"""A fitted model as ONNX: the layers as they are written, in standard operators and float32."""

import json
from importlib.metadata import version
from pathlib import Path

from archc.export.builder import Builder
from archc.export.classifiers import class_scores
from archc.export.features import features
from archc.model import Model
from archc.output_files import write_whole


def export(model: Model, path: Path) -> None:
    assert model.preprocessing is not None
    graph = Builder()
    scores = class_scores(graph, features(graph, "images", model), model.classifier)
    proto = graph.finish(
        ("images", ["batch", *model.input_shape]),
        ("probabilities", ["batch", len(model.classes)]),
        graph.op("Softmax", scores, axis=1),
    )
    proto.producer_name, proto.producer_version = "archc", version("archc")
    metadata = {
        "architecture": str(model.architecture),
        "classes": json.dumps(model.classes.tolist()),
        "preprocessing": json.dumps(model.preprocessing.to_dict()),
    }
    for key, value in metadata.items():
        proto.metadata_props.add(key=key, value=value)
    write_whole(path, proto.SerializeToString())
