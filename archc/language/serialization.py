"""The syntax tree as versioned JSON. A node is its class's name under "type", beside its fields."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

from archc.language.errors import ParseError, ShapeError
from archc.language.layers import Layer, Tap
from archc.language.limits import MAX_DOCUMENT_LENGTH
from archc.language.nodes import NODE_TYPES, Node
from archc.language.syntax import Branch, Classifier, Parts

JSON_VERSION = 1

_JSON_NAMES = {Mapping: "an object", list: "a list", bool: "true or false"}

_Node = TypeVar("_Node", bound=Node)


def to_json(architecture: Parts) -> str:
    document = {
        "version": JSON_VERSION,
        "flip": architecture.flip,
        "branches": [{"layers": branch.layers, "depths": branch.depths} for branch in architecture.branches],
        "classifier": architecture.classifier,
    }
    document |= {"shifts": architecture.shifts} if architecture.shifts else {}
    return json.dumps(document, default=_write_node)


def _write_node(node: Node) -> dict[str, Any]:
    return {"type": type(node).__name__} | {name: getattr(node, name) for name in node.field_types()}


def from_json(document: str | bytes | Mapping[str, Any]) -> Parts:
    root = _expect(_decode(document) if isinstance(document, str | bytes) else document, Mapping, "$")
    if type(root.get("version")) is not int or root["version"] != JSON_VERSION:
        raise _malformed("$.version", f"must be {JSON_VERSION}, the only version that this archc reads")
    _expect_keys(root, ("version", "flip", "branches", "classifier", *root.keys() & {"shifts"}), "$")
    branches = _expect(root["branches"], list, "$.branches")
    return Parts(
        tuple(_read_branch(branch, f"$.branches[{index}]") for index, branch in enumerate(branches)),
        _read_node(root["classifier"], Classifier, "$.classifier"),
        _expect(root["flip"], bool, "$.flip"),
        root.get("shifts", 0),
    )


def _decode(text: str | bytes) -> object:
    if len(text) > MAX_DOCUMENT_LENGTH:
        raise ParseError(f"an architecture's JSON may have at most {MAX_DOCUMENT_LENGTH:,} characters")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ParseError(f"the architecture is not valid JSON: {error}") from None


def _read_branch(value: object, path: str) -> Branch:
    branch = _expect(value, Mapping, path)
    _expect_keys(branch, ("layers", "depths"), path)
    return Branch(_read_layers(branch["layers"], f"{path}.layers"), _expect(branch["depths"], bool, f"{path}.depths"))


def _read_layers(value: object, path: str, in_tap: bool = False) -> tuple[Layer, ...]:
    layers = _expect(value, list, path)
    return tuple(_read_node(layer, Layer, f"{path}[{index}]", in_tap) for index, layer in enumerate(layers))


def _read_node(value: object, base: type[_Node], path: str, in_tap: bool = False) -> _Node:
    node = _expect(value, Mapping, path)
    # Leaving Tap out inside a Tap is what bounds the recursion.
    allowed = {name: cls for name, cls in NODE_TYPES.items() if issubclass(cls, base) and not (in_tap and cls is Tap)}
    if not isinstance(node.get("type"), str) or node["type"] not in allowed:
        raise _malformed(f"{path}.type", f"must be one of {', '.join(allowed)}")
    node_type = allowed[node["type"]]
    _expect_keys(node, ("type", *node_type.field_types()), path)
    fields = {name: node[name] for name in node_type.field_types()}
    if "layers" in fields:
        fields["layers"] = _read_layers(fields["layers"], f"{path}.layers", in_tap=True)
    try:
        return node_type(**fields)
    except ShapeError as error:
        raise ShapeError(f"in the architecture's JSON, at {path}: {error.cause}", error.hint) from None


def _expect(value: object, expected: type, path: str) -> Any:
    if not isinstance(value, expected):
        raise _malformed(path, f"must be {_JSON_NAMES[expected]}")
    return value


def _expect_keys(mapping: Mapping[str, Any], keys: tuple[str, ...], path: str) -> None:
    if set(mapping) != set(keys):
        raise _malformed(path, f"must have exactly the keys {', '.join(keys)}")


def _malformed(path: str, complaint: str) -> ParseError:
    return ParseError(f"in the architecture's JSON, {path} {complaint}")
