"""Write a seeded sample of a public set with numbers or several labels, from a git copy of its repository.

    python benchmarks/gather_tables.py      lists the sets and their repositories
    python benchmarks/gather_tables.py NAME GIT_DIR OUT

OUT gets images/, train.csv and test.csv: 3,000 and 1,000 images, or three quarters and one of a smaller set.
"""

import argparse
import csv
import random
import subprocess
from collections.abc import Callable
from pathlib import Path

IMAGES = 4000
FEWEST_WITH_GENRE = 20  # of the sample; rarer ones could hardly be scored

Git = Callable[..., bytes]
Rows = dict[str, dict[str, str]]  # the targets of each file


def ages(git: Git) -> Rows:
    paths = git("ls-tree", "-r", "--name-only", "HEAD", "data").decode().splitlines()
    return sample({path: {"age": Path(path).name.split("_")[0]} for path in paths if path.endswith(".jpg")})


def elpv(git: Git) -> Rows:
    folder = "src/elpv_dataset/data"
    lines = map(str.split, git("show", f"HEAD:{folder}/labels.csv").decode().splitlines())
    return sample({f"{folder}/{path}": {"defect_probability": value} for path, value, *_ in lines})


def posters(git: Git) -> Rows:
    table = csv.DictReader(git("show", "HEAD:train.csv").decode().splitlines())
    rows = sample({f"Images/{row['Id']}.jpg": row for row in table})
    genres = [name for name in table.fieldnames or () if name not in ("Id", "Genre", "N/A")]
    kept = [name for name in genres if sum(row[name] == "1" for row in rows.values()) >= FEWEST_WITH_GENRE]
    return {path: {name: row[name] for name in kept} for path, row in rows.items()}


def sample(rows: Rows) -> Rows:
    return {path: rows[path] for path in random.Random(0).sample(sorted(rows), min(IMAGES, len(rows)))}


SETS = {
    "ages": ("xerow03/UTKFace", ages),
    "elpv": ("zae-bayern/elpv-dataset", elpv),
    "posters": ("laxmimerit/Movies-Poster_Dataset", posters),
}


def gather(name: str, git_dir: Path, out: Path) -> None:
    def git(*command: str) -> bytes:
        return subprocess.check_output(["git", f"--git-dir={git_dir}", *command])

    (out / "images").mkdir(parents=True, exist_ok=True)
    rows = []
    for path, targets in SETS[name][1](git).items():
        rows.append({"path": f"images/{Path(path).name}"} | targets)
        (out / rows[-1]["path"]).write_bytes(git("show", f"HEAD:{path}"))
    for split, own in (("train", rows[len(rows) // 4 :]), ("test", rows[: len(rows) // 4])):
        with (out / f"{split}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(own)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name", nargs="?", choices=SETS)
    parser.add_argument("git_dir", nargs="?", type=Path)
    parser.add_argument("out", nargs="?", type=Path)
    args = parser.parse_args()
    if args.out:
        gather(args.name, args.git_dir, args.out)
    else:
        print(*(f"{name:10} {repository}" for name, (repository, _) in SETS.items()), sep="\n")
