"""The same pictures, kept in the ways that people and their tools keep them."""

import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from archc.data import describe, find, load, survey
from archc.errors import ArchcError, DataError

CLASSES = ("cat", "dog", "red fox")
TRAIN, HELD = range(6), range(6, 9)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def label(n):
    return CLASSES[n % 3]


def pictures(pattern, numbers=TRAIN, start=0):
    """Each is filled with its number."""
    for n in numbers:
        path = Path(pattern.format(n=n - start, label=label(n)))
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.full((4, 4), n, np.uint8)).save(path, "PNG")


def table(path, header, pattern, numbers=TRAIN, start=0):
    def row(n):
        hot = ", ".join(str(int(name == label(n))) for name in CLASSES)
        return pattern.format(n=n - start, label=label(n), hot=hot, held=n in HELD, kept=int(n in TRAIN), pair=n // 3)

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("\n".join([header] * bool(header) + list(map(row, numbers))) + "\n", "utf-8")


def check(source, held=None, **options):
    """That each picture is in its split with its label. Returns what was passed over."""
    dataset = load(source, **options)
    wanted = {"train": TRAIN} | ({held: HELD} if held else {})
    assert {
        part: sorted(zip(split.images[:][:, 0, 0, 0].tolist(), split.labels.tolist(), strict=True))
        for part, split in dataset.splits.items()
    } == {part: [(n, label(n)) for n in numbers] for part, numbers in wanted.items()}
    assert survey(source, **options) == dataset.inventory
    return {item.name.replace("\\", "/"): item for item in dataset.inventory.passed_over}


@pytest.mark.parametrize(
    ("train", "other", "part"),
    [
        ("Training", "Testing", "test"),
        ("seg_train/seg_train", "seg_test/seg_test", "test"),
        ("training_set/training_set", "test_set", "test"),
        ("train2017", "val2017", "validation"),
        ("TrainData", "TestData", "test"),
        ("trainset", "dev", "validation"),
        ("Final_Training/Images", "Final_Test/Images", "test"),
        ("archive/My Set/train", "archive/My Set/valid", "validation"),
        ("train/train", "train/test", "test"),
        ("", "test", "test"),
    ],
)
def test_split_folders(train, other, part):
    pictures(f"set/{train}/{{label}}/{{n}}.png"), pictures(f"set/{other}/{{label}}/{{n}}.png", HELD)
    pictures("set/__MACOSX/{label}/{n}.png")
    assert check("set", part) == {}


def test_each_class_may_hold_its_own_splits():
    pictures("set/{label}/train/{n}.png"), pictures("set/{label}/test/{n}.png", HELD)
    check("set", "test")


@pytest.mark.parametrize("folder", ["set/set", "seg_test/seg_test", "set/a/b"])
def test_wrappers(folder):
    pictures(folder + "/{label}/{n}.png")
    check(folder.split("/")[0])


def test_beside_test_eval_is_for_validation():
    for name in ("train", "eval", "test"):
        pictures(f"set/{name}/{{label}}/{{n}}.png")
    assert list(survey("set").splits) == ["train", "validation", "test"]


@pytest.mark.parametrize(
    ("folder", "reason"),
    [
        ("val/images", "shares no class"),
        ("test/unknown", "shares no class"),
        ("test/test", "shares no class"),
        ("test", "no labels"),
        ("seg_pred/seg_pred", "no labels"),
        ("unlabeled", "no labels"),
    ],
)
def test_a_split_without_labels_is_neither_scored_nor_learnt(folder, reason):
    pictures("set/train/{label}/{n}.png"), pictures(f"set/{folder}/{{n}}.png", HELD)
    ((name, item),) = check("set").items()
    assert (name, item.images, reason in item.reason) == ("set/" + folder.split("/")[0], 3, True)


def test_strays_are_named_with_their_counts():
    for name in ("train", "train2", "old"):
        pictures(f"set/{name}/{{label}}/{{n}}.png")
    pictures("set/test/{label}/{n}.png", HELD), pictures("set/train/{n}.png", [0]), pictures("set/{n}.png", range(30))
    counts = {name: item.images for name, item in check("set", "test").items()}
    assert counts == {"set/train2": 6, "set/old": 6, "set/train/0.png": 1, "in set": 30}


def test_doubts_about_folders_are_stated():
    pictures("set/colour/{label}/{n}.png"), pictures("set/grey/{label}/{n}.png"), pictures("two/test/{n}.png")
    pictures("two/control/{n}.png")
    assert "if those are the classes, pass set" in survey("set").notes[-1]
    assert "named like a split: test" in survey("two").notes[-1]


@pytest.mark.parametrize("source", ["set", "set/train.csv"])
@pytest.mark.parametrize(
    ("header", "row", "folder"),
    [
        ("id,breed", "{n},{label}", "train"),
        ("image_id,label", "{n}.jpg,{label}", "train_images"),
        ("id_code,diagnosis", "{n},{label}", "train/train"),
        ("ref,kind", "{n},{label}", "images/train"),
        (",Id,Category", "9{n},{n},{label}", "Train"),
    ],
)
def test_kaggle(source, header, row, folder):
    pictures(f"set/{folder}/{{n}}.jpg"), table("set/train.csv", header, row)
    pictures(f"set/{folder.lower().replace('train', 'test')}/{{n}}.jpg", HELD, start=6)  # with the same names
    table("set/sample_submission.csv", header, row.replace("{label}", "cat"), range(3))
    table("set/test.csv", "id", "{n}", range(3))
    passed_over = check(source)
    assert source != "set" or {"set/sample_submission.csv", "set/test.csv"} < set(passed_over)


def test_a_missing_image_is_never_taken_from_elsewhere():
    pictures("set/train/{n}.jpg", range(1, 6)), pictures("set/test/{n}.jpg"), table("set/train.csv", "id,y", "{n},a")
    pictures("own/{label}/{n}.png", range(1, 6)), pictures("own/dog/{n}.png", [0])
    table("own/list.csv", "path,label", "/old/home/{label}/{n}.png,{label}")
    for source in ("set", "own/list.csv"):
        with pytest.raises(DataError, match="cannot read 1 of 6"):
            load(source)


def test_a_table_for_each_split():
    pictures("set/train/{n}.png"), pictures("set/test/{n}.png", HELD, start=6)
    table("set/meta/Training_set.csv", "filename,label", "{n}.png,{label}")
    table("set/meta/Testing_set.csv", "filename,label", "{n}.png,{label}", HELD, start=6)
    assert check("set", "test") == {}
    table("set/meta/Testing_set.csv", "filename,label", "{n}.png,{label},more", HELD, start=6)
    with pytest.raises(DataError, match=r"Testing_set\.csv .* line 2 has too many cells"):
        load("set")


def test_a_table_labels_the_test_images_beside_class_folders():
    pictures("set/Train/{label}/{n}.png"), pictures("set/Test/{n}.png", range(6, 10))
    table("set/Test.csv", "Path,label,probability", "Test/{n}.png,{label},0.9", HELD)
    assert "predictions" in check("set")["set/Test.csv"].reason
    table("set/Test.csv", "Path,ClassId", "Test/{n}.png,{label}", HELD)
    assert {name: item.images for name, item in check("set", "test").items()} == {"in set/Test": 1}


def test_roboflow():
    for name, numbers in (("train", TRAIN), ("valid", HELD)):
        pictures(f"set/{name}/{{n}}.png", numbers)
        table(f"set/{name}/_classes.csv", "filename, cat, dog, red fox", "{n}.png, {hot}", numbers)
    Path("set/README.roboflow.txt").write_text("Pets - v1\n=====\n\nIt has 9 images.\n")
    assert check("set", "validation") == {}
    check("set/train"), check("set/train/_classes.csv")


def test_one_hot_columns_beside_others():
    pictures("my {n}.png"), table("set.csv", "image,cat,dog,red fox,remark", "my\u00a0{n},{hot}.0e0,seen {n}")
    assert list(check("set.csv")) == ["remark"]


def test_a_one_hot_class_may_have_the_name_of_a_column():
    pictures("{n}.png"), table("set.csv", "image,train,target,group", "{n},{hot}")
    assert survey("set.csv").classes == ["group", "target", "train"]


@pytest.mark.parametrize("name", ["metadata.csv", "metadata.jsonl"])
@pytest.mark.parametrize("in_splits", [True, False])
def test_hugging_face(name, in_splits):
    header, row = ("file_name,label", "PATH,{label}")
    if name.endswith("jsonl"):
        header, row = "", '{{"file_name": "PATH", "label": "{label}", "boxes": [[1, 2], [3, 4]]}}'
    pictures("set/train/{n}.png"), pictures("set/test/{n}.png", HELD)
    if in_splits:
        table(f"set/train/{name}", header, row.replace("PATH", "{n}.png"))
        table(f"set/test/{name}", header, row.replace("PATH", "{n}.png"), HELD)
    else:
        table(f"set/{name}", header, row.replace("PATH", "SPLIT{held}/{n}.png"), range(9))
        path = Path("set", name)
        path.write_text(path.read_text().replace("SPLITTrue", "test").replace("SPLITFalse", "train"))
    assert list(check("set", "test")) == ["boxes"] * name.endswith("jsonl")


@pytest.mark.parametrize(
    ("address", "file"),
    [
        ("/data/upload/3/0a1b2c3{n}-my_shot_{n}.png", "photos/my shot ({n}).png"),
        ("/data/upload/3/0a1b2c3{n}-my_shot_{n}.png", "media/upload/3/0a1b2c3{n}-my_shot_{n}.png"),
        ("/data/local-files/?d=home/me/photos/my%20shot%20{n}.png", "photos/my shot {n}.png"),
        ("s3://bucket/photos/{n}.png", "{n}.png"),
    ],
)
def test_label_studio(address, file):
    pictures("set/" + file, range(7))
    row = f'{{n}},"1","2024-05-01",{{n}},"{address}",2.5,"{{label}}","2024-05-01"'
    header = '"annotation_id","annotator","created_at","id","image","lead_time","animal","updated_at"'
    table("set/project-3.csv", header, row, [*TRAIN, 0])
    with Path("set/project-3.csv").open("a") as text:
        text.write(row.format(n=6, label=""))
    assert "of set/project-3.csv at lines 9" in check("set")


@pytest.mark.parametrize("row", ["my images/{n}.png {label}", '"my images/{n}.png"  "{label}"', "{n}\t{label}"])
def test_lists_of_paths_and_labels(row):
    pictures("set/my images/{n}.png", range(9)), table("set/train.txt", "", row), table("set/val.txt", "", row, HELD)
    check("set", "validation")
    assert list(check("set/train.txt")) == [f"set/my images/{n}.png" for n in HELD]


def test_columns_without_a_header_go_by_number():
    pictures("{n}.png"), table("set.txt", "", "{n}.png 0.{n} {pair}")
    with pytest.raises(DataError, match="any of 2, 3 could be the label column"):
        load("set.txt", task="classes")
    assert survey("set.txt", label_column="3").classes == ["0", "1"]


@pytest.mark.parametrize(
    ("heading", "cell", "part"),
    [("is_valid", "{held}", "validation"), ("isTest", "{held}", "test"), ("is_training_image", "{kept}", "test")],
)
def test_flags_are_splits_and_other_columns_are_named(heading, cell, part):
    pictures("{n}.png", range(9))
    table("set.csv", f"path,label,patient,{heading}", "{n}.png,{label},p{pair}," + cell, range(9))
    assert "--group-column patient" in check("set.csv", part)["patient"].reason
    assert survey("set.csv", group_column="Patient").splits["train"].groups == 2


@pytest.mark.parametrize("heading", ["subset", "Usage", "data set", "whatever"])
def test_a_column_of_splits_under_any_name(heading):
    pictures("{n}.png", range(9)), table("a.csv", f"path,label,{heading}", "{n}.png,{label},{held}", range(9))
    Path("a.csv").write_text(Path("a.csv").read_text().replace("True", "Testing").replace("False", "TRAIN"))
    check("a.csv", "test")


def test_options_name_the_columns_and_the_folder():
    pictures("photos/{n}.png", range(9)), pictures("masks/{n}.png", range(9))
    table("lists/set.csv", "path,scan,label,finding,who,test", "x,{n},y,{label},{pair},{held}", range(9))
    columns = {"path_column": "scan", "label_column": "finding", "group_column": "who", "split_column": "test"}
    assert set(check("lists/set.csv", "test", image_dir="photos", **columns)) == {"path", "label"}
    check("lists/set.csv", "test", image_dir="../photos", **columns)
    with pytest.raises(DataError, match=r"0 could be masks.0\.png or photos.0\.png; .* --image-dir"):
        load("lists/set.csv", image_dir=".", **columns)


@pytest.mark.parametrize(("on_disk", "in_table"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_paths_match_in_either_unicode_form(on_disk, in_table):
    pictures(unicodedata.normalize(on_disk, "été/ü{n}.png"))
    table("set.csv", "path,label", unicodedata.normalize(in_table, "été/ü{n}.png,{label}"))
    assert check("set.csv") == {}


@pytest.mark.parametrize(
    ("header", "row"),
    [("path,label", "{label}/{n}.png,dog"), ("path,label", "{label}/{n}.png,is {label}"), ("a,b", '"{n}')],
)
def test_a_table_beside_class_folders_is_named_but_not_used(header, row):
    pictures("set/{label}/{n}.png"), table("set/predictions.csv", header, row)
    assert list(check("set")) == ["set/predictions.csv"]


@pytest.mark.parametrize("folder", ["images_part_{part}", "visit{part}"])
def test_a_table_labels_folders_that_are_no_classes(folder):
    pictures(f"set/{folder.format(part=1)}/{{n}}.png", range(3))
    pictures(f"set/{folder.format(part=2)}/{{n}}.png", range(3, 6))
    table("set/facts.csv", "lesion_id,image_id,dx,age", "{pair},{n},{label},5{n}")
    assert set(check("set")) == {"lesion_id", "age"}


@pytest.mark.parametrize(
    ("header", "row", "options", "message"),
    [
        ("path,size,kind", "{n}.png,{n},x", {}, "any of size, kind could be the label column; .* --label-column"),
        ("path,a,b", "{n}.png,1,{kept}", {"task": "classes"}, "line 2 marks both a and b"),
        ("path,caption", "{n}.png,photo {n}", {}, "30 values in 30 rows"),
        ("path,label", "{n}.png,a", {"label_column": "kind"}, "no column kind .* its columns are path, label"),
        ("path,label,subset", "{n}.png,a,{held}", {"split_column": "subset"}, "line 2 has the split 'False'"),
        ("path,label", "{n}.png,a", {"image_dir": "nowhere"}, "no folder nowhere"),
        ("", '{{"file_name": "{n}.png", "label": ["a", "b"]}}', {"task": "classes"}, "an image has one class"),
        ("", '{{"file_name": "{n}.png", "label": }}', {}, "line 1 is not JSON"),
        ("path,label", "{n}.png,a", {"group_by": "("}, "not a regular expression"),
        ("path,label", "{n}.png,a", {"group_by": "patient"}, "matches none of the paths, such as images/0.png"),
        ("path,label,is_valid", "{n}.png,a,{held}", {"group_by": "png"}, "group png in both train"),
        ("path,label", "{n}.png,a", {"label_col": "a"}, "did you mean label_column"),
    ],
)
@pytest.mark.parametrize("source", ["set", "set/labels.csv"])
def test_doubts_name_their_cause_and_remedy(source, header, row, options, message):
    pictures("set/images/{n}.png", range(30)), table("set/labels.csv", header, row, range(30))
    with pytest.raises(ArchcError, match=message):
        load(source, **options)


def test_several_tables_or_none():
    pictures("set/{n}.png"), pictures("classes/{label}/{n}.png")
    table("set/a.csv", "path,label", "{n}.png,a"), table("set/b.csv", "path,label", "{n}.png,b")
    with pytest.raises(DataError, match=r"several tables of labels \(set.a\.csv, set.b\.csv\)"):
        load("set")
    for source, message in [("classes", "applies to a table"), ("sample", "holds arrays")]:
        with pytest.raises(DataError, match=message):
            load(source, label_column="kind")


@pytest.mark.parametrize("pattern", [r"_p(\d)", r"p\d", r"^[^/]+/\d_(p)(\d)"])
def test_groups_from_paths(pattern):
    (
        pictures("p7/{label}/{n}_p1.png", range(3)),
        pictures("p7/{label}/{n}_p2.png", [3]),
        pictures("p7/x/{n}.png", [4, 5]),
    )
    dataset = load("p7", group_by=pattern)
    assert dataset.train.groups.tolist() == [0, 1, 0, 0, 2, 3]
    assert "does not match 2 of the paths" in dataset.inventory.notes[-1]


def test_the_record_of_what_was_read():
    pictures("set/train/{label}/{n}.png"), pictures("set/test/{label}/{n}.png", HELD)
    Image.new("L", (9, 5)).save("set/train/cat/wide.png"), Path("set/test/cat/bad.png").write_text("no")
    source = find("set")
    record = json.loads(json.dumps(survey(source, size=4).to_dict()))
    assert (record["root"], record["classes"], record["shape"]) == ("set", list(CLASSES), [4, 4, 1])
    assert record["splits"]["train"] == {"images": 7, "classes": {"cat": 3, "dog": 2, "red fox": 2}, "groups": None}
    assert record["file_sizes"] == {"smallest": [4, 4], "median": [4, 4], "largest": [5, 9]}
    assert [Path(item["name"]).name for item in record["passed_over"]] == ["bad.png"]
    assert (describe(source).test, len(load(source, skip_unreadable=True).test), len(source.files)) == (3, 3, 11)
