"""Measures fits on a Dask cluster of this machine, and estimates one on 64 machines. docs/cluster.md has the method."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil
import zarr
from distributed import Client
from harness import REFERENCE, arguments, print_header, print_row

import archc
from archc.data import Dataset, Split
from archc.language import Shape
from archc.plan import sizes
from archc.plan.compiler import Plan, build_graph, make_plan
from archc.plan.estimates import estimate, route_cost
from archc.plan.problem import Problem, validation_size
from archc.plan.stages import FitBanks, FitHead, FullPass, Stage
from archc.results.result import Result
from archc.runtimes import runtime_for
from archc.runtimes.dask.connection import local_cluster
from archc.support.locations import cache_root
from archc.support.progress import Progress
from archc.support.settings import Resources, Settings
from archc.support.units import format_bytes, format_seconds
from archc.workflows.trial import Trial

SMALL = "Km(5,32)-AP(3,2)-C(3,32)-R2-AP2"
BUDGET = "1GB"
CHUNK = 2000  # images
WARM_UP = 4000  # images of a first fit, which loads the kernels
LONGEST_FIT = 900  # seconds

# What the estimate assumes.
LARGE = Problem(Shape(96, 96, 3), classes=1000, images=1_300_000, validation=5000, test=50_000)
WORKERS, CORES, BYTES_PER_SECOND = 64, 8, 10e9 / 8


@dataclass(frozen=True)
class Bench:
    data: Dataset
    folder: Path
    options: argparse.Namespace

    def store(self, rows: int) -> Path:
        """So many training images in a Zarr store: the data's own, and then shifted and noisy copies of them."""
        path, train, random = self.folder / f"{rows}.zarr", self.data.train, np.random.default_rng(0)
        if path.exists():
            return path
        group, shape = zarr.open_group(path, mode="w"), train.images.shape[1:]
        images = group.create_array(
            "x_train", shape=(rows, *shape), chunks=(CHUNK, *shape), dtype=np.uint8, compressors=None
        )
        for start in range(0, rows, CHUNK):
            numbers = np.arange(start, min(start + CHUNK, rows))
            pixels = train.images[numbers % len(train)]
            if start >= len(train):
                pixels = np.roll(pixels, random.integers(-2, 3, 2), (1, 2)) ^ random.integers(0, 4, pixels.shape, "u1")
            images[start : start + len(numbers)] = pixels
        test = self.data.test.take(np.arange(min(rows, len(self.data.test))))
        group.create_array("y_train", data=train.labels[np.arange(rows) % len(train)])
        group.create_array("x_test", data=test.images[:], chunks=(CHUNK, *shape), compressors=None)
        group.create_array("y_test", data=test.labels)
        return path

    def in_memory(self, rows: int) -> Dataset:
        stored = archc.load_data(self.store(rows))
        train, test = (Split(split.images[:], split.labels) for split in (stored.train, stored.test))
        return replace(stored, train=train, test=test)

    def warm_up(self, client: Client | None) -> None:
        fit(self.options.network, self.store(min(WARM_UP, self.options.images)), client)


class AtEachStage(Progress):
    def __init__(self, action: Callable[[str], None]) -> None:
        super().__init__()
        self._action = action

    def begin(self, label: str, seconds: float) -> None:
        self._action(label)


@contextmanager
def cluster_of(workers: int) -> Iterator[Client]:
    with local_cluster(workers, threads=1) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def fit(network: str, data: Dataset | Path, client: Client | None, progress: Progress | None = None) -> Result:
    """From opening the data to the accuracy, with two threads in this process."""
    start = time.perf_counter()
    with runtime_for(client, None) as runtime:
        trial = Trial.of("", runtime.load(data), "auto", runtime, Settings(threads=2, cache=False), progress=False)
        trial = replace(trial, context=trial.context._replace(progress=progress or Progress()))
        return replace(trial.run(archc.parse(network)), seconds=time.perf_counter() - start)


def table(title: str, header: tuple[str, ...], *rows: tuple[object, ...]) -> None:
    print(f"\n{title}\n")
    print_header(header)
    for row in rows:
        print_row(*row)


