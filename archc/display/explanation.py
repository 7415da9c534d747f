"""The text of `archc explain`."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from archc.plan.bank_costs import solver_of
from archc.plan.graph import Head
from archc.plan.ops import Product
from archc.plan.placement import Placement
from archc.plan.problem import Problem
from archc.plan.stages import FitBanks, Stage
from archc.results.plan_facts import LayerFacts, PlanFacts
from archc.support import machine
from archc.support.markup import facts_table, html_table, tag
from archc.support.tables import table
from archc.support.units import counted, format_bytes, format_count, format_seconds


def summary(explanation: PlanFacts) -> str:
    totals, layers = _summary_rows(explanation)
    return f"{explanation.architecture}\n\n{table(totals, left=2)}\n\n{table(layers)}"


def summary_html(explanation: PlanFacts) -> Markup:
    totals, layers = _summary_rows(explanation)
    rows = [(tag("div", name, style="white-space: pre; text-align: left"), *cells) for name, *cells in layers]
    return tag("div", facts_table([("architecture", str(explanation.architecture)), *totals]), html_table(rows))


def answers(problem: Problem) -> str:
    noun = {"classes": ("class", "classes"), "number": ("number",), "labels": ("label",)}.get(problem.task)
    return counted(problem.outputs, *noun) if noun else "anomaly scores"


def _summary_rows(explanation: PlanFacts) -> tuple[list[tuple[str, str]], list[tuple[str, ...]]]:
    """The totals, and the layers."""
    problem = explanation.plan.problem
    totals = [
        ("data", f"{problem.images:,} + {problem.test:,} test images of {problem.shape}, {answers(problem)}"),
        ("features", f"{explanation.features:,}"),
        ("parameters", f"{explanation.parameters:,}"),
        ("arithmetic", format_count(explanation.flops, "FLOP")),
        ("time", f"about {format_seconds(explanation.seconds)} with --threads {explanation.resources.threads}"),
        (
            "memory",
            explanation.refusal
            or f"{format_bytes(explanation.peak_bytes)} of {format_bytes(explanation.resources.memory)}",
        ),
    ]
    header = ("layer", "output", "field", "parameters", "eigenproblem", "FLOP/image", "memory/image")
    rows = [
        (
            name,
            str(layer.shape),
            "{}×{}".format(*layer.receptive_field),
            f"{layer.parameters:,}" if layer.parameters else "",
            f"{layer.eigenproblem:,}²" if layer.eigenproblem else "",
            format_count(layer.flops),
            format_bytes(layer.bytes),
        )
        for name, layer in zip(_tree(explanation.layers), explanation.layers, strict=True)
    ]
    return totals, [header, *rows]


def plan_details(explanation: PlanFacts) -> str:
    """The stages with their steps, then the passes that fired."""
    plan, rate = explanation.plan, machine.core_flops()
    stages = [("stage", "arithmetic", "time", "memory")]
    for index, (stage, threads, cost, peak) in enumerate(plan.allotments):
        cost *= plan.runs_of(stage)
        name = f"{index + 1}. {stage}" + (" (twice)" if plan.runs_of(stage) > 1 else "")
        stages.append(
            (name, format_count(cost.flops, "FLOP"), format_seconds(cost.work / rate / threads), format_bytes(peak))
        )
        stored = (_storage(p) for p in plan.placements if p.stages.start == index)
        stages += [(f"     {line}", "", "", "") for line in (*_steps(stage), *stored)]
    passes = [
        (p.name, format_count(p.flops_saved, "FLOP"), format_seconds(p.seconds_saved)) for p in explanation.passes
    ]
    return (
        table(stages)
        + "\n\n"
        + (table([("pass", "arithmetic saved", "time saved"), *passes]) if passes else "no passes")
    )


def _tree(layers: Sequence[LayerFacts]) -> Iterator[str]:
    """The layers' names, indented where the network forks."""
    children: dict[int | None, list[int]] = {}
    for index, layer in enumerate(layers):
        children.setdefault(layer.parent, []).append(index)
    margins: dict[int | None, str] = {None: ""}
    for index, layer in enumerate(layers):
        siblings = children[layer.parent]
        mark, rail = ("", "") if len(siblings) == 1 else ("└ ", "  ") if index == siblings[-1] else ("├ ", "│ ")
        margins[index] = margins[layer.parent] + rail
        yield (
            margins[layer.parent]
            + mark
            + layer.layer
            + (" (to the features)" if layer.is_output and index in children else "")
        )


def _steps(stage: Stage) -> Iterator[str]:
    for step in stage.route.steps[1:]:  # the first only scales the pixels
        first = step.ops[0]
        yield f"{step}  [{first.algorithm}, {first.bits}-bit]" if isinstance(first, Product) else str(step)
    if isinstance(stage, FitBanks) and stage.route.ends:
        solve = stage.solve
        windows = "{1:,} windows of each of {0:,} images".format(*solve.sample) if solve.sample else "every window"
        yield f"{solver_of(solve).name} in {solve.dimension:,} dimensions, from {windows}"


def _storage(placement: Placement) -> str:
    subject = placement.subject
    what = (
        f"{subject[-1].output} maps"
        if isinstance(subject, tuple)
        else "features"
        if isinstance(subject, Head)
        else "kernel matrix"
    )
    kept, rest = (format_bytes(share * placement.bytes) for share in (placement.kept, 1 - placement.kept))
    others = f", spill {rest}" if placement.spills else f", compute {rest} again" if placement.kept < 1 else ""
    return f"{what}: keep {kept}{others}"
