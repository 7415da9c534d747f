"""Turns a preset into a string for the data at hand: validation images decide whether mirrors and shifts help."""

from dataclasses import replace

from archc.fitting import fit_together
from archc.language import Architecture
from archc.presets import PRESETS, preset_architecture
from archc.progress import Progress
from archc.settings import Settings
from archc.training import TrainingSet

_TRIAL_IMAGES = 800  # to fit on, and at most as many to validate on
_BENEFIT_OF_DOUBT = 1.02  # where the trial cannot tell, Flip and Shift gain more often than they lose


def choose_architecture(preset: str, training: TrainingSet, settings: Settings, progress: Progress) -> Architecture:
    """The fast preset is fitted with and without each, on a few of the images."""
    problem = training.problem()
    plain = preset_architecture(preset, problem.shape, problem.images, flip=False)
    if not problem.validation or not plain.branches[0].layers:
        return plain
    trial = training.sample(max(_TRIAL_IMAGES, 4 * len(training.classes)), settings.seed)
    fast = preset_architecture("fast", problem.shape, len(trial.labels), flip=False)

    def losses(*candidates: Architecture) -> dict[Architecture, float]:
        fitted = fit_together(candidates, trial, replace(settings, cache=False), Progress())
        return {model.architecture: model.choice.validation_loss or 0 for models in fitted for model in models}

    progress.note("trying whether mirrored images keep their class")
    flipped = replace(fast, flip=True)
    known = losses(fast, flipped)
    winner = flipped if known[flipped] < _BENEFIT_OF_DOUBT * known[fast] else fast
    shift = False
    if PRESETS[preset].shifts:
        progress.note("trying whether shifted images do")
        (loss,) = losses(replace(winner, shifts=1)).values()
        shift = loss < _BENEFIT_OF_DOUBT * known[winner]
    return preset_architecture(preset, problem.shape, problem.images, winner.flip, shift)
