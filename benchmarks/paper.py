"""The published tables of Nakayama's Fisher weight map networks. A stopped run goes on, until archc's code changes.

Each group is one sweep. `filters` also draws the comparison of the five kinds of C, and `sharing` sets a sweep and
an ensemble beside single fits. Groups that end in -small only show that their strings run: on 3,200 images, or for
STL-10 on 200 enlarged ones of CIFAR-10.
"""

import time
from functools import partial

from harness import (
    REFERENCE,
    RESULTS,
    archc,
    arguments,
    compile_kernels,
    kept,
    print_header,
    print_row,
    saved_path,
    small_npz,
)

from archc import expand

_STL = "Km(9,256)-MP(4,2)-C(3,256)"
_STL_LARGE = "Km(9,1024)-MP(4,2)-C(3,512)-AP(4,2)-C(3,256)-AP(4,2)-C(3,256)-R2-AP2"
_SHALLOW = "Km(5,256)-C(3,512)-R2-AP2"
_DEEP = "Km(5,256)-C(3,256)-AP(3,2)-C(3,256)-AP(3,2)-C(3,512)-R2-AP2"
_WIDE = "Km(5,6400)-C(1,1000)-AP(4,2)-C(3,1000)-AP(3,2)-C(3,1000)-R2-AP3"
KINDS, RECTIFIERS = ("PCA", "PCAW", "EWM", "EWMW", "FWM"), ("", "R", "R2")

# For each group: the data set, and patterns with their candidates' published accuracies.
GROUPS = {
    "table-1": ("stl10", {
        "Km(9,256)-{AP2,MP2,L2P2,AP(4,2)-C(3,256)-AP2}": (48.4, 54.1, 51.4, 56.4),
        _STL + "-{L2P2,AP2,MP2,{R,R2}-{L2P2,AP2}}": (50.9, 58.4, 44.6, 59.6, 60.0, 61.0, 61.2),
    }),
    "table-2": ("cifar10", {
        "Km(5,256)-{AP2,MP2,L2P2,MP(3,2)-C(3,512)-AP2}": (72.2, 68.3, 71.9, 70.4),
        "Km(5,256)-AP(3,2)-C(3,512)-{L2P2,AP2,MP2,{R,R2}-{L2P2,AP2}}": (64.3, 71.0, 66.6, 73.8, 74.5, 76.3, 76.6),
    }),
    "table-3": ("cifar10", {
        "Km(5,{256,512,1024})-AP(3,2)-C(3,512)-R2-AP2": (76.6, 77.1, 78.1),
        "Km(5,{256,512})-AP(3,2)-C({4,5},512)-R2-AP2": (77.3, 77.2, 78.3, 77.8),
    }),
    "table-4": ("stl10", {
        _STL + "-{,{,R,R2}-AP(4,2)-C(3,256)}-R2-AP2": (61.2, 64.0, 63.3, 64.2),
        _STL + "-[AP(4,2)-C(3,256)]*2-R2-AP2": (65.7,),
        _STL + "-[AP(4,2)-C(3,256)]*2-R2-AP2(*)": (66.0,),
    }),
    "table-5": ("cifar10", {
        _SHALLOW: (76.3,),
        "Km(5,256)-C(3,256)-{,R,R2}-AP(3,2)-C(3,512)-R2-AP2": (77.0, 76.4, 76.4),
        _DEEP: (76.4,),
        _DEEP + "(*)": (79.1,),
    }),
    "table-6-cifar10": ("cifar10", {
        "Km(5,1024)-C(3,256)-AP(3,2)-C(3,512)-R2-AP3": (80.4,),
        "Km(5,1024)-[C(3,256)-AP(3,2)]*2-C(3,512)-R2-AP3(*)": (81.9,),
    }),
    "table-6-cifar100": ("cifar100", {_WIDE: (60.8,)}),
    "table-6-cifar100-ensemble": ("cifar100", {_WIDE + "(*)": (62.05,)}),
    "table-6-mnist": ("mnist", {"Rand(5,1024)-R-AP(4,2)-C(3,512)-R2-AP4": (99.5,)}),
    "table-6-mnist-wide": ("mnist", {"Rand(5,2048)-R-C(1,1024)-AP(4,2)-C(3,512)-R2-AP4": (99.6,)}),
    "table-6-stl10": ("stl10", {_STL_LARGE: (66.4,), _STL_LARGE + "(*)": (66.9,)}),
    "filters": ("cifar10", {
        f"Km(5,256)-AP(3,2)-C_{kind}(3,512)-{{{','.join(RECTIFIERS)}}}-AP2": (None,) * 3 for kind in KINDS
    }),
}  # fmt: skip
GROUPS |= {f"{name}-small": group for name, group in GROUPS.items() if group[0] in ("stl10", "cifar100")}


