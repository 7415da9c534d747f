"""Collects the nodes and constants of an ONNX graph."""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from xxhash import xxh3_128_hexdigest

from archc.errors import ArchcError
from archc.support.units import format_bytes

OPSET = 18
_TYPES: dict[type, int] = {np.float32: 1, np.bool_: 9, np.float64: 11}  # as onnx.TensorProto numbers them
LARGEST_FILE = 2**31 - 2**24  # protobuf's limit, less room for the nodes and the class names

Value = str  # the name of a tensor in the graph
Port = tuple[str, list[int | str]]  # a name and a shape


class Output(NamedTuple):
    value: Value
    shape: list[int | str]
    dtype: type = np.float32


class Builder:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: dict[Value, ndarray] = {}

    def op(self, kind: str, *inputs: Value | ndarray | list[int] | float, outputs: int = 1, **attributes: Any) -> Value:
        """Adds a node, and gives its last output. A list becomes a constant of int64, and a number one of float32."""
        from onnx import helper  # slow to import, and most fits build no graph

        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        results = [f"{kind}_{len(self._nodes)}_{n}" for n in range(outputs)]
        self._nodes.append(helper.make_node(kind, names, results, **attributes))
        return results[-1]

    def finish(self, source: Port, target: Port, result: Value) -> Any:
        return self.finish_all(source, {target[0]: Output(result, target[1])})

    def finish_all(self, source: Port, results: dict[str, Output]) -> Any:
        from onnx import helper, numpy_helper

        size = sum(constant.nbytes for constant in self._constants.values())
        if size > LARGEST_FILE:
            raise ArchcError(
                f"this model's weights take {format_bytes(size)}, and an ONNX file holds at most "
                f"{format_bytes(LARGEST_FILE)}; fit one with fewer features or kernel axes"
            )
        inputs = [helper.make_tensor_value_info(source[0], _TYPES[np.float32], source[1])]
        outputs = [helper.make_tensor_value_info(name, _TYPES[own.dtype], own.shape) for name, own in results.items()]
        nodes = [*self._nodes, *(helper.make_node("Identity", [own.value], [name]) for name, own in results.items())]
        graph = helper.make_graph(nodes, "archc", inputs, outputs)
        # The oldest file version that has this opset, so that older runtimes read it too.
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])
        # Added last, since the helpers copy all that they are given.
        model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in self._constants.items())
        return model

    def widened(self, half: ndarray) -> Value:
        """A float16 array, kept so in the file."""
        return self.as_float(half)

    def as_float(self, given: Value | ndarray) -> Value:
        return self.cast(given, np.float32)

    def cast(self, given: Value | ndarray, dtype: type) -> Value:
        return self.op("Cast", given, to=_TYPES[dtype])

    def exactly(self, array: ndarray) -> Value:
        """A constant that keeps its type, even float64. Equal ones are kept once, as a mirrored pass's filters are."""
        digest = xxh3_128_hexdigest(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        name = f"{array.dtype}_{'x'.join(map(str, array.shape))}_{digest}"
        self._constants[name] = array
        return name

    def _constant(self, given: ndarray | list[int] | float) -> Value:
        dtype = None if isinstance(given, ndarray) else np.int64 if isinstance(given, list) else np.float32
        array = np.asarray(given, dtype)
        return self.exactly(array.astype(np.float32) if array.dtype == np.float64 else array)
