"""All that a plan may know of the data: sizes."""

from dataclasses import dataclass, replace

from archc.language import Shape

_VALIDATION_SHARE = 0.1
_FEWEST_VALIDATION_IMAGES = 500  # unless that is more than a fifth
_MOST_VALIDATION_IMAGES = 5000
_SMALL_DATA = 3000


@dataclass(frozen=True)
class Problem:
    shape: Shape
    classes: int
    images: int  # labelled, with the validation images and the copies that Shift makes
    validation: int
    unlabeled: int = 0
    test: int = 0
    resident_bytes: int = 0  # of images that are held in memory
    balanced: bool = False  # whether the classes are to count as equally frequent
    has_targets: bool = True  # without them, only the filters are fitted
    pixel_bytes: int = 1
    outer_folds: int = 0  # that a kernel head is fitted without, to score it
    task: str = "classes"
    targets: int = 0  # columns of numbers or labels, whose classes are derived

    @property
    def outputs(self) -> int:
        """How many scores a linear or kernel classifier gives for an image."""
        return self.targets or self.classes

    @property
    def training(self) -> int:
        return self.images - self.validation

    def with_copies(self, count: int) -> "Problem":
        """Shift makes so many of each image that is not held out."""
        return replace(self, images=self.images + count * self.training)

    @property
    def refits_filters(self) -> bool:
        """With this little data, filters gain from the validation images, once those have made the choices.

        Balancing the classes needs images that the final filters have not seen.
        """
        return self.validation > 0 and self.images <= _SMALL_DATA and not self.balanced


def validation_size(images: int) -> int:
    wanted = max(round(images * _VALIDATION_SHARE), min(_FEWEST_VALIDATION_IMAGES, images // 5), 2)
    return min(wanted, _MOST_VALIDATION_IMAGES)
