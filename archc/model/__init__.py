"""A fitted network, its file and its ONNX graph."""
