"""The presets beside anomalib's PatchCore, fitted on good images only, from files to scores.

    python -m venv peer && peer/bin/pip install anomalib==2.9.0
    python benchmarks/versus_patchcore.py SET [SET ...] --python peer/bin/python

Each SET is a folder in MVTec's layout, as gather_kolektor.py writes one. archc's time is that of the whole command,
with its imports and the AUROCs. Results that the same code has already measured are kept.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

from harness import HERE, archc, kept, print_header, print_machine, print_row, saved_path

PRESETS = {"default": ("default",), "no-pretrained": ("default", "--no-pretrained"), "best": ("best",)}
# The peer frees and allocates a large array at each step of its coreset. This spares it the page faults, with glibc.
_KEEPING_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 36)}


def ours(folder: Path, preset: str) -> dict[str, Any]:
    start = time.perf_counter()
    return archc("fit", *PRESETS[preset], "--data", folder) | {"seconds": time.perf_counter() - start}


def theirs(folder: Path, python: str, backbone: str, coreset: float) -> dict[str, Any]:
    command = python, HERE / "peers" / "torch_patchcore.py", folder, "--backbone", backbone, "--coreset", str(coreset)
    return json.loads(subprocess.check_output(command, env=os.environ | _KEEPING_MEMORY))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET")
    parser.add_argument("--presets", nargs="*", choices=PRESETS, default=["default"], help="default: default")
    parser.add_argument("--python", default=sys.executable, help="one that has anomalib; default: this one")
    parser.add_argument("--backbone", default="wide_resnet50_2", help="default: anomalib's, wide_resnet50_2")
    parser.add_argument("--coreset", type=float, default=0.01, help="default: 0.01; anomalib's 0.1 takes far longer")
    given = parser.parse_args()

    print_machine()
    print_header(("set", "", "AUROC", "pixel AUROC", "seconds", "share of the peer's time"))
    for folder in map(Path.resolve, given.sets):
        stem, peer = f"patchcore-{folder.name}", (given.backbone, given.coreset)
        path = saved_path("{}-{}-{}".format(stem, *peer), "patchcore")
        results = {"PatchCore": kept(path, partial(theirs, folder, given.python, *peer))}
        results |= {name: kept(saved_path(f"{stem}-{name}"), partial(ours, folder, name)) for name in given.presets}
        for name, result in results.items():
            scores = (f"{result[figure]:.4f}" for figure in ("auroc", "pixel_auroc"))
            share = result["seconds"] / results["PatchCore"]["seconds"]
            print_row(folder.name, name, *scores, f"{result['seconds']:.1f}", f"{share:.2f}")


if __name__ == "__main__":
    main()
