"""All that a model consists of."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy import ndarray

from archc.data import Preprocessing
from archc.data.levels import usual_levels
from archc.data.scale import PixelScale
from archc.errors import SettingsError
from archc.heads.aims import Aims
from archc.heads.classifiers import FittedClassifier
from archc.heads.detector import Detector
from archc.heads.familiarity import Familiarity
from archc.heads.features import Choice
from archc.heads.readout import ClassReadout, Readout
from archc.heads.sources import Sources
from archc.heads.thresholds import Threshold
from archc.language import Architecture, Shape
from archc.layers.kind import Banks, Weights
from archc.plan.graph import Head
from archc.plan.lowering import lower_head
from archc.pretrained.backbones import Backbones
from archc.support.settings import Settings


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ModelParts:
    architecture: Architecture
    preprocessing: Preprocessing  # how image files become its input
    scale: PixelScale
    banks: Banks
    backbones: Backbones
    classifier: FittedClassifier | Detector | None  # None if it was fitted without labels, for its features alone
    readout: Readout
    class_frequencies: ndarray | None  # that the probabilities assume; None for the training images', unrecorded
    seen: ndarray | None  # the sorted hashes of the labelled images of the fit, if they were recorded
    choice: Choice
    settings: Settings
    aims: Aims = field(default_factory=Aims)
    sources: Sources | None = None  # of a kernel's centres, if they were recorded
    familiarity: Familiarity | None = None  # if it was recorded
    stages: dict[str, float] = field(default_factory=dict)  # the seconds that each stage of the fit took

    @property
    def task(self) -> str:
        return self.readout.task

    @property
    def classes(self) -> ndarray:
        """In the order of the answers' columns: the classes, the labels, or the names of the numbers."""
        return self.readout.names

    @property
    def target_names(self) -> list[str]:
        """The same, as text."""
        return self.classes.astype(str).tolist()

    @property
    def thresholds(self) -> tuple[Threshold, ...]:
        """Of the classes with a wanted recall."""
        return self.readout.thresholds if isinstance(self.readout, ClassReadout) else ()

    def require(self, what: str, *tasks: str) -> None:
        """Refuses `what` unless the model's task is one of these, or by default classes."""
        if self.task not in (tasks := tasks or ("classes",)):
            wanted = " or ".join(filter(None, (", ".join(tasks[:-1]), tasks[-1])))
            raise SettingsError(f"{what} needs a model whose task is {wanted}, but this one's is {self.task}")

    @property
    def input_shape(self) -> Shape:
        return Shape(*self.preprocessing.shape)

    @property
    def file_preprocessing(self) -> Preprocessing:
        """What files are read with. A deep model with no record of levels has its brightest pixel to go by."""
        fitted = self.preprocessing
        if fitted.levels or fitted.dtype != np.uint16:
            return fitted
        return replace(fitted, levels=usual_levels(min(self.scale.peak, fitted.white or 1) / np.array([4, 2, 1])))

    @property
    def head(self) -> Head:
        return lower_head(self.architecture, self.input_shape).weighted(self.choice.block_weights)

    @property
    def weights(self) -> Weights:
        return Weights(self.scale, self.banks, self.backbones)
