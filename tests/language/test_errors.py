import pickle

import pytest

from archc.errors import ArchcError
from archc.language import Architecture, Branch, Conv, ParseError, Rectify, ShapeError, parse
from archc.language.limits import MAX_LAYERS, MAX_LENGTH, MAX_NESTING, MAX_NUMBER


def refusal(text, error_type=ParseError):
    with pytest.raises(error_type) as caught:
        parse(text)
    return caught.value


def test_an_error_shows_cause_string_caret_and_fix():
    error = refusal("Km(5,256)-LP2")
    assert isinstance(error, ArchcError) and isinstance(error, ValueError)
    assert str(error).split("\n") == [
        "unknown layer 'LP2'",
        "  Km(5,256)-LP2",
        "            ^^^",
        "  did you mean L2P2?",
    ]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("L2PP2", "L2P2"),
        ("L2(3,2)", "L2P"),
        ("PA2", "AP2"),
        ("Kn(5,8)", "Km"),
        ("Rnad(5,8)", "Rand"),
        ("C_FMW(3,8)", "C_FWM"),
        ("Kernal", "Kernel"),
        ("ReLU", "R"),
        ("maxpool2", "MP2"),
        ("Conv(3,8)", "C"),
        ("R2 AP2", "R2-AP2"),
        ("AP(2)", "AP2"),
    ],
)
def test_suggestions(text, meant):
    assert refusal(text).hint.startswith(f"did you mean {meant}?")


@pytest.mark.parametrize(
    ("text", "marked", "message"),
    [
        ("", "", "is empty"),
        (" $ $ ", " $ $ ", "is empty"),
        ("R-zzzz", "zzzz", "the layers are Rand, Km"),
        ("R-C(3)", "C(3)", "write C(<size>,<filters>)"),
        ("R-MP", "MP", "write MP(<size>,<stride>) or MP<cells>"),
        ("AP2(3)", "AP2(3)", "wrong arguments for AP"),
        ("Tap(3)", "Tap(3)", "write Tap or Tap(<layers>)"),
        ("Pow(R)", "Pow(R)", "wrong arguments for Pow"),
        ("Km(5,8) AP2", "AP2", "join layers with '-'"),
        ("R-", "", "ends too soon: expected a layer"),
        ("-R", "-", "expected a layer"),
        ("R + + R", "+", "expected a layer"),
        ("C(3,8-R", "(", "never closed"),
        ("[C(3,8]*2", "(", "never closed"),
        ("C(3,8))", ")", "closes nothing"),
        ("L_{2P2", "{", "never closed"),
        ("R(−0.5)", "−", "cannot be negative"),
        ("C(3;8)", ";", "separate numbers with ','"),
        ("[R]x2", "x2", "a repetition is written"),
        ("R*2", "*", "square brackets"),
        ("C(3,8)*", "*", "is written (*)"),
        ("C(3,8)(*)(*)", "(*)", "(*) ends its branch"),
        (r"R-\alpha", r"\alpha", "remove this LaTeX command"),
        ("R-AP{2,3}", "{", "archc sweep"),
    ],
)
def test_malformed_strings(text, marked, message):
    error = refusal(text)
    assert (error.text, text[slice(*error.span)]) == (text, marked)
    assert message in str(error)


