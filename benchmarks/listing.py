"""How the time to list a data set grows with its size, from empty files.

    python benchmarks/listing.py [--files 50000]

Each layout is listed at that size and at ten times it, and the least processor time of a few runs counts.
"""

import argparse
import tempfile
import time
from pathlib import Path

from harness import print_header, print_machine, print_row

from archc.data import find

CLASSES = 100
TABLES = {  # a header and a row
    "paths.csv": ("path,label,group", "train/{label}/{n}.jpg,{label},{group}"),
    "ids.csv": ("id,breed", "{n},{label}"),
    "list.txt": ("", "train/{label}/{n}.jpg {label}"),
    "rows.jsonl": ("", '{{"file_name": "train/{label}/{n}.jpg", "label": "{label}"}}'),
}
CASES = {
    "class folders": ("train", {}),
    "class folders, --group-by": ("train", {"group_by": r"(\d+)\d\.jpg"}),
    **{name: (name, {}) for name in TABLES},
}


def write(root: Path, count: int) -> None:
    rows = [{"n": n, "label": f"c{n % CLASSES}", "group": n // 10} for n in range(count)]
    for label in range(CLASSES):
        (root / "train" / f"c{label}").mkdir(parents=True)
    for row in rows:
        (root / "train/{label}/{n}.jpg".format(**row)).touch()
    for name, (header, line) in TABLES.items():
        (root / name).write_text("\n".join([header, *(line.format(**row) for row in rows)]))


def seconds(path: Path, options: dict[str, str]) -> float:
    start = time.process_time()
    find(path, **options)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--runs", type=int, default=2)
    given = parser.parse_args()
    print_machine()
    print_header(("layout", f"seconds for {given.files:,}", f"for {10 * given.files:,}", "ratio"))
    with tempfile.TemporaryDirectory() as folder:
        roots = Path(folder, "small"), Path(folder, "large")
        for root, count in zip(roots, (given.files, 10 * given.files), strict=True):
            write(root, count)
        for name, (path, options) in CASES.items():
            small, large = (min(seconds(root / path, options) for _ in range(given.runs)) for root in roots)
            print_row(name, f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}")


if __name__ == "__main__":
    main()
