"""Runs a network on onnxruntime."""

import os
from collections.abc import Mapping, Sequence

import numpy as np
from numpy import ndarray

from archc.pretrained.catalogue import Backbone, Read
from archc.pretrained.graph import Sides, reading_nodes
from archc.pretrained.weights import StageWeights
from archc.support.onnx_builder import Builder

# The official builds report to Microsoft, on every platform, unless this is set before they start.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_PIXELS_AT_ONCE = 2**16  # enough to share the cost of reading the weights, and few enough to stay in the cache
_ONLY_FATAL_ERRORS = 4  # the others come back as exceptions


class Runner:
    """Gives what `reading_nodes` does. Threads can share one, and each uses so many cores, which change no bit."""

    def __init__(
        self, network: Backbone, weights: Mapping[int, StageWeights], size: Sides, reads: Sequence[Read], cores: int = 1
    ) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # for Windows' own builds, and for a program that imported it first
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cores
        options.add_session_config_entry("session.force_spinning_stop", "1")  # its threads rest between runs
        options.log_severity_level = _ONLY_FATAL_ERRORS
        graph = Builder()
        rows = reading_nodes(graph, "pixels", network, weights, size, reads)
        model = graph.finish(("pixels", ["batch", *size, 3]), ("reads", ["batch", "values"]), rows).SerializeToString()
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._batch = max(1, _PIXELS_AT_ONCE // (size[0] * size[1]))

    def __call__(self, pixels: ndarray) -> ndarray:
        batches = np.split(np.ascontiguousarray(pixels, np.float32), range(self._batch, len(pixels), self._batch))
        return np.concatenate([self._session.run(None, {"pixels": batch})[0] for batch in batches])