@pytest.mark.parametrize(
    ("text", "marked", "message"),
    [
        ("R-Km(0,8)", "Km(0,8)", "in Km(<size>,<filters>), size must be a whole number from 1"),
        ("C(3,0)", "C(3,0)", "filters must be"),
        ("AP(3,0)", "AP(3,0)", "stride must be"),
        ("MP0", "MP0", "in MP<cells>, cells must be"),
        ("C(2.5,8)", "C(2.5,8)", "whole number"),
        ("Kernel(0)", "Kernel(0)", "axes must be"),
        ("Kernel(8,99)", "Kernel(8,99)", "at least 100 centres"),
        ("Pow(0)", "Pow(0)", "above 0 and at most 2"),
        ("Pow(2.01)", "Pow(2.01)", "above 0 and at most 2"),
        ("R(1e999)", "R(1e999)", "from 0 to 1,000,000"),
        ("R2-[R]*0", "[R]*0", "number of repetitions"),
        ("C(3,8) + R-AP2(*)", "R-AP2(*)", "has no C"),
        ("Tap(C(3,8))(*)", "Tap(C(3,8))(*)", "has no C"),
        ("C(3,8)(*)-R", "R", "only the classifier may follow (*)"),
        ("R-Flip", "Flip", "Flip can only come first"),
        ("R-Shift", "Shift", "Shift can only come first"),
        ("Shift(9)-R", "Shift(9)", "at most 8 copies"),
        ("Shift-R + Shift(2)-R2", "Shift(2)", "both Shift and Shift(2)"),
        ("Ridge-R", "Ridge", "Ridge can only come last"),
        ("Tap(R-Ridge)", "Ridge", "Ridge can only come last"),
        ("R-Logit + R2-Ridge", "Ridge", "both Logit and Ridge"),
        ("R-Kernel + R2-Kernel(8)", "Kernel(8)", "both Kernel and Kernel(8)"),
        ("R + Ridge", "Ridge", "needs a layer"),
        ("Tap(R-Tap)", "Tap(R-Tap)", "cannot hold another Tap"),
        ("Flip-R + Tap(Wk(3,7))", "Wk(3,7)", "even number of filters"),
    ],
)
def test_impossible_architectures(text, marked, message):
    error = refusal(text, ShapeError)
    assert text[slice(*error.span)] == marked
    assert message in error.cause


@pytest.mark.parametrize(
    ("limit", "text_of", "message"),
    [
        (MAX_LENGTH, lambda length: "R".ljust(length), "too long"),
        (MAX_NESTING, lambda depth: "[" * depth + "R" + "]*1" * depth, "nested at most"),
        (MAX_LAYERS, lambda count: "+".join("R" * count), "at most 200"),
        (MAX_LAYERS, lambda count: f"Tap([R]*{count - 1})", "at most 200"),
        (MAX_NUMBER, lambda filters: f"Km(5,{filters})", "to 1,000,000"),
    ],
)
def test_each_limit_is_exact(limit, text_of, message):
    parse(text_of(limit))
    assert message in refusal(text_of(limit + 1), ArchcError).cause


@pytest.mark.parametrize(
    "text",
    [
        "[" * 15 + "R" + "]*200" * 15,
        "Tap(" * 1900 + ")" * 1900,
        "Km(5," + "9" * 9000 + ")",
        "AP" + "9" * 9000,
        "[R]*" + "9" * 9000,
        "x" * 9000,
        "R-" * 10**6,
        "\ud800\x00\x1b[2J",
        None,
    ],
    ids=range(9),
)
def test_outlandish_input_gets_a_short_printable_error(text):
    message = str(refusal(text, ArchcError))
    assert len(message.encode()) < 500
    assert message.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("text", "shown", "carets"),
    [
        ("Ｒ－Ｑ", "Ｒ－Ｑ", "    ^^"),
        ("R\t-\nQ", "R - Q", "    ^"),
        ("R\u200b-Q", "R-Q", "  ^"),
        ("e\u0301-R)", "e\u0301-R)", "   ^"),
        ("R-" * 100 + "Q" + "-R" * 50, "…" + "R-" * 20 + "Q" + "-R" * 29 + "-…", " " * 41 + "^"),
    ],
)
def test_the_caret_lines_up_on_a_terminal(text, shown, carets):
    assert str(refusal(text)).split("\n")[1:3] == [f"  {shown}", f"  {carets}"]


def test_errors_survive_pickling():
    error = refusal("R-LP2")
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.span) == (ParseError, str(error), (2, 5))


def test_later_stages_can_blame_a_layer():
    architecture = parse("r - ap_2")
    error = architecture.error(architecture.branches[0].layers[1], "too dear", "pool less")
    assert str(error) == "too dear\n  r - ap_2\n      ^^^^\n  pool less"


def test_trees_built_by_hand_are_checked_too():
    with pytest.raises(ShapeError, match="must be one of C, C_FWM"):
        Conv(3, 8, "ICA")
    with pytest.raises(ShapeError, match="has no C") as caught:
        Architecture((Branch((Rectify(1),), depths=True),))
    assert (caught.value.text, caught.value.span) == ("R(*)", (0, 4))