def speed(bench: Bench) -> None:
    network, rows = bench.options.network, bench.options.images
    bench.warm_up(None)
    results = {"local, two threads": fit(network, bench.in_memory(rows), None)}
    for count, name in ((1, "one worker"), (2, "two workers")):
        with cluster_of(count) as client:
            bench.warm_up(client)
            results[name] = fit(network, bench.store(rows), client)
            round_trip = round_trip_seconds(client)
    local, one, two = results.values()
    table(
        f"`{network}` on {rows:,} images. Two workers are {one.seconds / two.seconds:.2f}× as fast as one, and take "
        f"{two.seconds / local.seconds:.2f}× the local time. A task's round trip takes {round_trip * 1000:.0f} ms.",
        ("Fit", "Time", "Accuracy", *local.stages),
        *(
            (name, f"{result.seconds:.1f} s", f"{result.accuracy:.2%}", *(f"{s:.1f} s" for s in result.stages.values()))
            for name, result in results.items()
        ),
    )
    classes, tested = len(two.model.classes), len(two.evaluation.split)
    measured = Problem(two.model.input_shape, classes, rows, validation_size(rows), test=tested)
    extrapolate(network, 2 * two.seconds / plan_of(network, measured).cost.work, round_trip)


def round_trip_seconds(client: Client) -> float:
    start, trips = time.perf_counter(), 50
    for _ in range(trips):
        client.submit(int, pure=False).result()
    return (time.perf_counter() - start) / trips


def faults(bench: Bench) -> None:
    network, store = bench.options.network, bench.store(bench.options.fault_images)
    with cluster_of(2) as client:
        bench.warm_up(client)
        calm = fit(network, store, client)

        def disturbed(stage: str, action: Callable[[], object]) -> Result:
            timer = threading.Timer(calm.stages[stage] / 4, action)
            result = fit(network, store, client, AtEachStage(lambda label: label == stage and start_once(timer)))
            timer.join()
            return result

        results = {"undisturbed": calm}
        for stage in calm.stages:
            victim = psutil.Process(min(client.run(os.getpid).values()))
            results[f"one killed in {stage}"] = disturbed(stage, victim.kill)
            time.sleep(1)  # for the scheduler to notice
            client.wait_for_workers(2, timeout=60)  # Dask restarts it
        results["one added in the first stage"] = disturbed(next(iter(calm.stages)), lambda: client.cluster.scale(3))

    def row(name: str, result: Result) -> tuple[object, ...]:
        differing = (result.evaluation.predictions.labels != calm.evaluation.predictions.labels).sum()
        return name, f"{result.seconds:.1f} s", f"{result.accuracy:.2%}", differing

    table(
        f"`{network}` on {bench.options.fault_images:,} images and two workers.",
        ("Workers", "Time", "Accuracy", "Predictions that differ"),
        *(row(*each) for each in results.items()),
    )


def start_once(timer: threading.Timer) -> None:
    if timer.ident is None:
        timer.start()


def million(bench: Bench) -> None:
    """Through the command line, so that the client's memory is its own, and its scheduler's."""
    rows = bench.options.million
    options = ["--cluster", "local:2", "--threads", "1", "--memory", BUDGET, "--no-cache", "--quiet", "--json"]
    command = [sys.executable, "-m", "archc", "fit", SMALL, "--data", str(bench.store(rows)), *options]
    peaks: dict[int, int] = {}
    deadline = time.monotonic() + LONGEST_FIT
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                for member in (process, *process.children()):
                    peaks[member.pid] = max(peaks.get(member.pid, 0), member.memory_info().rss)
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.05)
        if process.returncode:
            sys.exit(f"the fit on {rows:,} images failed, or took more than {LONGEST_FIT} s")
        result = json.load(process.stdout)
    client, workers = peaks.pop(process.pid), sorted(peaks.values())[-2:]
    table(
        f"`{SMALL}` on {rows:,} images from Zarr, with two workers and `--memory {BUDGET}`.",
        ("Time", "Accuracy", "Client's peak memory", "Workers' peak memory"),
        (
            format_seconds(result["seconds"]),
            f"{result['accuracy']:.2%}",
            format_bytes(client),
            ", ".join(map(format_bytes, workers)),
        ),
    )


