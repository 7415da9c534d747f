"""The classifiers of `archc.classifiers` as ONNX nodes."""

from archc.classifiers import FittedClassifier, KernelClassifier
from archc.export.builder import Builder, Value


def class_scores(graph: Builder, features: Value, classifier: FittedClassifier) -> Value:
    if isinstance(classifier, KernelClassifier):
        rows = _similarities(graph, features, classifier)
    else:
        rows = graph.op("Sub", features, classifier.mean)
    return graph.op("Add", graph.op("MatMul", rows, classifier.weights), classifier.bias)


def _similarities(graph: Builder, features: Value, classifier: KernelClassifier) -> Value:
    """exp(γ(s·s′ − 1))·cosh(γ a·a′), as the mean of two exponentials that cannot overflow."""
    embedding, centres = classifier.embedding, classifier.centres
    centred, even_features = graph.op("Sub", features, embedding.mean), len(embedding.even)
    even_axes = embedding.even.shape[1]
    parts = [(0, embedding.even, centres[:, :even_axes])]
    if embedding.odd.size:
        parts.append((even_features, embedding.odd, centres[:, even_axes:]))
    points = [
        graph.op("MatMul", graph.op("Slice", centred, [start], [start + len(axes)], [1]), axes)
        for start, axes, _ in parts
    ]
    squared_length = graph.op("Sum", *(graph.op("ReduceSumSquare", part, [1]) for part in points), 1e-20)
    factor = graph.op("Div", classifier.width, graph.op("Sqrt", squared_length))
    even, *odd = (
        graph.op("MatMul", graph.op("Mul", part, factor), graph.widened(columns.T))
        for part, (_, _, columns) in zip(points, parts, strict=True)
    )
    middle = graph.op("Sub", even, classifier.width)
    if not odd:
        return graph.op("Exp", middle)
    sides = (graph.op("Exp", graph.op(sign, middle, *odd)) for sign in ("Add", "Sub"))
    return graph.op("Mul", graph.op("Add", *sides), 0.5)
