"""Writes the files that pin the present format version: `PYTHONPATH=tests:. python tests/models/make.py`.

Run it for each new version or task. The files that are there stay as they are.
"""

from pathlib import Path

import numpy as np
from pictures import stripes
from spots import COLOURS, spots

import archc
from archc.model.file import VERSION

ARCHITECTURES = {
    "linear": "Km(3,8)-AP(3,2)-C(2,6)-R2-AP2",
    "kernel": "Flip-Wk(3,8)-R2(0.25)-Tap(GP2-Pow(0.5))-Rand(2,4)-MP2 + Cut(1,4)-R2-AP1-Kernel(12)",
    "blend": "Size(8)-Turn-Wk(3,4)-R2-Spread + VFlip-Wk(3,8)-R2-Tap(Top(2))-GP2 + Grey-MP1-Blend(8)",
    "shrunk": "Flip-Wk(3,8)-R2-GP2 + Cut(1,4)-R2-AP1-Blend",
}

labels = np.arange(66) % 12 % 10 // 4 * (np.arange(66) < 40)  # lopsided
images = stripes(labels, noise=110) * np.float32([1, 1, 20])  # in different units
for name, architecture in ARCHITECTURES.items():
    if (path := Path(__file__).with_name(f"v{VERSION}-{name}.archc")).exists():
        continue
    names = np.array(["across", "slanted", "upright"])[labels[6:]]
    model = archc.fit(architecture, images[6:], names, recall={"slanted": 0.9}, cache=False)
    model = archc.shrink(model, "1MB").model if name == "shrunk" else model
    model.save(path)
    expected = model.predictions(images[:6])
    pinned = {"probabilities": expected.class_probabilities, "labels": expected.labels, "novelty": expected.novelty}
    np.savez(path.with_suffix(".npz"), images=images[:6], **pinned)

images, numbers, marks = spots(216)
TASKS = {
    "number": ("Wk(3,2)-R2-GP2 + AP1-Blend(4)", (numbers[6:] - 5).clip([-9, 0]), ("radius", "left")),
    "labels": ("Cut(1,4)-R2-AP1-Ridge", marks[6:], COLOURS),
}
for task, (architecture, targets, names) in TASKS.items():
    if (path := Path(__file__).with_name("tasks") / f"v{VERSION}-{task}.archc").exists():
        continue
    model = archc.fit(architecture, images[6:], targets, task=task, target_names=names, cache=False)
    model.save(path)
    expected = model.predictions(images[:6])
    pinned = {name: own for name in expected.by_image if (own := getattr(expected, name)) is not None}
    np.savez(path.with_suffix(".npz"), images=images[:6], **pinned)