def traffic(bench: Bench) -> None:
    counts, columns = (bench.options.million // 8, bench.options.million // 4), []
    with cluster_of(2) as client:
        for rows in counts:
            store = bench.store(rows)
            linear, kernel = (bytes_by_stage(SMALL + ending, store, client) for ending in ("", "-Kernel(32)"))
            columns.append(linear | {"classifier, with Kernel(32)": kernel["classifier"]})
    table(
        f"Bytes sent between all processes for `{SMALL}`, with two workers.",
        ("Stage", *(f"{rows:,} images" for rows in counts)),
        *((stage, *(format_bytes(column[stage]) for column in columns)) for stage in columns[0]),
    )


def bytes_by_stage(network: str, store: Path, client: Client) -> dict[str, int]:
    """As the loopback interface counts them, so nothing else may be using it."""
    marks: list[tuple[str, int]] = []

    def mark(label: str) -> None:
        interfaces = psutil.net_io_counters(pernic=True)
        marks.append((label, (interfaces.get("lo") or interfaces["lo0"]).bytes_sent))

    mark("labels, fingerprints and sketches, once")
    fit(network, store, client, AtEachStage(mark))
    mark("")
    sent: dict[str, int] = {}
    for (label, before), (_, after) in pairwise(marks):
        sent[label] = sent.get(label, 0) + after - before
    return sent


def plan_of(network: str, problem: Problem) -> Plan:
    """With room for everything."""
    graph = build_graph([archc.parse(network)], problem, optimize=True)
    return make_plan(graph, problem, Resources(threads=1, memory=1 << 60, occupied=0, disk=0), fuse=True)


def extrapolate(network: str, seconds_per_work: float, round_trip: float) -> None:
    plan, levels, seconds = plan_of(network, LARGE), math.log2(WORKERS), {}
    for stage, _, cost, _ in plan.allotments:
        solving, (sums, each_level) = min(solving_work(stage), cost.work), exchange(stage)
        seconds[stage] = {
            "workers' sums": (cost.work - solving) * seconds_per_work / (WORKERS * CORES),
            "client's solve": solving * seconds_per_work / CORES,
            "network": sums * levels * (each_level / BYTES_PER_SECOND + round_trip),
        }
    steps = {f"the {step} in `{stage}`": s for stage, parts in seconds.items() for step, s in parts.items()}
    total, slowest = sum(sum(parts.values()) for parts in seconds.values()), max(steps, key=steps.__getitem__)
    stored = sum(placement.bytes for placement in plan.placements) / WORKERS
    table(
        f"**Estimate, not a measurement:** `{network}` on {LARGE.images:,} images of {LARGE.shape} in "
        f"{LARGE.classes:,} classes takes about {format_seconds(total)} on {WORKERS} workers of {CORES} cores, "
        f"each of which stores {format_bytes(stored)} of maps and features. What limits it is {slowest}.",
        ("Stage", "Workers' sums", "Client's solve", "Network"),
        *((stage, *map(format_seconds, parts.values())) for stage, parts in seconds.items()),
    )


def solving_work(stage: Stage) -> float:
    """The part of a stage's work that falls to the client."""
    if isinstance(stage, FitHead):
        return estimate(
            stage, replace(LARGE, images=sizes.sample_rows(LARGE.images, stage.head.features)), {}
        ).cost.work
    if not isinstance(stage, FitBanks):
        return 0
    if stage.solve.supervised:
        return estimate(replace(stage, solve=replace(stage.solve, sample=(0, 0))), LARGE, {}).cost.work
    return estimate(stage, LARGE, {}).cost.work - route_cost(stage.route, {}).work * stage.solve.sample[0]


def exchange(stage: Stage) -> tuple[int, float]:
    """How many sums a stage takes, and the bytes of each that cross one level of the tree: down, then up."""
    if isinstance(stage, FullPass):
        return 1, 8 * LARGE.classes * sum((chain[-1].output if chain else LARGE.shape).size for chain in stage.means)
    if isinstance(stage, FitBanks) and stage.solve.supervised:
        return 1, 4 * LARGE.classes * stage.solve.shape.size + 8 * stage.solve.dimension**2
    if isinstance(stage, FitBanks):
        return 1, 4 * math.prod(stage.solve.sample) * stage.solve.dimension
    if isinstance(stage, FitHead):
        return sizes.LOSS_EVALUATIONS, LARGE.classes * (12 * stage.head.features + 4 * LARGE.validation)
    return 1, 0


def main() -> None:
    parts = {part.__name__: part for part in (speed, faults, million, traffic)}
    options = arguments(
        __doc__,
        parts,
        data=("cifar10", "32×32 images in uint8, with a test split"),
        network=(REFERENCE, "for speed and faults, with a linear classifier"),
        images=(50_000, "for speed"),
        fault_images=(5000, "for faults"),
        million=(1_000_000, "images, of which traffic takes an eighth and a quarter"),
    )
    print("Each worker has one thread.")
    cache_root().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_root()) as folder:
        bench = Bench(archc.load_data(options.data, data_dir=options.data_dir), Path(folder), options)
        for name in options.rows:
            parts[name](bench)


if __name__ == "__main__":
    main()
