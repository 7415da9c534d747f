"""What the benchmarks share: arguments, data as .npz files, measured child processes, saved results and tables."""

import argparse
import hashlib
import json
import os
import platform
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from archc import load_data
from archc.data import stratified_sample
from archc.support import machine
from archc.support.cache import code_version
from archc.support.drafts import drafting

HERE = Path(__file__).parent
RESULTS = HERE / "results"
REFERENCE = "Km(5,256)-AP(3,2)-C(3,512)-R2-AP2"
# The first two slow a current NumPy. The last is archc's own, and is not for the peers.
_BLAS_SETTINGS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_THREAD_TIMEOUT")
# A child's peak memory starts from its parent's, so a small process stands between them.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def arguments(
    description: str | None, rows: Iterable[str] = (), **options: tuple[str | int | bool, str]
) -> argparse.Namespace:
    """The rows to run, `--data-dir` for them, and each of `options`, which is a default and its help."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.set_defaults(rows=[])
    if names := list(rows):
        parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(names)}; default: all")
        parser.add_argument("--data-dir", help="where the publishers' files lie; default: download them")
    for name, (default, meaning) in options.items():
        flag = "--" + name.replace("_", "-")
        if default is False:
            parser.add_argument(flag, action="store_true", help=meaning)
        else:
            parser.add_argument(flag, type=type(default), default=default, help=f"{meaning}; default: {default}")
    given = parser.parse_args()
    if unknown := set(given.rows) - set(names):
        parser.error(f"no such rows: {', '.join(unknown)}")
    given.rows = given.rows or names
    print_machine()
    return given


def print_machine() -> None:
    print(f"{processor()}, {machine.usable_cores()} cores\n", flush=True)


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    name = next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), platform.processor())
    flags = next((line.split() for line in lines if line.startswith("flags")), [])
    return name + (" with AVX-512" if "avx512f" in flags else " with AVX2" if "avx2" in flags else "")


def as_npz(name: str, data_dir: str | None, images: int | None = None) -> Path:
    """The data set, or a stratified sample of it, in a file that archc and the peers both read."""
    path = RESULTS / f"{name}-{images or 'all'}.npz"
    if not path.exists():
        data = load_data(name, data_dir=data_dir)
        assert data.test
        train = data.train.take(stratified_sample(data.train.labels, images or len(data.train), seed=0))
        classes = np.unique(train.labels)
        y_train, y_test = (np.searchsorted(classes, split.labels) for split in (train, data.test))
        write_npz(path, x_train=train.images[:], y_train=y_train, x_test=data.test.images[:], y_test=y_test)
    return path


def small_npz(name: str, data_dir: str | None, images: int, enlarged: int = 1) -> Path:
    """A sample with a fifth as many test images, and each pixel repeated. The next call overwrites it."""
    data, path = dict(np.load(as_npz(name, data_dir, images))), RESULTS / "small.npz"
    kept = stratified_sample(data["y_test"], images // 5, seed=0)
    data |= {key: data[key][kept] for key in ("x_test", "y_test")}
    data |= {key: data[key].repeat(enlarged, 1).repeat(enlarged, 2) for key in ("x_train", "x_test")}
    write_npz(path, **data)
    return path


def write_npz(path: Path, **arrays: np.ndarray) -> None:
    RESULTS.mkdir(exist_ok=True)
    with drafting(path) as file:
        np.savez(file, **arrays)


def saved_path(name: str, peer: str | None = None) -> Path:
    """Of a result, under the version of the code that gave it: archc's, or else that peer's own source."""
    version = hashlib.sha256(_script_of(peer).read_bytes()).hexdigest() if peer else code_version()
    return RESULTS / f"{name}.{version[:12]}.json"


def save(path: Path, result: dict[str, Any]) -> None:
    RESULTS.mkdir(exist_ok=True)
    with drafting(path) as file:
        file.write(json.dumps(result).encode())


def kept(path: Path, measure: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    if not path.exists():
        save(path, measure())
    return json.loads(path.read_text())


def measured(*command: object) -> Any:
    """The JSON that a Python command prints. Each object gains the process's `peak_rss`, in bytes."""
    environment = {name: value for name, value in os.environ.items() if name not in _BLAS_SETTINGS}
    whole = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, command)]
    printed, peak = subprocess.run(whole, stdout=subprocess.PIPE, env=environment, check=True).stdout.splitlines()
    result, memory = json.loads(printed), {"peak_rss": int(peak) * (1 if sys.platform == "darwin" else 1024)}
    return result | memory if isinstance(result, dict) else [each | memory for each in result]


def archc(command: str, *options: object) -> Any:
    """With -P, the child runs the archc whose version is saved, and not one in the working folder."""
    fitting = () if command == "explain" else ("--no-cache", "--quiet")
    return measured("-P", "-m", "archc", command, *options, "--json", *fitting)


def peer(name: str, *options: object) -> Any:
    return measured(_script_of(name), *options)


def _script_of(peer: str) -> Path:
    return HERE / "peers" / f"torch_{peer}.py"


def compile_kernels() -> None:
    """Compilation happens once for an installation, so it is kept out of the timings."""
    archc("fit", "Flip-Km(5,128)-AP(3,2)-C(3,128)-R2-AP2-Kernel(64)", "--data", "sample", "--train-limit", 200)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(cells: Sequence[str]) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))


def outcome(result: dict[str, Any]) -> str:
    return f"{100 * result['accuracy']:.2f}%, {result['seconds']:.1f} s"
