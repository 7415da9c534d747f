"""No output costs the user a file, and no stop leaves half of one."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pictures import SMALL, run, write_folders
from PIL import Image

import archc
from archc.cli.outputs import check_outputs
from archc.support.output_files import write_whole

MODEL = Path(__file__).parent / "models" / "v1-linear.archc"
PICTURE = Image.new("RGB", (8, 8), "white")
posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals and pipes")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(archc.__file__).parents[1]))
    write_folders(tmp_path / "photos", "01", 12)
    for name in ("a.archc", "b.archc"):
        shutil.copyfile(MODEL, name)
    np.savez("data.npz", header=np.zeros(3))
    PICTURE.save("photo.jpg")
    PICTURE.save("photo.png")
    PICTURE.save("photo.svg", "PNG")


def assert_refused(cause, function, *arguments):
    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = contents()
    with pytest.raises(archc.SettingsError, match=cause):
        function(*arguments)
    assert contents() == before


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("predict a.archc --csv photos/0/000.png photos/0/002.png", "holds an image"),
        ("export a.archc b.archc", "holds an archc model"),
        ("eval a.archc --data photos --report b.archc", "holds an archc model"),
        ("fit AP2 --data photos --report b.archc", "holds an archc model"),
        ("fit AP2 --data photos --out photo.jpg", "holds an image"),
        ("fit AP2 --data photos --out data.npz", "binary data"),
        ("sweep AP2 --data photos --plot photos/1/001.png", "also uses that file"),
        ("sweep AP2 --data photos --unlabeled . --plot photo.png", "also uses that file"),
        ("sweep AP2 --data photos --plot photo.png", "holds an image"),
        ("sweep AP2 --data photos --plot photo.jpg", "holds an image"),
        ("explain AP2 --input 8x8 --svg photo.svg", "holds an image"),
    ],
)
def test_commands_keep_files_of_another_kind(command, cause):
    assert_refused(cause, run, *command.split())


def test_python_keeps_files_of_another_kind():
    model = archc.load(MODEL)
    model.export("a.onnx")
    assert_refused("holds an image", model.save, "photo.jpg")
    assert_refused("holds an ONNX model", model.save, "a.onnx")
    assert_refused("holds an archc model", model.export, "a.archc")
    assert_refused("holds an archc model", archc.write_report, "a.archc", model)


@pytest.mark.parametrize("format", ["JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM"])
def test_pictures_are_known_under_any_name(format):
    PICTURE.save("rows.csv", format)
    assert_refused("holds an image", write_whole, Path("rows.csv"), "path,label")


@pytest.mark.parametrize("source", ["photos", "list.csv", "photos/0/text.png"])
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_any_name(source, link):
    Path("photos/0/text.png").write_text("an input, though a damaged one")
    Path("list.csv").write_text("path,label\nphotos/0/text.png,0\n")
    link("photos/0/text.png", "out.csv")
    assert_refused("also uses that file", check_outputs, [Path("out.csv")], [source])


def test_a_read_only_file_stays():
    Path("a.archc").chmod(0o444)
    assert_refused("read-only", archc.load(MODEL).save, "a.archc")
    assert_refused("read-only", run, "fit", "AP2", "--data", "missing", "--out", "a.archc")


@pytest.mark.parametrize(
    "command",
    [
        "fit AP2 --data photos --out a.archc --report photos/report.html",
        "export a.archc a.onnx",
        "explain AP2 --input 8x8 --svg network.svg",
        *(f"sweep AP2 --data photos --csv photos/rows.csv --plot plot.{end}" for end in ("png", "svg", "pdf")),
    ],
)
def test_a_command_replaces_its_own_earlier_output(command):
    run(*command.split())
    run(*command.split())


@posix
def test_closed_pipes_cost_no_file():
    reader, writer = os.pipe()
    os.close(reader)
    arguments = ["sweep", SMALL, "--data", "photos", "--csv", "rows.csv", "--plot", "plot.png"]
    subprocess.run([sys.executable, "-m", "archc", *arguments], stdout=writer, stderr=writer)
    os.close(writer)
    assert SMALL in Path("rows.csv").read_text()
    assert Path("plot.png").exists()


@posix
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("options", [["--no-cache", "--out", "a.archc"], []], ids=["model", "checkpoint"])
def test_a_stop_while_writing_leaves_no_part(stop, options, own_cache):
    script = f"""
import signal, numpy
from archc.cli import main
numpy.savez = lambda *_, **__: signal.raise_signal({stop:d})
main()
"""
    command = [sys.executable, "-c", script, "fit", SMALL, "--data", "photos", "--quiet", *options]
    done = subprocess.run(command, capture_output=True)
    assert (done.returncode, done.stderr) == (-stop, b"")
    assert not [*Path().rglob("*.part"), *own_cache.rglob("*.part")]
    assert Path("a.archc").read_bytes() == MODEL.read_bytes()
