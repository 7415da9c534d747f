import pytest
from numpy.testing import assert_array_equal

from archc.data import find, load
from archc.errors import DataError

PLAIN = "path,label\nimg/a.png,café\nimg/b.png,007\n"


@pytest.fixture(autouse=True)
def listed_files(save):
    for name in ("a.png", "b.png", "img/a.png", "img/b.png", "images/0.png"):
        save(name, b"")


def list_table(path, encoding=None):
    return find(path, encoding=encoding).content.found.entries


def test_a_table_with_groups_and_splits(save, noise):
    pixels = noise(5, 6, 8, 3)
    for row, image in enumerate(pixels):
        last = save(f"img/{row}.png", image)
    rows = ["img/0.png,a,p1,train", "img/1.png,b,,train", "img/2.png,b,p1,train", "img/3.png,a,,train"]
    dataset = load(save("set.csv", "\n".join(["path,label,group,split", *rows, f"{last},b,p2,Test"]).encode()))
    assert_array_equal(dataset.train.images[:], pixels[:4])
    assert (dataset.train.labels.tolist(), dataset.train.groups.tolist()) == (["a", "b", "b", "a"], [0, 1, 0, 2])
    assert dataset.test.names.tolist() == [str(last)]


@pytest.mark.parametrize(
    "content",
    [
        *(PLAIN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(PLAIN.replace(",", delimiter).encode() for delimiter in (";", "\t", "|", " , ")),
        *(PLAIN.replace("\n", ending).encode() for ending in ("\r\n", "\r", "\n\n,\n", ",,\n")),
        PLAIN.replace("/", "\\").encode(),
        PLAIN.replace("path,label", "My photos\n\nFile Name,Class").encode(),
        PLAIN.replace("path,label\n", "").encode(),
        PLAIN.replace("path,label", "My photos,\nphoto,kind").encode(),
        PLAIN.replace(",", "   ").encode(),
        PLAIN.replace("path,label\n", "").replace(",", " ").encode(),
        PLAIN.replace("path,label\n", "").replace(".png,", " ").encode(),
        PLAIN.replace("img/", "C:\\Users\\me\\img\\").encode(),
        PLAIN.replace("img/", "https://example.invalid/set/img/").replace(".png", ".png?size=1").encode(),
        PLAIN.replace("img/", "./IMG/").encode(),
        'id,label,class,path\n1,"café",x,"img/a.png"\n2,007,y,img/b.png'.encode(),
    ],
)
def test_tables_as_people_save_them(save, tmp_path, content):
    entries = [(entry.path, entry.label) for entry in list_table(save("set.csv", content))]
    assert entries == [(str(tmp_path / "img/a.png"), "café"), (str(tmp_path / "img/b.png"), "007")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a header"),
        ("ref,kind\n1,x\n", "needs a header"),
        ("path,label\nnowhere.png,x\n", "such as nowhere.png, are not in .* --image-dir"),
        ("photo,u,v\n-,-,-\na.png,1,0\n", "any of u, v could be"),
        ("path,label\n", "lists no training images"),
        ("file,image,label\n", "both file and image could be the path column"),
        ("path,label\na.png,x\n\nb.png\n", "line 4 has no label"),
        ("path,label\na.png,x,y\n", "line 2 has too many cells"),
        ('path,label\na.png,"x\nb.png,y\n', "line 2 has a stray or unclosed quotation mark"),
        ("path,label\na.png,x\na.png,y\n", "line 3 gives a.png a second label"),
        ("path,label,split\na.png,x,later\n", "line 2 has the split 'later'"),
        ("path,label,group,split\na.png,x,g,train\nb.png,x,g,test\n", "line 3 puts the group g in both train and test"),
    ],
)
def test_bad_tables_are_refused(save, text, message):
    with pytest.raises(DataError, match=message):
        load(save("set.csv", text.encode()))


def labels(path, *encoding):
    return [entry.label for entry in list_table(path, *encoding)]


@pytest.mark.parametrize("names", ["αβγ", "ÀÉ", "猫犬", "€£", "ñ", "да", "🙂", "°µ"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_taken_for_something_else(save, names, encoding):
    rows = [names[row % len(names)] for row in range(60)]
    text = "path,label\n" + "".join(f"images/{row}.png,{name}\n" for row, name in enumerate(rows))
    assert labels(save("set.csv", text.encode(encoding))) == rows


def test_other_encodings_are_named(save):
    path = save("set.csv", "path,label\na.png,猫、犬\n".encode("shift_jis"))
    assert labels(path, "shift_jis") == ["猫、犬"]
    for encoding, message in [(None, "--encoding"), ("utf-8", "can't decode"), ("klingon", "unknown encoding")]:
        with pytest.raises(DataError, match=message):
            labels(path, encoding)


@pytest.mark.parametrize("gap", ["\u00a0", "\u202f", "\u3000", "  ", " \u200b", "\u00ad "])
def test_odd_spaces_make_no_second_class_or_group(save, gap):
    entries = list_table(save("set.csv", f"path,label,group\na.png,a b,p 1\nb.png,a{gap}b,p{gap}1".encode()))
    assert [(entry.label, entry.group) for entry in entries] == [("a b", 0)] * 2
