"""Turns a preset into a string for the data at hand."""

from archc.language import Architecture
from archc.presets import preset_architecture
from archc.progress import Progress
from archc.settings import Settings
from archc.training import TrainingSet


def choose_architecture(preset: str, training: TrainingSet, settings: Settings, progress: Progress) -> Architecture:
    problem = training.problem()
    return preset_architecture(preset, problem.shape, problem.images, True)
