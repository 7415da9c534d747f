"""Small, seeded images of a bright spot, whose size and place are numbers, and whose colours are labels."""

import numpy as np

COLOURS = ("red", "green", "blue")


def spots(count, seed=0, noise=12):
    """The images; each spot's radius and distance from the left; and which of three channels it is bright in."""
    random = np.random.default_rng(seed)
    radius, left, top = random.uniform([1.5, 3, 4], [4, 11, 8], (count, 3)).T[..., None, None]
    y, x = np.indices((12, 14))
    spot, marks = np.exp(-((x - left) ** 2 + (y - top) ** 2) / radius**2), random.random((count, 3)) < [0.5, 0.3, 0.1]
    images = 40 + spot[..., None] * (70 + 90 * marks[:, None, None]) + random.normal(0, noise, (count, 12, 14, 3))
    return images.clip(0, 255).astype(np.uint8), np.column_stack([radius.ravel(), left.ravel()]), marks
