"""Two hashes of each image, which stand for it wherever images are compared or put in order."""

import numpy as np
from numpy import ndarray
from xxhash import xxh3_64_intdigest

# `pattern` hashes only where a value exceeds the one before it, which neither type nor scale changes.
FINGERPRINT = np.dtype([("content", np.uint64), ("pattern", np.uint64)])


def fingerprints_of(pixels: ndarray) -> ndarray:
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1)
    rises = np.packbits(rows[:, 1:] > rows[:, :-1], axis=1)
    hashes = ((xxh3_64_intdigest(a.data), xxh3_64_intdigest(b.data)) for a, b in zip(rows, rises, strict=True))
    return np.fromiter(hashes, FINGERPRINT, len(rows))


def canonical_numbers(fingerprints: ndarray) -> ndarray:
    """Each image's place in an order that does not depend on the one in which the images came."""
    return np.argsort(np.argsort(fingerprints["pattern"], kind="stable"))
