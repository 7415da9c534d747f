"""Turns a preset into a string for the data at hand: validation images decide whether a mirror keeps the class."""

from dataclasses import replace

from archc.fitting import fit_together
from archc.language import Architecture
from archc.presets import preset_architecture
from archc.progress import Progress
from archc.settings import Settings
from archc.training import TrainingSet

_TRIAL_IMAGES = 800  # to fit on, and at most as many to validate on
_BENEFIT_OF_DOUBT = 1.02  # where the trial cannot tell, Flip gains more often than it loses


def choose_architecture(preset: str, training: TrainingSet, settings: Settings, progress: Progress) -> Architecture:
    problem = training.problem()
    plain = preset_architecture(preset, problem.shape, problem.images, flip=False)
    if not problem.validation or not plain.branches[0].layers:
        return plain
    progress.note("trying whether mirrored images keep their class")
    return replace(plain, flip=_flip_helps(training, settings))


def _flip_helps(training: TrainingSet, settings: Settings) -> bool:
    """The fast preset is fitted with and without it, on a few of the images."""
    trial = training.sample(max(_TRIAL_IMAGES, 4 * len(training.classes)), settings.seed)
    problem = trial.problem()
    candidates = [preset_architecture("fast", problem.shape, problem.images, flip) for flip in (False, True)]
    fitted = fit_together(candidates, trial, replace(settings, cache=False), Progress())
    losses = {model.architecture.flip: model.choice.validation_loss or 0 for models in fitted for model in models}
    return losses[True] < _BENEFIT_OF_DOUBT * losses[False]
