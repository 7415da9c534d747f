"""An update, in words and a table."""

import textwrap

from archc.display.tasks import WORDS
from archc.results.update import Update
from archc.support.tables import percent, printable, table
from archc.support.units import counted, format_seconds

_SCORED = {"kept": "kept images", "added": "added images", "all": "both", "test": "test images"}


def update_text(update: Update) -> str:
    def change(images: int, classes: list[str]) -> str:
        named = f", with the {'classes' if classes[1:] else 'class'} {', '.join(classes)}" if classes else ""
        return counted(images, "image") + named

    model = update.model
    facts = [
        ("added", change(update.added, update.added_classes)),
        ("removed", change(update.removed, update.removed_classes)),
        ("now holds", f"{counted(update.images, 'image')} of {len(model.classes):,} classes"),
        *WORDS[model.task].decision_rows(model, None),
        *WORDS[model.task].model_rows(model),
        ("time", format_seconds(update.seconds)),
    ]
    notes = (textwrap.fill(printable(note), 110) for note in update.notes)
    return "\n\n".join([table(facts, left=2), _scores_text(update), *notes])


def _scores_text(update: Update) -> str:
    rows = [
        (_SCORED[name], f"{images:,}", *map(percent, shares))
        for name, (images, *shares) in update.scores.items()
        if name != "all" or {"kept", "added"} <= update.scores.keys()
    ]
    if not rows:
        return "no score: none of the images can be left out, or the filters have seen the labels of all"
    header = ("scored on", "images", "accuracy before", "after", "balanced before", "after")
    return f"{table([header, *rows])}\neach image is scored by a classifier that was solved without it"
