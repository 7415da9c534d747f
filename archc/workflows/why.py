"""Why a model answers as it does: where in an image the evidence lies, and which training images weigh most."""

from collections.abc import Iterable, Iterator
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray

from archc.data import Images, Unreadable, read_images
from archc.data.files.pictures import are_pictures, as_paths, listed, read_pictures
from archc.data.images import scan
from archc.display.why import MOST_IMAGES, small_copy, why_page
from archc.errors import SettingsError
from archc.heads.evidence import Evidence
from archc.heads.familiarity import textures_of
from archc.heads.sources import Sources
from archc.model.applying import predictions_of
from archc.model.heat_maps import features_and_heat_maps
from archc.model.model import Model
from archc.results.reasons import Reason, Reasons, Witness
from archc.runtimes.local import LocalRuntime
from archc.support.arguments import public
from archc.support.output_files import write_whole
from archc.workflows.training_files import found_again, likely_folders

_WITNESSES = 4  # on each side
_SIDE, _WITNESS_SIDE = 256, 96


@public()
def why(
    model: Model,
    images: Any,
    page: str | PathLike[str] | None = None,
    *,
    training_folder: str | PathLike[str] | None = None,
    near: str | PathLike[str] | None = None,
    bit_depth: int | None = None,
    skip_unreadable: bool = False,
) -> Reasons:
    """What `archc predict --why PAGE` does, for up to 1,000 of whatever `Model.predict` takes.

    The training images' pixels come from `training_folder`, or else from a folder that is found in or around the
    working folder, the images or the file `near`.
    """
    if model.classifier is None:
        raise SettingsError("this model was fitted without labels, so it gives no answers to explain")
    if training_folder is not None:
        model.require("a folder of training images")
    if training_folder is not None and not Path(training_folder).is_dir():
        raise SettingsError(f"there is no folder {training_folder} of training images")
    pixels, names, skipped = _read(model, images, bit_depth, skip_unreadable)
    if model.task == "anomaly":
        said = predictions_of(model, pixels, LocalRuntime(model.settings.threads))
        maps, answers = said.maps, [("anomalous" if odd else "good", None, None) for odd in said.anomalous]
    else:
        features, maps = features_and_heat_maps(model, pixels)
        said, answers = _answers(model, pixels, features)
    witnesses, remark = [((), ())] * len(names), ""
    if model.task == "classes":
        folders = [Path(training_folder)] if training_folder else likely_folders([*([near] if near else []), *names])
        try:
            sources = model.kernel_with_sources()[1]
        except SettingsError as error:
            remark = str(error)
        else:
            witnesses = _witnesses(model, sources, features, said.labels, folders, bit_depth)
    pictures = (small_copy(pixels[row : row + 1][0], model.preprocessing, _SIDE) for row in range(len(names)))
    each = map(Reason, names, *zip(*answers, strict=True), pictures, maps, *zip(*witnesses, strict=True))
    reasons = Reasons(tuple(each), remark, skipped, said)
    if page is not None:
        write_whole(Path(page), why_page(reasons))
    return reasons


def _read(
    model: Model, images: Any, bit_depth: int | None, skip_unreadable: bool
) -> tuple[Images, list[str], tuple[Unreadable, ...]]:
    def check(count: int) -> None:
        if count > MOST_IMAGES:
            raise SettingsError(f"reasons are given for up to {MOST_IMAGES:,} images at once, but these are {count:,}")

    threads, fitted = model.settings.threads, model.file_preprocessing
    if are_pictures(images := listed(images), model.input_shape):
        check(len(paths := as_paths(images)))
        pixels, paths, skipped = read_images(paths, fitted, skip_unreadable, threads, bit_depth=bit_depth)
        if fitted.white is None and not fitted.measured:  # they were only resized
            model.scale.check(pixels, scan)
        return pixels, list(map(str, paths)), skipped
    check(len(pixels := model.checked(images, LocalRuntime(threads))))
    return pixels, [f"image {row}" for row in range(len(pixels))], ()


def _answers(model: Model, images: Images, features: ndarray) -> tuple[Any, list[tuple[Any, Any, Any]]]:
    """The predictions, and for each image what its heat map is for, the probability of that, and the unfamiliar flag.

    From the features at hand, since the network's run is most of the time.
    """
    assert model.classifier is not None
    known, novelty, scores = model.familiarity, None, model.classifier.scores(features, 32)
    if known:
        novelty = known.with_textures(known.novelty(features), np.concatenate(scan(textures_of, images)))
    said: Any = model.readout.predictions(scores, novelty)
    columns, unknown = model.readout.explained(scores), np.full(len(scores), None)
    shares = getattr(said, "probabilities", unknown)
    shares = shares[np.arange(len(scores)), columns] if shares.ndim == 2 else shares
    each = model.classes[columns], shares, unknown if said.unfamiliar is None else said.unfamiliar
    return said, list(zip(*(own.tolist() for own in each), strict=True))


def _witnesses(
    model: Model, sources: Sources, features: ndarray, labels: ndarray, folders: Iterable[Path], bit_depth: int | None
) -> list[Any]:
    """For each image, those for its label and those against it."""
    chosen = list(_weightiest(model, sources, features, np.searchsorted(model.classes, labels)))
    rows = (row for sides in chosen for side in sides for row in side)
    hashes = {sources.paths[row]: sources.hashes[row] for row in rows if sources.paths[row]}
    read = partial(read_pictures, preprocessing=model.file_preprocessing, bit_depth=bit_depth)
    found = found_again(hashes, folders, read)
    pictures = {path: small_copy(pixels, model.preprocessing, _WITNESS_SIDE) for path, pixels in found}

    def witness(row: int, weight: float) -> Witness:
        path = sources.paths[row]
        return Witness(path, model.classes[sources.labels[row]].item(), weight, pictures.get(path))

    return [[tuple(map(witness, side, side.values())) for side in sides] for sides in chosen]


def _weightiest(
    model: Model, sources: Sources, features: ndarray, classes: ndarray
) -> Iterator[list[dict[int, float]]]:
    """By the centres' numbers. An image's shifted copies and exact repeats count as the image itself."""
    pictures = np.column_stack([sources.hashes, sources.labels.astype(np.uint64)])
    _, first, image_of = np.unique(pictures, return_index=True, return_inverse=True, axis=0)
    evidence = Evidence(model.kernel_with_sources()[0])
    for row in range(len(features)):
        (likeness,), (votes,) = evidence.of_centres(features[row : row + 1], classes[row : row + 1])
        # All are alike in some measure, and by that alone the hardest few would head every image's list.
        weights = np.bincount(image_of.ravel(), (likeness - likeness.mean()).clip(0) * votes)
        # An image can also pull against its own label, which only corrects its neighbours and would explain nothing.
        agrees = sources.labels[first] == classes[row]
        sides = ((side, np.argsort(-side)[:_WITNESSES]) for side in (weights * agrees, -weights * ~agrees))
        yield [{int(first[n]): float(weights[n]) for n in best if side[n] > 0} for side, best in sides]
