"""Where the time goes."""

import timeit
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from markupsafe import Markup

from archc.kernels.product import aligned
from archc.layers import kind_of
from archc.model.model import Model
from archc.plan.compiler import applying_graph
from archc.plan.steps import BLOCK, route
from archc.support.markup import figure, html_table, tag

_BITS = 32  # as in `predict_proba`


def times(model: Model) -> Iterator[Markup]:
    """A saved model keeps no timings, so only one that was just fitted shows its fit."""
    if model.stages:
        yield figure(_bars(list(model.stages.items()), "s"), "To fit")
    steps = [(name, 1000 * seconds) for name, seconds in _seconds_per_image(model)]
    yield figure(_bars(steps, "ms"), "To predict: for each image, on one thread of the machine that wrote this page")


def _seconds_per_image(model: Model) -> Iterator[tuple[str, float]]:
    """Layers that run as one kernel are timed as one."""
    head, optimize = model.head, model.settings.optimize
    way = route(applying_graph([head], optimize, _BITS).chains, fuse=optimize)
    for step in way.steps[1:]:  # the first only scales the pixels
        maps, out = (aligned((way.tile, *shape)) for shape in (step.ops[0].input, step.ops[-1].output))
        run = kind_of(step.ops[0].subject).bind(step.ops, model.weights)()
        yield str(step), _least_seconds(partial(run, maps, out)) / way.tile
    if model.classifier:
        scoring = partial(model.classifier.scores, aligned((BLOCK, head.features)), _BITS)
        yield str(model.architecture.classifier), _least_seconds(scoring) / BLOCK


def _least_seconds(work: Callable[[], object]) -> float:
    """The first call also loads the kernel."""
    return min(timeit.repeat(work, number=1, repeat=3))


def _bars(amounts: Sequence[tuple[str, float]], unit: str) -> Markup:
    total = sum(amount for _, amount in amounts)
    rows = ((name, f"{amount:.3f}", tag("meter", value=amount, max=total)) for name, amount in amounts)
    return html_table([("layers", unit, ""), *rows])
