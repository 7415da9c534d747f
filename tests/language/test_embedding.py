import json
import subprocess
import sys

import pytest
from lark import Lark
from lark.load_grammar import FromPackageLoader

from archc.language import GRAMMAR, Architecture, ArchitectureError, ParseError, parse

TEXT = "Flip-C_PCA(3,8)-Tap(GP3)-R2(0.5)(*)-Kernel(64)"
DOCUMENT = {
    "version": 1,
    "flip": True,
    "branches": [
        {
            "layers": [
                {"type": "Conv", "size": 3, "filters": 8, "method": "PCA"},
                {"type": "Tap", "layers": [{"type": "GridPool", "kind": "GP", "cells": 3}]},
                {"type": "Rectify", "sides": 2, "threshold": 0.5},
            ],
            "depths": True,
        }
    ],
    "classifier": {"type": "Kernel", "axes": 64},
}


def with_layer(layer):
    return DOCUMENT | {"branches": [{"layers": [layer], "depths": False}]}


def test_the_language_needs_no_numerical_library():
    script = (
        "import sys; from archc.language import shapes; shapes('Km(5,8)-AP2', (8, 8, 1));"
        "print([name for name in ('numpy', 'scipy', 'numba') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.parametrize("algorithm", ["lalr", "earley"])
@pytest.mark.parametrize("loader", [FromPackageLoader("archc_grammar"), lambda _, name: (name, GRAMMAR)])
def test_another_grammar_can_import_this_one(algorithm, loader):
    host = """
        start: "train" architecture "on" NAME ";" "sweep" pattern ";"
        NAME: /[a-z]+/
        %import archc (architecture, pattern)
        %ignore " "
    """
    parser = Lark(host, parser=algorithm, import_paths=[loader], propagate_positions=True)
    command = f"train {TEXT} on digits; sweep R{{,2}}-AP(3,2);"
    architecture, data, pattern = parser.parse(command).children
    assert parse(command[architecture.meta.start_pos : architecture.meta.end_pos]) == parse(TEXT)
    assert (data, command[pattern.meta.start_pos : pattern.meta.end_pos]) == ("digits", "R{,2}-AP(3,2)")


def test_the_json_format():
    assert json.loads(parse(TEXT).to_json()) == DOCUMENT


@pytest.mark.parametrize("document", [DOCUMENT, json.dumps(DOCUMENT), json.dumps(DOCUMENT).encode()])
def test_a_tree_from_json_has_spans_in_its_canonical_string(document):
    architecture = Architecture.from_json(document)
    assert architecture == parse(TEXT)
    assert architecture.source[slice(*architecture.branches[0].layers[1].span)] == "Tap(GP3)"


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([], "$ must be an object"),
        (DOCUMENT | {"version": 2}, "$.version must be 1"),
        (DOCUMENT | {"version": True}, "$.version must be 1"),
        (DOCUMENT | {"flip": "yes"}, "$.flip must be true or false"),
        (DOCUMENT | {"shifts": "2"}, "copies must be a whole number"),
        (DOCUMENT | {"extra": 1}, "exactly the keys version, flip, branches, classifier"),
        (DOCUMENT | {"branches": "R"}, "$.branches must be a list"),
        (DOCUMENT | {"branches": []}, "at least one branch"),
        (DOCUMENT | {"branches": DOCUMENT["branches"] * 51}, "204 layers"),
        (DOCUMENT | {"classifier": {"type": "Flip"}}, "$.classifier.type must be one of Logit, Ridge, Kernel"),
        (with_layer({"type": "Ridge"}), "$.branches[0].layers[0].type must be one of Rand"),
        (with_layer({"type": ["Km"]}), "type must be one of"),
        (with_layer({"type": "Km", "size": 3}), "exactly the keys type, size, filters"),
        (with_layer({"type": "Km", "size": "3", "filters": 8}), "layers[0]: in Km(<size>,<filters>), size must"),
        (with_layer({"type": "Km", "size": True, "filters": 8}), "size must be a whole number"),
        (with_layer({"type": "Km", "size": 10**5000, "filters": 8}), "size must be a whole number"),
        (with_layer({"type": "Power", "exponent": float("nan")}), "exponent must be a number"),
        (with_layer({"type": "Rectify", "sides": 3, "threshold": 0}), "must be one of R, R2"),
        (with_layer({"type": "GridPool", "kind": "R-AP", "cells": 2}), "must be one of AP, MP"),
        (with_layer({"type": "Tap", "layers": [{"type": "Tap", "layers": []}]}), "layers[0].layers[0].type"),
        (with_layer({"type": "Wk", "size": 3, "filters": 7}), "even number"),
    ],
)
def test_faulty_documents(document, message):
    with pytest.raises(ArchitectureError) as caught:
        Architecture.from_json(document)
    assert message in str(caught.value)


@pytest.mark.parametrize("text", ["", "{", b"\xff", "[" * 100_000, "9" * 5000, " " * 1_000_001], ids=range(6))
def test_unreadable_json(text):
    with pytest.raises(ParseError, match="JSON"):
        Architecture.from_json(text)
