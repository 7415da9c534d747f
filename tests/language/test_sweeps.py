import pytest

from archc.errors import SettingsError
from archc.language import ParseError, ShapeError, expand, parse, read_sweep


def texts(candidates):
    return [candidate.text for candidate in candidates]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("r - ap_2", ["R-AP2"]),
        ("C({1,3},{4,8})", ["C(1,4)", "C(1,8)", "C(3,4)", "C(3,8)"]),
        ("C_{PCA,FWM}(3,8)", ["C_PCA(3,8)", "C(3,8)"]),
        ("AP{2,3}", ["AP2", "AP3"]),
        ("R{,2}-AP2", ["R-AP2", "R2-AP2"]),
        ("{AP,MP}(3,2)", ["AP(3,2)", "MP(3,2)"]),
        ("AP{2,(3,2)}", ["AP2", "AP(3,2)"]),
        ("{C(3,8)-R,Km(5,8)}-AP2", ["C(3,8)-R-AP2", "Km(5,8)-AP2"]),
        ("{R{,2},AP{2,{3,4}}}", ["R", "R2", "AP2", "AP3", "AP4"]),
        ("AP3-{,R}-AP2", ["AP3-AP2", "AP3-R-AP2"]),
        ("{,Flip}-R-{Ridge,}", ["R-Ridge", "R", "Flip-R-Ridge", "Flip-R"]),
        ("{,R}-{,R2}-AP2", ["AP2", "R2-AP2", "R-AP2", "R-R2-AP2"]),
        ("AP2-{,R}-{,R2}", ["AP2", "AP2-R2", "AP2-R", "AP2-R-R2"]),
        ("AP3{,-R}-AP2", ["AP3-AP2", "AP3-R-AP2"]),
        ("C(3,8)-{,R}{,(*)}", ["C(3,8)", "C(3,8)(*)", "C(3,8)-R", "C(3,8)-R(*)"]),
        ("Tap({,R}-{,AP2})", ["Tap", "Tap(AP2)", "Tap(R)", "Tap(R-AP2)"]),
        ("{,R} + AP2 + {,R2}", ["AP2", "AP2 + R2", "R + AP2", "R + AP2 + R2"]),
        ("[R-{,R2}]*{1,2}", ["R", "R-R", "R-R2", "R-R2-R-R2"]),
        ("{R,r,R(0),R2}", ["R", "R2"]),
        (r"$L_{2}P_{\{2, 3\}}$", ["L2P2", "L2P3"]),
    ],
)
def test_patterns(pattern, expected):
    candidates = expand(pattern)
    assert texts(candidates) == expected
    assert [(each.architecture, each.error) for each in candidates] == [(parse(text), None) for text in expected]


def test_an_impossible_candidate_does_not_stop_the_rest():
    impossible, possible = expand("R-C_PCA(3,{0,8})")
    assert (impossible.text, impossible.architecture) == ("R-C_PCA(3,0)", None)
    assert isinstance(impossible.error, ShapeError)
    assert impossible.text[slice(*impossible.error.span)] == "C_PCA(3,0)"
    assert possible.architecture == parse("R-C_PCA(3,8)")


def test_a_candidate_with_nothing_left_is_impossible():
    assert [candidate.error is None for candidate in expand("{,R}")] == [False, True]


@pytest.mark.parametrize(
    ("pattern", "marked", "message"),
    [
        ("", "", "is empty"),
        ("R-{AP2,MP2", "{", "never closed"),
        ("R - {AP2, LP2}", "LP2", "did you mean L2P2?"),
        ("R,R2", ",", "unexpected ','"),
        ("R-{AP2;MP2,R}", ";", "unexpected ';'"),
        ("R-{,Pow}(0.5)", "(", "expected a layer"),
    ],
)
def test_a_malformed_pattern_is_marked_as_typed(pattern, marked, message):
    with pytest.raises(ParseError) as caught:
        expand(pattern)
    assert (caught.value.text, pattern[slice(*caught.value.span)]) == (pattern, marked)
    assert message in str(caught.value)


def choice(count):
    return "{" + ",".join(str(number + 1) for number in range(count)) + "}"


def test_the_limit_on_candidates():
    assert len(expand(f"Km({choice(10)},{choice(100)})")) == 1000
    with pytest.raises(ParseError, match="1,001 candidates"):
        expand(f"Km({choice(13)},{choice(77)})")
    with pytest.raises(ParseError, match="over a billion candidates"):
        expand("{R,R}" * 2000)


@pytest.fixture
def sweep_file(tmp_path):
    def write(content):
        path = tmp_path / "sweep.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize(
    "content",
    [
        "Km(5,8)-AP{2,3}\nR\nkm(5,8)-ap2",
        "# pooling, then {more\n\nKm(5,8)-AP{2,3}  # grids\n   \nR\n",
        "\ufeffKm(5,8)–AP{2,3}\r\nR\r\n",
        "Km(5,8)-AP{2,3}\rR\r",
        '"# a, b",,\n"Km(5,8)-AP{2,3}",,\n,,\nR,,\n',
        "\tKm(5,8)-AP{2,3}\t\t\n;R;;\n",
    ],
)
def test_files_as_editors_and_spreadsheets_save_them(sweep_file, content):
    assert texts(read_sweep(sweep_file(content))) == ["Km(5,8)-AP2", "Km(5,8)-AP3", "R"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("R\n\n# note\nLP2\n", "line 4: unknown layer 'LP2'"),
        ("R\n{R,R2\n", "line 2: this '{' is never closed"),
        ("AP2\t72\n", "line 1: this line has a second column"),
        (f"Km({choice(10)},{choice(100)})\nR\n", "line 2: this makes 1,001 candidates"),
        ("# nothing\n", "has no architectures"),
        ("R–AP2".encode("cp1252"), "is not UTF-8"),
        ("#" * 1_000_001, "is too long"),
    ],
    ids=range(7),
)
def test_faulty_files(sweep_file, content, message):
    with pytest.raises(ParseError) as caught:
        read_sweep(sweep_file(content))
    assert message in caught.value.cause


def test_a_missing_file(tmp_path):
    with pytest.raises(SettingsError, match=r"cannot read .*absent\.txt"):
        read_sweep(tmp_path / "absent.txt")
