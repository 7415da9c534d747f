"""Numbers, several labels, and good parts with their defects, as people keep them."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import archc
from archc.data import GOOD, describe, find, load, read_mask, survey
from archc.data.derived_classes import bins_of, rarest_labels
from archc.data.truth import as_fitted
from archc.errors import ArchcError, DataError
from archc.runtimes.local import LocalRuntime
from archc.workflows.inputs import Inputs

COUNT = 30
VALUES = [0.25 * n - 1 for n in range(COUNT)]
NAMES = ("cat", "dog", "red fox")
TAGS = [[name for bit, name in enumerate(NAMES) if n >> bit & 1] for n in range(COUNT)]
MARKS = [[name in tags for name in NAMES] for tags in TAGS]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def picture(path, value=0):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.full((4, 4), value, np.uint8)).save(path)


def table(header, row, path="set/labels.csv", numbers=range(COUNT)):
    """Each picture is filled with its number."""
    lines = [header] * bool(header)
    for n in numbers:
        picture(f"set/images/{n}.png", n)
        lines.append(row(n).replace("@", f"images/{n}.png"))
    Path(path).write_text("\n".join(lines) + "\n", "utf-8")
    return path


def loaded(source, **options):
    """Which all three ways to look at it agree on."""
    dataset = load(source, **options)
    assert survey(source, **options) == dataset.inventory
    sizes = describe(source, **options)
    assert (sizes.task, sizes.target_names, sizes.train) == (dataset.task, dataset.target_names, len(dataset.train))
    return dataset


def comma(value):
    return str(value).replace(".", ",")


def hot(n, yes="1", no="0"):
    return ",".join(yes if mark else no for mark in MARKS[n])


@pytest.mark.parametrize("task", [None, "number"])
@pytest.mark.parametrize(
    ("header", "row", "name"),
    [
        ("path,weight", lambda n: f"@,{VALUES[n]}", "weight"),
        ("path,label", lambda n: f"@,{VALUES[n]:+e}", "label"),
        ("Datei;Gewicht", lambda n: f"@;{comma(VALUES[n])}", "Gewicht"),
        ("weight;file", lambda n: f"{comma(VALUES[n])};@", "weight"),
        ("path,weight", lambda n: f'@,"{comma(VALUES[n])}"'.replace("-", "\u2212"), "weight"),
        ("", lambda n: f"@  {VALUES[n]}    mono  {n // 7}", "value"),
        ("", lambda n: f"@ {comma(VALUES[n])}", "value"),
        ("", lambda n: json.dumps({"file_name": "@", "weight": VALUES[n]}), "weight"),
    ],
)
def test_one_number(header, row, name, task):
    table(header, row)
    for source in ("set", "set/labels.csv"):
        dataset = loaded(source, task=task)
        assert (dataset.task, dataset.target_names) == ("number", (name,))
        assert dataset.train.targets[:, 0].tolist() == VALUES
        assert any("fractions" in note for note in dataset.inventory.notes) == (task is None)


@pytest.mark.parametrize("columns", ["y,x", "Y, X", ["y", "x"]])
def test_several_numbers_come_in_the_order_named(columns):
    table("path,x,y,note", lambda n: f"@,{n},{VALUES[n]},fine")
    dataset = loaded("set", label_column=columns)
    assert dataset.target_names == ("y", "x")
    assert dataset.train.targets.tolist() == [[value, n] for n, value in enumerate(VALUES)]


def test_a_list_of_fractions_is_several_numbers():
    table("", lambda n: json.dumps({"image": "@", "target": [n, VALUES[n]]}))
    assert loaded("set").train.targets.tolist() == [[n, value] for n, value in enumerate(VALUES)]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "12.5"], [1234, 12.5]),
        (["1,234", "12,5"], [1.234, 12.5]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "2"], [1.234, 2]),
        (["1\u00a0234,5", "0,125"], [1234.5, 0.125]),
    ],
)
def test_other_cells_settle_which_mark_is_decimal(cells, values):
    path = table("path\tsize", lambda n: f"@\t{cells[n]}", numbers=range(2))
    assert load(path, task="number").train.targets[:, 0].tolist() == values


@pytest.mark.parametrize(
    ("header", "row", "options", "message"),
    [
        ("path,age", lambda n: f"@,{n}", {}, "30 different whole numbers.*--task number.*--task classes"),
        ("path,label", lambda n: f"@,{20 + 3 * n}", {}, "--task number"),
        ("path,size", lambda n: f'@,"1,2{n:02}"', {}, "--task number"),
        ("path,size", lambda n: f'@,"1,2{n:02}"', {"task": "number"}, "line 2 has 1,200, which may have a decimal"),
        ("path,label", lambda n: '@,"{}"'.format(["1", "2", "1,2"][n % 3]), {}, "--task labels"),
        ("path,label", lambda n: "@," + " ".join(TAGS[n % 3 + 1]), {}, "--task labels .* --task classes"),
        ("path,x,y", lambda n: f"@,{n},{n}", {"label_column": "x,y"}, "--task number"),
        ("path,x,y,note", lambda n: f"@,{n},{n},a", {"task": "number"}, "--label-column"),
        (
            "path,w",
            lambda n: "@," + {3: "", 5: "7 kg", 6: "nan"}.get(n, "1.5"),
            {},
            r"5 \(empty\), 7 \(7 kg\), 8 \(nan",
        ),
        ("path,w", lambda n: f"@,x{n}", {"task": "number"}, r"lines 2 \(x0\), .* and 22 more have no number for w"),
        ("path,w", lambda n: f"images/{n // 2}.png,{n}.5", {}, "line 3 gives images/0.png a second value"),
        ("path,w", lambda n: f"@,{n}", {"task": "number", "target_names": ["age"]}, "it has w, and not age"),
        ("path,label", lambda n: f"@,{NAMES[n % 3]}", {"task": "anomaly"}, "which of the labels .* means a good part"),
        ("path,x,y,note", lambda n: f"@,{n}.5,{n}.5,a", {}, "any of x, y could be the target"),
        ("path,a,b,c", lambda n: f"@,{hot(n) if n else '0,?,1'}", {}, r"b has neither 0 nor 1 at line 2 \(\?\)"),
        ("path,label", lambda n: "@," + ("a|b", "a;b", "a")[n % 3], {}, "unlike 'a;b'"),
        ("path,a,b,c,note", lambda n: f"@,{hot(n)},fine", {}, "--task labels"),
        ("path,label", lambda n: "@,a", {"task": "regression"}, "one of classes, number, labels, anomaly"),
    ],
)
def test_doubts_and_slips_are_named(header, row, options, message):
    with pytest.raises(ArchcError, match=message):
        load(table(header, row), **options)


@pytest.mark.parametrize(
    ("heading", "cell", "options"),
    [
        ("label", lambda n: f"{n % 100}", {}),
        ("sign", lambda n: f"{n % 43}", {}),
        ("label", lambda n: f"{n % 2 + 1}.0", {}),
        ("label", lambda n: f"{1000 + 37 * (n % 50)}", {}),
        ("class", lambda n: f"1.{n % 12}", {}),
        ("label", lambda n: ("golden retriever", "labrador retriever", "poodle")[n % 3], {}),
        ("label", lambda n: ("Apple, scab", "Apple, healthy", "Corn, healthy", "Soil")[n % 4], {}),
        ("age", lambda n: f"{n % 70 + 18}", {"task": "classes"}),
        ("label", lambda n: f"{n % 4 / 4}", {"task": "classes"}),
        ("label", lambda n: ("a", "b", "a|b")[n % 3], {"task": "classes"}),
    ],
)
def test_classes_stay_classes(heading, cell, options):
    dataset = load(table(f"path,{heading}", lambda n: f'@,"{cell(n)}"', numbers=range(200)), **options)
    assert (dataset.task, dataset.train.labels.tolist()) == ("classes", list(map(cell, range(200))))


def test_a_table_of_boxes_or_scores_does_not_displace_class_folders():
    for n in range(COUNT):
        picture(f"set/{NAMES[n % 3]}/{n}.png")
    Path("set/sharpness.csv").write_text("path,blur\n" + "".join(f"{n}.png,{n}.5\n" for n in range(COUNT)))
    assert survey("set").classes == list(NAMES)
    assert survey("set", task="number").target_names == ("blur",)


def test_folders_named_by_numbers():
    for n, name in enumerate(["1", "2,5", "10"]):
        picture(f"set/train/{name}/a.png", n), picture(f"set/test/{name}/b.png", n)
    assert survey("set").task == "classes"
    assert loaded("set", task="number").test.targets[:, 0].tolist() == [1, 10, 2.5]
    picture("set/train/unknown/a.png")
    with pytest.raises(DataError, match="unlike unknown"):
        load("set", task="number")


@pytest.mark.parametrize("task", [None, "labels"])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("path,cat,dog,red fox", lambda n: f"@,{hot(n)}"),
        ("path,cat,dog,red fox", lambda n: f"@,{hot(n, 'x', '')}"),
        ("path,cat,dog,red fox", lambda n: f"@,{hot(n, '1', '-1')}"),
        ("Id,Genre,cat,dog,red fox", lambda n: f'{n},"{TAGS[n]}",{hot(n)}'),
        ("path,labels", lambda n: "@," + "|".join(TAGS[n])),
        ("path,labels", lambda n: "@," + "; ".join(TAGS[n])),
        ("path;label", lambda n: "@;" + ", ".join(TAGS[n])),
        ("path,genres", lambda n: f'@,"{TAGS[n]}"'),
        ("path\tchoice", lambda n: "@\t" + (json.dumps({"choices": TAGS[n]}) if TAGS[n][1:] else "".join(TAGS[n]))),
        ("", lambda n: json.dumps({"file_name": "@", "labels": TAGS[n]})),
        ("path,label", lambda n: "\n".join(f"@,{name}" for name in TAGS[n] or [""])),
    ],
)
def test_several_labels(header, row, task):
    table(header, row)
    dataset = loaded("set", task=task)
    assert (dataset.task, dataset.target_names) == ("labels", NAMES)
    assert dataset.train.targets.tolist() == MARKS
    assert dataset.train.images[:][:, 0, 0, 0].tolist() == list(range(COUNT))


@pytest.mark.parametrize("header", ["", "path,labels"])
def test_lists_need_no_quotes_once_the_task_is_named(header):
    table(header, lambda n: "@," + ",".join(TAGS[n]), numbers=range(1, COUNT))
    assert loaded("set", task="labels").train.targets.tolist() == MARKS[1:]


def test_words_as_tags_and_lists_of_zeros_and_ones():
    table("image_name,tags", lambda n: f"{n}," + " ".join(tag[-3:] for tag in TAGS[n]))
    assert loaded("set").target_names == ("cat", "dog", "fox")
    table("", lambda n: json.dumps({"image": "@", "labels": list(map(int, MARKS[n]))}))
    assert loaded("set").train.targets.tolist() == MARKS


def test_a_test_table_is_read_as_the_training_table_is():
    table("path,label", lambda n: "@," + "|".join(TAGS[n]), "set/train.csv", range(20))
    table("path,label", lambda n: "@," + ("dog", "owl")[n % 2], "set/test.csv", range(20, 22))
    dataset = loaded("set")
    assert dataset.test.targets.tolist() == [[False, True, False], [False] * 3]
    assert "labels that are not learnt, and so not scored: owl" in dataset.inventory.notes


def test_a_models_names_choose_and_order_the_columns():
    path = table("path,cat,dog,red fox,age,size", lambda n: f"@,{hot(n)},{n},{VALUES[n]}")
    assert load(path, task="number", target_names=["size"]).train.targets[:, 0].tolist() == VALUES
    wanted = np.array(MARKS)[:, [1, 0]].tolist()
    assert load(path, task="labels", target_names=["dog", "cat"]).train.targets.tolist() == wanted
    assert as_fitted(load(path, task="labels"), "labels", ["dog", "cat"]).train.targets.tolist() == wanted
    assert find(find(path, label_column="cat"), task="labels").content.found.task == "labels"


def contents(split):
    return sorted(
        zip(split.labels.tolist(), [None] * len(split) if split.masks is None else split.masks, strict=True), key=str
    )


@pytest.mark.parametrize("source", ["set", "set/bottle"])
def test_mvtecs_layout(source):
    for path in ("train/good/000", "train/good/001", "test/good/000", "test/crack/000", "test/hole/000"):
        picture(f"set/bottle/{path}.png")
    masks = {kind: str(Path(f"set/bottle/ground_truth/{kind}/000_mask.png")) for kind in ("crack", "hole")}
    for mask in masks.values():
        picture(mask, 255)
    dataset = loaded(source)
    assert (dataset.task, dataset.train.labels.tolist(), dataset.defects) == ("anomaly", [GOOD] * 2, None)
    assert contents(dataset.test) == [("crack", masks["crack"]), (GOOD, None), ("hole", masks["hole"])]
    assert not dataset.inventory.passed_over
    assert read_mask(masks["hole"]).tolist() == [[True] * 4] * 4
    scored = load("set/bottle/test", task="anomaly", preprocessing=dataset.preprocessing).scored[1]
    assert contents(scored) == contents(dataset.test)
    with pytest.raises(DataError, match="is labelled good"):
        load("set/bottle/test/hole", task="anomaly")


@pytest.mark.parametrize(
    ("folders", "good", "scored"),
    [
        ([""], 1, {}),
        (["bottles"], 1, {}),
        (["train/good"], 1, {}),
        (["OK", "NG"], 1, {"NG": 1}),
        (["ok_front", "def_front", "not_ok"], 1, {"def_front": 1, "not_ok": 1}),
        (["Normal/monday", "Normal/tuesday", "defects/scratch"], 2, {"scratch": 1}),
        (["0", "1"], 1, {"defect": 1}),
        (["train", "test/good", "test/bad"], 1, {"bad": 1, GOOD: 1}),
        (["train/good", "test/crack"], 1, {"crack": 1}),
        (["train/good", "train/bad", "val/bad", "test/good"], 1, {"bad": 2, GOOD: 1}),
        (["train/good", "train/bad", "test/good", "test/bad"], 1, {"bad": 1, GOOD: 1}),
    ],
)
def test_only_good_parts_are_fitted_on(folders, good, scored):
    for folder in folders:
        picture(f"set/{folder}/1.png")
    dataset = loaded("set", task="anomaly")
    assert (dataset.train.labels.tolist(), dataset.validation) == ([GOOD] * good, None)
    counts = dataset.inventory.splits.get("test") or dataset.inventory.splits.get("defects")
    assert (counts.classes if counts else {}) == scored


@pytest.mark.parametrize("mask", ["{part}/a_label.bmp", "{part}/a.png", "masks/{part}/a.png"])
def test_masks_say_which_parts_have_defects(mask):
    for part in range(3):
        picture(f"set/p{part}/a.jpg"), picture("set/" + mask.format(part=f"p{part}"), part == 2)
    dataset = loaded("set", task="anomaly")
    assert (len(dataset.train), dataset.defects.names.tolist()) == (2, [str(Path("set/p2/a.jpg"))])
    assert [bool(read_mask(mask).any()) for mask in dataset.scored[1].masks] == [False, False, True]


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("path,label", "@,Normal", "@,anomaly"),
        ("path,label", "@,0", "@,1"),
        ("path,is_good,shift", "@,TRUE,a", "@,FALSE,b"),
        ("path,defect", "@,", "@,scratch"),
        ("image,mask", "@,", "@,mask.png"),
        ("mask,label,image", ",ok,@", "mask.png,dent,@"),
    ],
)
def test_tables_of_good_parts_and_defects(header, good, bad):
    picture("set/mask.png", 1)
    dataset = loaded(table(header, lambda n: bad if n < 3 else good), task="anomaly")
    assert dataset.defects.images[:][:, 0, 0, 0].tolist() == [0, 1, 2]
    assert len(dataset.train) == COUNT - 3
    assert (dataset.defects.masks is not None) == ("mask" in header)


def test_masks_beside_a_tables_images():
    picture("set/images/1_label.bmp", 255)
    dataset = loaded(table("path,label", lambda n: "@,bad" if n < 2 else "@,good"), task="anomaly")
    assert dataset.defects.masks.tolist() == [None, str(Path("set/images/1_label.bmp"))]
    assert not dataset.inventory.passed_over


@pytest.mark.parametrize("header", ["", "path"])
def test_a_list_of_good_parts(header):
    assert loaded(table(header, lambda _: "@"), task="anomaly").train.labels.tolist() == [GOOD] * COUNT


def test_a_folder_without_classes_names_the_option():
    picture("set/1.png")
    with pytest.raises(DataError, match="--task anomaly"):
        load("set")


X = np.zeros((COUNT, 4, 4), np.uint8)


def given(data, labels=None, **options):
    return Inputs.of(data, labels, options).loaded(LocalRuntime(1), False)


@pytest.mark.parametrize(
    ("y", "task", "targets"),
    [
        (VALUES, "number", [[value] for value in VALUES]),
        (np.array(MARKS, int), "labels", MARKS),
        (TAGS, "labels", MARKS),
        (list(map(set, TAGS)), "labels", MARKS),
    ],
)
def test_arrays_and_archives(y, task, targets):
    datasets = [given((X, y), (X, y))]
    if not isinstance(y[0], list | set):
        np.savez("set.npz", x_train=X, y_train=y, x_test=X, y_test=y)
        datasets.append(loaded("set.npz"))
    for dataset in datasets:
        assert (dataset.task, dataset.train.targets.tolist(), dataset.test.targets.tolist()) == (task, targets, targets)


def test_the_targets_of_two_images_are_no_test_pair():
    assert given(X[:2], [[0.5, 1], [2, 3]]).train.targets.shape == (2, 2)
    assert given(list(X[:2]), [["a"], ["a", "b"]]).target_names == ("a", "b")


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([0.5, np.nan, np.inf, *VALUES[3:]], {}, "rows 1, 2"),
        ([0.5, None, *VALUES[2:]], {}, "1"),
        ([1.5] * COUNT, {}, "same value"),
        (np.eye(3)[np.arange(COUNT) % 3], {}, "argmax.*labels"),
        (VALUES[1:], {}, "30 images but 29"),
        (VALUES, {"target_names": ["a", "b"]}, "should have 2"),
        (np.arange(COUNT) % 2, {"masks": X}, "anomaly"),
    ],
)
def test_bad_arrays(y, options, message):
    with pytest.raises(ArchcError, match=message):
        given(X, y, **options)


@pytest.mark.parametrize("y", [[1, 0], [True, False], [-1, 1], ["dent", "ok"]])
def test_arrays_of_good_parts(y):
    assert given(X, task="anomaly").train.labels.tolist() == [GOOD] * COUNT
    dataset = given(X, (X[:4], y * 2), task="anomaly", masks=X[:4])
    assert (dataset.test.labels == GOOD).tolist() == [False, True] * 2
    assert len(given(X[:4], y * 2, task="anomaly").defects) == 2


def test_bins_are_even_follow_every_column_and_ignore_other_splits():
    values = np.random.default_rng(0).normal(size=(420, 2))
    bins = bins_of(values, 320)
    assert np.bincount(bins[:320]).tolist() == [20] * 16
    assert (bins_of(values[:320], 320) == bins[:320]).all()
    assert all(np.mean([column[bins == n].var() for n in range(16)]) < 0.3 for column in values.T)
    assert bins_of(np.repeat([[0.0], [1 / 3], [1.0]], [200, 5, 50], 0), 255).max() == 2


def test_a_row_goes_by_its_rarest_label_that_makes_a_class():
    rows = np.arange(40)
    marks = np.column_stack([rows >= 0, rows < 30, rows < 10, rows < 1])
    assert rarest_labels(marks, 40).tolist() == [2] * 10 + [1] * 20 + [0] * 10
    assert len(set(rarest_labels(np.random.default_rng(0).random((2000, 50)) < 0.05, 2000))) == 16


def test_sparse_ids_stay_classes_as_integers_and_are_doubted_as_floats():
    images, ids = np.zeros((30, 2, 2), np.uint8), 20 + 3 * np.arange(30)
    assert archc.describe_data((images, ids)).task == "classes"
    with pytest.raises(DataError, match='task="number"'):
        archc.describe_data((images, ids.astype(float)))
