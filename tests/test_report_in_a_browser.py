"""The report has no script, so a page around it takes the measurements."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from task_data import STRINGS, WRITERS

import archc

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom"
)
WIDTHS = (320, 1200)
MEASURE = """
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    all("details").forEach(details => details.open = true);
    return {
        overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
        broken: all("img").filter(image => !image.naturalWidth).length,
        filter: Math.min(...all("img[alt^=filters]").map(image => image.width / 8)),
        thumbnail: Math.min(...all(".cards img").map(image => image.width)),
        chart: Math.min(...all("svg").map(chart => chart.getBoundingClientRect().width)),
    };
}));
"""

pytestmark = pytest.mark.skipif(BROWSER is None, reason="needs Chromium")


def check_report_in(tmp_path):
    report = html.escape((tmp_path / "report.html").read_text("utf-8"))
    frames = "".join(f'<iframe width="{width}" srcdoc="{report}"></iframe>' for width in WIDTHS)
    (tmp_path / "frames.html").write_text(f"<meta charset=utf-8><script>{MEASURE}</script>{frames}", "utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [BROWSER, *FLAGS.split(), *as_root, f"--user-data-dir={tmp_path / 'profile'}"]
    shown = subprocess.run([*command, (tmp_path / "frames.html").as_uri()], capture_output=True, text=True, check=True)
    phone, desktop = json.loads(re.search(r"<body>(.*)</body>", shown.stdout)[1])
    for page in (phone, desktop):
        assert (page["overflow"], page["broken"]) == (0, 0)
        assert (page["filter"] >= 32, page["thumbnail"] >= 100, page["chart"] >= 260) == (True, True, True), page


def test_the_report_fits_a_phone_and_a_desktop(tmp_path):
    names = np.array([f"a_long_name_with_no_place_to_break_it_{number}" for number in range(25)])
    images, labels = np.random.default_rng(0).integers(0, 256, (200, 12, 12, 3), np.uint8), names[np.arange(200) % 25]
    network = "Wk(3,16)-R2(0.5)-AP(2,1)-Pow(0.5)-Wh(1,8)-C(2,8)-R(1)-Tap(MP1)-AP1-Pow(0.5) + Cut(1,8)-R2-AP1-Kernel(8)"
    archc.write_report(tmp_path / "report.html", archc.experiment(network, ((images, labels), (images[::-1], labels))))
    check_report_in(tmp_path)


@pytest.mark.parametrize("task", STRINGS)
def test_so_do_those_of_the_other_tasks(task, tmp_path):
    result = archc.experiment(
        STRINGS[task], WRITERS[task](tmp_path / "data"), task=task, train_limit=4, out_of_fold=True
    )
    archc.write_report(tmp_path / "report.html", result)
    check_report_in(tmp_path)
