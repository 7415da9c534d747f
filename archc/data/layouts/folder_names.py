"""Numbers, or several labels, from the names of class folders."""

from collections import Counter
from collections.abc import Mapping

from archc.data.layout import Layout
from archc.data.layouts.found import Found
from archc.data.layouts.lists import SPACE, Lists
from archc.data.layouts.numbers import Numbers
from archc.data.naming import some
from archc.data.quantities import AS_CLASSES, Doubt, doubt_about
from archc.errors import DataError


def read_names(found: Found, layout: Layout) -> None:
    """Folders are classes, unless the task says otherwise."""
    counts = Counter(entry.label for entry in found.entries)
    numbers = Numbers.of(counts, ",")
    targets: Mapping[str, tuple[float, ...] | tuple[str, ...]] = {}
    if layout.task == "number":
        if odd := [name for name in counts if name not in numbers.values]:
            raise DataError(f"for --task number each folder's name must be a number, unlike {some(odd)}")
        targets = {name: (value,) for name, value in numbers.values.items()}
    elif layout.task == "labels":
        lists = Lists.of(counts, layout.target_names or ())
        targets = (Lists.of(counts, counts) if lists.delimiter == SPACE and not lists.combine_freely else lists).labels
    elif not layout.task and len(numbers.values) == len(counts):
        doubt = doubt_about({value: counts[name] for name, value in numbers.values.items()})
        found.notes += [AS_CLASSES] * (numbers.have_fractions or doubt is not Doubt.NONE)
    if targets:
        found.task, found.target_names = str(layout.task), tuple(layout.target_names or ())
        found.entries = [entry._replace(target=targets[entry.label]) for entry in found.entries]