def on(data: object, data_dir: str | None) -> tuple[object, ...]:
    return ("--data", data, "--data-dir", data_dir) if data_dir and isinstance(data, str) else ("--data", data)


def swept(group: str, data_dir: str | None) -> dict:
    def measure() -> dict:
        data, patterns = GROUPS[group]
        if group.endswith("-small"):
            data = small_npz("cifar10", data_dir, 200, 3) if data == "stl10" else small_npz(data, data_dir, 3200)
        start = time.perf_counter()
        rows = archc("sweep", *patterns, *on(data, data_dir))
        whole = {"seconds": time.perf_counter() - start, "peak_rss": rows[0]["peak_rss"]}
        return whole | {row["architecture"]: row for row in rows}

    return kept(saved_path(group), measure)


def report(group: str, rows: dict) -> None:
    print(f"{group}: {rows['seconds']:.0f} s and {rows['peak_rss'] / 1e9:.1f} GB for the whole command\n")
    print_header(("string", "published", "archc", "validation", "seconds"))
    for pattern, figures in GROUPS[group][1].items():
        for candidate, published in zip(expand(pattern), figures, strict=True):
            row = rows[candidate.text]
            scores = [f"{100 * (row.get(name) or 0):.2f}" for name in ("accuracy", "validation_accuracy")]
            ours = (row["error"], "", "") if "error" in row else (*scores, f"{row['seconds']:.0f}")
            print_row(f"`{candidate.text}`", published or "", *ours)
    print()


def sharing(data_dir: str | None) -> None:
    """Table 2 against the reference network, and table 5's ensemble against its dearest branch."""
    reference, branch, ensemble = (
        kept(saved_path(name), partial(archc, "fit", text, *on("cifar10", data_dir)))
        for name, text in (("reference", REFERENCE), ("branch", _SHALLOW), ("ensemble", _DEEP + "(*)"))
    )
    print_header(("work", "time", "set beside", "ratio"))
    for name, shared, alone in (("table 2", swept("table-2", data_dir), reference), ("ensemble", ensemble, branch)):
        seconds = shared["seconds"], alone["seconds"]
        print_row(name, *(f"{each:.0f} s" for each in seconds), f"{seconds[0] / seconds[1]:.2f}")
    in_sweep = swept("table-2", data_dir)[REFERENCE]["accuracy"]
    print(f"\nThe reference network gives {in_sweep:.2%} in the sweep, and {reference['accuracy']:.2%} alone.\n")


def plot_filters(rows: dict) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6, 3.5), layout="constrained")
    axes = figure.subplots()
    for kind, pattern in zip(KINDS, GROUPS["filters"][1], strict=True):
        accuracies = [100 * rows[candidate.text]["accuracy"] for candidate in expand(pattern)]
        axes.plot([name or "none" for name in RECTIFIERS], accuracies, "o-", label=kind)
    axes.set(xlabel="rectifier", ylabel="CIFAR-10 test accuracy (%)")
    axes.legend()
    figure.savefig(RESULTS / "filters.png", dpi=110)


if __name__ == "__main__":
    given = arguments(__doc__, [*GROUPS, "sharing"])
    compile_kernels()
    for name in given.rows:
        if name == "sharing":
            sharing(given.data_dir)
            continue
        results = swept(name, given.data_dir)
        report(name, results)
        if name == "filters":
            plot_filters(results)
