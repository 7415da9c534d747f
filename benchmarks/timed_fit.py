"""archc's side of versus_probe.py and versus_targets.py. Prints one JSON line, with the seconds from files to scores.

Decoding, opening the weights and the preset's trial are counted. Imports, compiled kernels and the download are not:
the same preset first runs on a few of the files. Nothing is checkpointed, so that run leaves no result behind.
"""

import argparse
import json
import shutil
import tempfile
import time
from pathlib import Path

import archc
from archc.pretrained.catalogue import BACKBONES
from archc.pretrained.download import announce_download, fetch

_FILES_TO_WARM_UP = 8  # of each of two classes


def copy_a_few(folder: Path, to: Path) -> None:
    classes = [path for path in (folder / "train").iterdir() if path.is_dir()]
    for source in sorted(classes, key=lambda path: -len(list(path.iterdir())))[:2]:
        files = sorted(source.iterdir())[:_FILES_TO_WARM_UP]
        for split, chosen in (("train", files), ("test", files[:1])):
            (to / split / source.name).mkdir(parents=True)
            for file in chosen:
                shutil.copy(file, to / split / source.name)


def list_a_few(folder: Path, to: Path) -> None:
    (to / "images").symlink_to((folder / "images").absolute())
    for table, count in (("train.csv", 4 * _FILES_TO_WARM_UP), ("test.csv", _FILES_TO_WARM_UP)):
        (to / table).write_text("\n".join((folder / table).read_text().splitlines()[: 1 + count]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("preset")
    parser.add_argument("--no-pretrained", dest="pretrained", action="store_false")
    parser.add_argument("--task", choices=["number", "labels"], help="for a folder as gather_tables.py writes it")
    given = parser.parse_args()
    options = {"pretrained": given.pretrained, "cache": False, "task": given.task}
    for network in BACKBONES.values() if given.pretrained else ():
        fetch(network, announce_download)  # without them, a preset would go on and measure something else
    with tempfile.TemporaryDirectory() as few:
        (list_a_few if given.task else copy_a_few)(given.folder, Path(few))
        archc.experiment(given.preset, few, **options)

    start = time.perf_counter()
    result = archc.experiment(given.preset, given.folder, **options)
    seconds = time.perf_counter() - start
    scores = (
        result.scores if given.task else {name: getattr(result, name) for name in ("accuracy", "balanced_accuracy")}
    )
    figures = scores | {name: getattr(result, name) for name in ("architecture", "stages")}
    print(json.dumps(figures | {"seconds": seconds}))


if __name__ == "__main__":
    main()
