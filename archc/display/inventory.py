"""What was read, and what was passed over."""

from collections.abc import Iterator
from itertools import islice

from archc.data.arrays import format_shape
from archc.data.inventory import Inventory, SplitCounts
from archc.data.naming import some
from archc.support.tables import printable, table
from archc.support.units import counted

_MOST_NAMED_CLASSES, _MOST_LISTED_CLASSES, _MOST_OF_A_KIND, _OF_MANY_IMAGES = 8, 100, 20, 5
_MOST_RANGES = 3
_ALL = "archc data --json lists all"


def inventory_text(inventory: Inventory, size_is_open: bool = False) -> str:
    lines = table(inventory_rows(inventory, size_is_open), left=2), passed_over_text(inventory)
    return "\n".join(filter(None, lines))


def inventory_rows(inventory: Inventory, size_is_open: bool = False) -> list[tuple[str, str]]:
    images = format_shape(inventory.shape)
    if files := inventory.file_sizes:
        images += f", from files of {' to '.join(dict.fromkeys(map(format_shape, (files.smallest, files.largest))))}"
        images += "; --size sets another size" * size_is_open
    return [
        ("data", f"{inventory.name}, {_learnt(inventory)}"),
        *(
            (part if len(inventory.splits) > 1 else "in all", _counts(counts, inventory.task))
            for part, counts in inventory.splits.items()
        ),
        ("read as", images),
        *(("layout", note) for note in inventory.notes),
    ]


def passed_over_text(inventory: Inventory) -> str:
    return "\n".join(map(printable, passed_over_lines(inventory)))


def passed_over_lines(inventory: Inventory) -> Iterator[str]:
    """The first few of each kind."""
    for kind in dict.fromkeys(item.kind for item in inventory.passed_over):
        items = [item for item in inventory.passed_over if item.kind == kind]
        count = _OF_MANY_IMAGES if kind == "image" and len(items) > _MOST_OF_A_KIND else _MOST_OF_A_KIND
        for item in items[:count]:
            yield f"skipped {item.name}: {item.reason}" if kind == "image" else f"passed over {item}"
        if rest := items[count:]:
            yield f"… and {len(rest):,} more; {_ALL}"


def count_rows(inventory: Inventory) -> list[tuple[str, ...]]:
    """A header, and each class's images in each split."""
    splits = inventory.splits
    if inventory.task == "number":
        means = ((name, *(f"{c.values[name]['mean']:.4g}" for c in splits.values())) for name in inventory.target_names)
        return [("mean of", *splits), *means]
    names = dict.fromkeys(name for counts in splits.values() for name in counts.classes)
    rows = ((name, *(f"{c.classes.get(name, 0):,}" for c in splits.values())) for name in names)
    return [("label" if inventory.task == "labels" else "class", *splits), *rows]


def count_table(inventory: Inventory) -> str:
    rows = count_rows(inventory)
    rest = len(rows) - 1 - _MOST_LISTED_CLASSES
    return table(rows[: 1 + _MOST_LISTED_CLASSES]) + f"\n… and {rest:,} more; {_ALL}" * (rest > 0)


def _learnt(inventory: Inventory) -> str:
    names = inventory.target_names
    return {
        "classes": counted(len(inventory.classes), "class", "classes"),
        "number": f"task number: {some(names)}",
        "labels": f"task labels: {counted(len(names), 'label')}",
        "anomaly": "task anomaly: only good parts are fitted on",
    }[inventory.task]


def _range(name: str, values: dict[str, float]) -> str:
    return "{} from {least:.6g} to {most:.6g}, mean {mean:.4g}".format(name, **values)


def _counts(counts: SplitCounts, task: str) -> str:
    classes, kind = counts.classes, "labels" if task == "labels" else "classes"
    total = counted(counts.images, "image") + (f" in {counted(counts.groups, 'group')}" if counts.groups else "")
    if counts.values:
        return f"{total}: {'; '.join(_range(*item) for item in islice(counts.values.items(), _MOST_RANGES))}"
    if len(classes) <= _MOST_NAMED_CLASSES:
        return f"{total}: " + ", ".join(f"{name} ({count:,})" for name, count in classes.items())
    rarest, commonest = (pick(classes, key=classes.__getitem__) for pick in (min, max))
    if classes[rarest] == classes[commonest]:
        return f"{total}: {classes[rarest]:,} of each of {len(classes):,} {kind}"
    ends = " to ".join(f"{name} ({classes[name]:,})" for name in (rarest, commonest))
    return f"{total}: {len(classes):,} {kind}, from {ends}"
