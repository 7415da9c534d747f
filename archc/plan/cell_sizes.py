"""How many images and cells a `Nearest` head works with. None of them grows past a bound with the data."""

import math

from archc.language import Nearest
from archc.plan.graph import Head, Output

FOLDS = 5
MOST_SCORED_IMAGES = 5000  # on which the threshold is set
_USUAL_SAMPLED_IMAGES = 600  # few enough that a pretrained network's results are remembered until they are scored
_CELLS_FOR_AXES = 16_000
_MOST_SAMPLED_VALUES, _FEWEST_CELLS = 1 << 25, 256
_MOST_PLACES = 64 * 64  # of a heat map


def word_of(head: Head) -> Nearest:
    assert isinstance(head.architecture.classifier, Nearest)
    return head.architecture.classifier


def sampled_cells(head: Head, output: Output) -> int:
    """With enough to store when a fold is left out, unless the cells are very wide."""
    wanted = max(word_of(head).cells * FOLDS // (FOLDS - 1), _CELLS_FOR_AXES)
    return min(wanted, max(_MOST_SAMPLED_VALUES // output.shape.channels, _FEWEST_CELLS))


def sampled_images(head: Head, images: int) -> int:
    """Maps of few cells need more."""
    needed = max(-(-sampled_cells(head, output) // cells_of(output)) for output in head.outputs)
    return min(images, MOST_SCORED_IMAGES, max(needed, _USUAL_SAMPLED_IMAGES))


def sampled_of_each(head: Head, output: Output, images: int) -> int:
    """The cells that each of so many sampled images gives."""
    return min(cells_of(output), -(-sampled_cells(head, output) // images))


def cells_of(output: Output) -> int:
    """In all views of one image."""
    return output.shape.height * output.shape.width * len(output.chains)


def heat_grid(head: Head) -> tuple[int, int]:
    """Of the images' shape, and about as fine as the finest map."""
    height, width, _ = head.chains[0][0].input
    places = min(max(output.shape.height * output.shape.width for output in head.outputs), _MOST_PLACES)
    rows = min(max(round(math.sqrt(places * height / width)), 1), height, places)
    return rows, min(max(round(places / rows), 1), width)
