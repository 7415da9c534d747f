"""The trade that shrinking made, as a table."""

from archc.results.shrinkage import Measures, Shrinkage
from archc.support.tables import percent, table
from archc.support.units import counted, format_bytes


def shrinkage_text(shrinkage: Shrinkage) -> str:
    before, after = map(_cells, (shrinkage.before, shrinkage.after))
    rows = table([("", "full", "shrunk"), *((name, before[name], after[name]) for name in before)])
    if not shrinkage.scored_images:
        return f"{rows}\nthe classifier is as it was, so their agreement is 100%"
    where = f"{shrinkage.scored_on} image" if shrinkage.scored_on != "all" else "image"
    images = counted(shrinkage.scored_images, where)
    agreement = f"agreement: the same class for {percent(shrinkage.agreement)} of {images}"
    if shrinkage.scored_on == "training":
        agreement += ", which only the full model had learnt, so expect more on new ones"
    return f"{rows}\n{agreement}"


def _cells(measures: Measures) -> dict[str, str]:
    cells = {"size": format_bytes(measures.bytes)}
    if measures.centres:
        cells |= {"centres": f"{measures.centres:,}", "axes": f"{measures.axes:,}"}
    scores = {"accuracy": measures.accuracy, "balanced accuracy": measures.balanced_accuracy}
    scores |= {f"recall of {label}": recall for label, recall in (measures.recalls or {}).items()}
    cells |= {name: percent(score) for name, score in scores.items() if score is not None}
    if measures.seconds_per_image is not None:
        cells["time an image"] = f"{1000 * measures.seconds_per_image:.3g} ms"
    return cells
