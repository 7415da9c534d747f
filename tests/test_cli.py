"""The commands, as whole processes."""

import csv
import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import reference

COMMAND = [sys.executable, "-m", "archc"]
REFERENCE = "Km(5,256)-AP(3,2)-C(3,512)-R2-AP2"


def archc(*arguments):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture
def data(tmp_path):
    (x_train, y_train), (x_test, y_test) = reference.stripes(), reference.stripes(seed=1)
    np.savez(tmp_path / "stripes.npz", x_train=x_train, y_train=y_train, x_test=x_test, y_test=y_test)
    return tmp_path / "stripes.npz"


def test_fit_prints_json_on_stdout_and_progress_on_stderr():
    done = archc("fit", "km(5, 32)–ap_3", "--data", "sample", "--train-limit", 1000, "--json")
    result = json.loads(done.stdout)
    assert result["architecture"] == "Km(5,32)-AP3"
    assert 0.9 < result["accuracy"] <= 1
    assert sum(result["stages"].values()) <= result["seconds"]
    assert " left\n" in done.stderr
    assert "\r" not in done.stderr


def test_explain_needs_no_data():
    facts = json.loads(archc("explain", REFERENCE, "--data", "cifar10", "--json").stdout)
    assert [layer["shape"] for layer in facts["layers"]][1:3] == [[14, 14, 256], [12, 12, 512]]
    assert facts["features"] == 4096
    text = archc("explain", "Km(9,64)-C(3,32)-AP(3,2)-C(3,64)-R2-AP2(*)", "--input", "96x96x3", "--plan").stdout
    assert text.index("arithmetic") < text.index("├ C(3,64)") < text.index("sample scatters")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("fit", "Km(5,8)-L2PP2", "--data", "sample"), "did you mean L2P2?"),
        (("fit", "Km(21,8)-MP(4,2)-C(9,64)", "--data", "cifar10"), "C(9,64) needs a 9×9 map, but MP(4,2) leaves 5×5"),
        (("fit", "Km(5,8)", "--data", "sample", "--memory", "plenty"), "like 2GB"),
        (("fit", REFERENCE, "--data", "sample", "--memory", "100MB"), "memory budget is 100 MB"),
        (("fit", "Km(5,8)", "--data", "sample", "--seed", -1), "seed"),
        (("explain", "AP2", "--input", "big"), "like 96x96x3"),
        (("sweep", "Km(5,{8,9})", "--data", "sample", "--csv", "no/such/folder.csv"), "cannot write"),
    ],
)
def test_bad_input_gets_one_message(arguments, message):
    done = archc(*arguments)
    assert done.returncode != 0
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not done.stdout


def test_sweep_writes_json_csv_and_a_plot(data, tmp_path):
    (tmp_path / "list.txt").write_text("Km(3,8)-{AP,MP}2\nKm(3,8)-AP50\n")
    table, plot = tmp_path / "out.csv", tmp_path / "out.png"
    done = archc("sweep", "--from", tmp_path / "list.txt", "--data", data, "--json", "--csv", table, "--plot", plot)
    rows = json.loads(done.stdout)
    assert [row["accuracy"] is None for row in rows] == [False, False, True]
    written = csv.DictReader(table.read_text().splitlines())
    assert [row["architecture"] for row in written] == [row["architecture"] for row in rows]
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_cache_shows_and_clears(data):
    archc("fit", "Km(3,8)-AP2", "--data", data)
    assert " 1 checkpoints" in archc("cache").stdout
    assert " 0 checkpoints" in archc("cache", "clear").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_ctrl_c_stops_a_fit():
    arguments = ["fit", "Km(5,512)-C(3,512)-R2-AP2", "--data", "sample"]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        assert any("Km(5,512)" in line for line in process.stderr)
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == -signal.SIGINT
