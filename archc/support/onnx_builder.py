"""Collects the nodes and constants of an ONNX graph."""

from typing import Any

import numpy as np
from numpy import ndarray
from xxhash import xxh3_128_hexdigest

from archc.errors import ArchcError
from archc.support.extras import require
from archc.support.units import format_bytes

OPSET = 18
LARGEST_FILE = 2**31 - 2**24  # protobuf's limit, less room for the nodes and the class names

Value = str  # the name of a tensor in the graph
Port = tuple[str, list[int | str]]  # a name and a shape


class Builder:
    def __init__(self) -> None:
        self._onnx = require("onnx", extra="onnx", purpose="Exporting")
        self._nodes: list[Any] = []
        self._constants: dict[Value, ndarray] = {}

    def op(self, kind: str, *inputs: Value | ndarray | list[int] | float, **attributes: Any) -> Value:
        """Adds a node. An input that is not a name becomes a constant: int64 from a list, float32 from a number."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"{kind}_{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(kind, names, [output], **attributes))
        return output

    def finish(self, source: Port, target: Port, result: Value) -> Any:
        size = sum(constant.nbytes for constant in self._constants.values())
        if size > LARGEST_FILE:
            raise ArchcError(
                f"this model's weights take {format_bytes(size)}, and an ONNX file holds at most "
                f"{format_bytes(LARGEST_FILE)}; fit one with fewer features or kernel axes"
            )
        helper = self._onnx.helper
        inputs, outputs = (
            [helper.make_tensor_value_info(name, self._onnx.TensorProto.FLOAT, shape)]
            for name, shape in (source, target)
        )
        nodes = [*self._nodes, helper.make_node("Identity", [result], [target[0]])]
        constants = [self._onnx.numpy_helper.from_array(array, name) for name, array in self._constants.items()]
        graph = helper.make_graph(nodes, "archc", inputs, outputs, constants)
        # The oldest file version that has this opset, so that older runtimes read it too.
        return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])

    def widened(self, half: ndarray) -> Value:
        """A float16 array, kept so in the file."""
        return self.op("Cast", half, to=self._onnx.TensorProto.FLOAT)

    def _constant(self, given: ndarray | list[int] | float) -> Value:
        """Equal ones are kept once: the mirrored pass repeats every filter."""
        array = np.asarray(given, np.int64 if isinstance(given, list) else None if np.ndim(given) else np.float32)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        digest = xxh3_128_hexdigest(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        name = f"{array.dtype}_{'x'.join(map(str, array.shape))}_{digest}"
        self._constants[name] = array
        return name
