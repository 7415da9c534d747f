"""Small, seeded images whose class is the direction of their stripes, and ways to hand them to the command line."""

import numpy as np
from click.testing import CliRunner
from PIL import Image

from archc.cli import archc
from archc.data import Dataset, Split
from archc.runtimes.local import LocalRuntime
from archc.support.settings import Settings
from archc.workflows.trial import Trial

SMALL = "Km(3,8)-AP2"


def stripes(labels, shape=(12, 14, 3), noise=20, seed=0):
    """For up to four classes."""
    random, labels = np.random.default_rng(seed), np.asarray(labels)[:, None, None, None]
    y, x, _ = np.indices(shape)
    angles, phases = labels * np.pi / 4, random.uniform(0, 2 * np.pi, labels.shape)
    waves = np.sin(1.3 * (x * np.cos(angles) + y * np.sin(angles)) + phases)
    return np.clip(128 + 70 * waves + random.normal(0, noise, waves.shape), 0, 255).astype(np.uint8)


def striped_set(count, classes=3, **options):
    labels = np.arange(count) % classes
    return stripes(labels, **options), labels


def write_folders(root, names, count, **options):
    """Returns the images, in the order of their paths."""
    images, labels = striped_set(count, len(names), **options)
    paths = [root / names[label] / f"{row:03}.png" for row, label in enumerate(labels)]
    for path, image in zip(paths, images, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.squeeze()).save(path)
    return images[sorted(range(count), key=paths.__getitem__)]


def run(*arguments, status=0):
    """In this process, where archc's own errors are raised and not printed."""
    result = CliRunner().invoke(archc, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def trial_of(images, labels, runtime=None, **settings):
    dataset = Dataset("arrays", Split(images, labels))
    return Trial.of("", dataset, "auto", runtime or LocalRuntime(None), Settings(**settings), progress=False)
