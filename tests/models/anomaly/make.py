"""Pins the present format of anomaly models: `PYTHONPATH=tests:. python tests/models/anomaly/make.py`."""

from pathlib import Path

import numpy as np
from parts import spotted, weaves

import archc
from archc.model.file import VERSION

path = Path(__file__).with_name(f"v{VERSION}.archc")
assert not path.exists(), f"{path} pins a format, and must not change"
model = archc.fit("Flip-Wh(3,8)-R2-Tap(AP2)-GP(4,2)-Nearest(6,80)", weaves(30), None, task="anomaly", cache=False)
model.save(path)
expected = model.predictions(images := np.concatenate([weaves(2, 2), spotted(2)[0]]))
np.savez(path.with_suffix(".npz"), images=images, maps=expected.maps, anomalous=expected.anomalous)
