import json
import os
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
from pictures import SMALL, run, write_folders

import archc
from archc.data.files.batch import Batch
from cluster.rig import wait_until, write_store


def test_fit_eval_predict_and_sweep_on_a_folder(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # which is not the workers' working directory
    for split in ("train", "test"):
        write_folders(tmp_path / "photos" / split, ["a", "b", "c"], 60, seed=len(split))
    whole = (tmp_path / "photos/train/a/000.png").read_bytes()
    (tmp_path / "photos/train/a/cut.png").write_bytes(whole[: len(whole) // 2])
    data = "--data", "photos", "--skip-unreadable"
    commands = [
        ("eval", "here.archc", *data, "--json"),
        ("predict", "here.archc", "photos/test", "--top", 2, "--json"),
    ]
    run("fit", SMALL, *data, "--out", "here.archc", "--no-cache")
    expected = [run(*command).stdout for command in commands]

    monkeypatch.setattr(Batch, "decode", lambda *_, **__: pytest.fail("the client decoded files"))
    cluster = "--cluster", client.scheduler.address
    assert [run(*command, *cluster).stdout for command in commands] == expected
    fitted = run("fit", SMALL, *data, "--out", "there.archc", "--report", "report.html", *cluster)
    assert "skipped photos/train/a/cut.png" in fitted.stderr
    here, there = archc.load("here.archc"), archc.load("there.archc")
    images = np.random.default_rng(0).integers(0, 256, (20, *here.input_shape), np.uint8)
    np.testing.assert_allclose(there.predict_proba(images), here.predict_proba(images), atol=0.02)
    assert len(json.loads(run("sweep", "Km(3,{4,8})-AP2-Kernel(8)", *data, "--json", *cluster).stdout)) == 2
    with pytest.raises(archc.DataError, match="cannot read 1 of 121 images"):
        run("fit", SMALL, "--data", "photos", *cluster)


def test_local_workers_listen_on_loopback_and_end_with_ctrl_c(tmp_path):
    arguments = ["sweep", SMALL, "--data", write_store(tmp_path / "set.zarr"), "--seeds", "100", "--cluster", "local:2"]
    command = [sys.executable, "-m", "archc", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            assert any("classifier" in line for line in process.stderr)
            family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
            hosts = {c.laddr.ip for member in family for c in member.net_connections() if c.status == "LISTEN"}
        finally:
            os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        assert "Traceback" not in process.stderr.read()
    assert hosts == {"127.0.0.1"}
    assert len(family) >= 3
    wait_until(lambda: all(map(has_ended, family)))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_nothing_else_imports_dask(tmp_path):
    script = (
        "import sys, archc, archc.cli;"
        f"archc.experiment({SMALL!r}, {str(write_store(tmp_path / 'set.zarr'))!r});"
        "assert not {'dask', 'distributed', 'archc.runtimes.dask'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
