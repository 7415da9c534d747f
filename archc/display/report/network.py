"""The network, and what its layers learnt."""

from collections.abc import Iterable, Iterator

import numpy as np
from markupsafe import Markup

from archc.display.report.charts import Axis, Line, chart
from archc.display.report.parts import folded, titled
from archc.display.report.timing import times
from archc.display.scores import model_rows
from archc.display.tasks import WORDS
from archc.language import Bank, Net, shapes
from archc.model.model import Model
from archc.model.views import first_filters
from archc.support.markup import facts_table, tag
from archc.support.units import counted

_SMALLEST_SHOWN = 1e-8  # of the largest eigenvalue


def network(model: Model) -> Iterator[Markup]:
    yield tag("p", tag("code", str(model.architecture)))
    yield facts_table(model_rows(model))
    yield tag("div", _lanes(model), class_="lanes")
    yield titled("First filters", *first_filters(model))
    yield folded("Eigenvalues", *_eigenvalues(model))
    yield folded("Time by layer", *times(model))


def _lanes(model: Model) -> Iterator[Markup]:
    """A row for each chain of layers that the classifier reads. Rows wrap, so that no screen is too narrow."""
    architecture, weights, outputs = model.architecture, model.choice.block_weights, model.head.outputs
    chains = {tuple(placed.layer for placed in chain): chain for chain in shapes(architecture, model.input_shape)}
    yield _lane([_box(" + ".join(["images", *map(str, architecture.opening)]), str(model.input_shape))])
    for number, output in enumerate(outputs):
        boxes = (
            _box(str(placed.layer), str(placed.output), isinstance(placed.layer, Bank | Net))
            for placed in chains[output.layers]
        )
        is_first = not number or outputs[number - 1].block != output.block
        yield _lane(boxes, "" if not weights else f"weight {weights[output.block]:.2f}" if is_first else "shares it")
    dropped = len(chains) - len(outputs)
    last = _box(str(architecture.classifier), WORDS[model.task].outputs(model), True)
    if model.classifier:
        yield _lane([last], f"{counted(dropped, 'other row')} got no weight" if dropped else "")


def _lane(boxes: Iterable[Markup], remark: str = "") -> Markup:
    return tag("div", tag("small", "→").join(boxes), tag("small", remark) if remark else "", class_="lane")


def _box(name: str, detail: str, has_weights: bool = False) -> Markup:
    return tag("span", name, tag("small", detail), style=f"background: {'#cfe4ff' if has_weights else '#eef0f3'}")


def _eigenvalues(model: Model) -> Iterator[Markup]:
    for prefix, filters in model.banks.items():
        if filters.spectrum is not None and filters.spectrum.max() > 0:
            logs = np.log10(filters.spectrum[filters.spectrum > _SMALLEST_SHOWN * filters.spectrum.max()])
            low, numbers, zeros = int(np.floor(logs.min())), np.arange(len(logs)) + 1, len(filters.spectrum) - len(logs)
            high = max(int(np.ceil(logs.max())), low + 1)
            across = Axis("filter", 0, len(logs), {n: str(n) for n in (1, len(logs))})
            up = Axis("", low, high, {power: f"{10.0**power:g}" for power in range(low, high + 1)})
            line = Line("", numbers, logs, [(1, logs[0])])
            yield chart("Eigenvalues", across, up, [line], str(prefix) + f"; {zeros} more are zero" * bool(zeros))
