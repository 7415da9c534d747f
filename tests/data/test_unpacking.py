import io
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from archc.data import load, survey
from archc.data.layouts import unpacking
from archc.errors import DataError


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch, save, noise):
    for name in ("train/café/1", "train/dog/2", "test/dog/3", "old/4"):
        save(f"plain/{name}.png", noise(4, 4))
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "temporary"


def write(name, members):
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, content in members.items():
                archive.writestr(member, content)
    else:
        with tarfile.open(name, "w:gz") as archive:
            for member, content in members.items():
                info = tarfile.TarInfo(member)
                if isinstance(content, tuple):
                    (info.type, info.linkname), content = content, b""
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))
    return name


@pytest.mark.parametrize("inner", ["plain", "."])
@pytest.mark.parametrize(
    ("kind", "name"), [("zip", "a.zip"), ("gztar", "a.tar.gz"), ("gztar", "a.TGZ"), ("tar", "a.tar")]
)
def test_an_archive_reads_as_its_folder_does(kind, name, inner):
    Path(shutil.make_archive("made", kind, *((".", "plain") if inner == "plain" else ("plain",)))).rename(name)
    folder, packed = load("plain"), load(name)
    for part, split in folder.splits.items():
        assert_array_equal(packed.splits[part].images[:], split.images[:])
        assert_array_equal(packed.splits[part].labels, split.labels)
    assert (packed.root, packed.test.names.tolist()) == (name, [str(Path(name, inner, "test/dog/3.png"))])
    assert [item.name for item in survey(name).passed_over] == [str(Path(name, inner, "old"))]
    assert "archc-" not in str(packed.inventory)
    assert len(load(f"{name}/{inner}/train").train) == 2


def test_errors_name_files_by_the_archive():
    write("a.zip", {"a\\1.png": Path("plain/old/4.png").read_bytes(), "b\\2.png": b"", "__MACOSX/b/._2.png": b""})
    with pytest.raises(DataError, match=r"1 of 2 images:\n  a\.zip.b.2\.png"):
        load("a.zip")
    assert load("a.zip", skip_unreadable=True).skipped[0].path == str(Path("a.zip/b/2.png"))


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
@pytest.mark.parametrize("member", ["../../out.png", "a\\..\\..\\..\\out.png", "{here}/out.png"])
def test_nothing_is_written_outside(temporary, tmp_path, name, member):
    with pytest.raises(DataError, match="outside its own folder"):
        load(write(name, {member.format(here=tmp_path): b"x"}))
    assert not [*tmp_path.rglob("out.png"), *temporary.iterdir()]


def test_links_lead_nowhere_outside(tmp_path):
    picture = Path("plain/old/4.png").read_bytes()
    members = {"a": (tarfile.SYMTYPE, str(tmp_path)), "a/out.png": picture, "b/1.png": (tarfile.LNKTYPE, "a/out.png")}
    inventory = survey(write("a.tgz", members))
    assert (inventory.classes, [item.name for item in inventory.passed_over]) == (["a", "b"], [str(Path("a.tgz/a"))])
    assert not (tmp_path / "out.png").exists()
    with pytest.raises(DataError, match="outside its own folder"):
        load(write("b.tgz", {"a/1.png": (tarfile.LNKTYPE, "../../../plain/old/4.png")}))


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
@pytest.mark.parametrize(
    ("limit", "message"), [("ALWAYS_ALLOWED", "would unpack to over"), ("MOST_MEMBERS", "over 1 files")]
)
def test_limits(temporary, monkeypatch, name, limit, message):
    monkeypatch.setattr(unpacking, limit, 1)
    with pytest.raises(DataError, match=message):
        load(write(name, {"a/1.png": bytes(10**6), "a/2.png": bytes(10**6)}))
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_download_that_was_cut_off(kind):
    path = Path(shutil.make_archive("a", kind, "plain"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(DataError, match=r"cannot read .* as an archive"):
        load(path)
