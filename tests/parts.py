"""A weave at random phases, and the same with a spot."""

import numpy as np


def weaves(count, seed=0, sides=(20, 24)):
    rng, (down, across) = np.random.default_rng(seed), np.ogrid[: sides[0], : sides[1]]
    phases = rng.uniform(0, 7, (2, count, 1, 1))
    images = 128 + 40 * np.sin(down + phases[0]) * np.sin(0.7 * across + phases[1])
    return (images + rng.normal(0, 12, images.shape)).clip(0, 255).astype(np.uint8)


def spotted(count, seed=1, sides=(20, 24)):
    """With their masks."""
    images, masks = weaves(count, seed, sides), np.zeros((count, *sides), bool)
    for mask, (top, left) in zip(
        masks, np.random.default_rng(seed).integers(2, np.subtract(sides, 6), (count, 2)), strict=True
    ):
        mask[top : top + 4, left : left + 4] = True
    return np.where(masks, np.uint8(255), images), masks
