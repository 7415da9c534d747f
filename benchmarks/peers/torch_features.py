"""Saves torch_probe.py's features of the images in FOLDER's class folders, in the order of their paths.

    python torch_features.py FOLDER OUT.npy

Prints one JSON line with the seconds from the files to the features. Importing and loading the network are not counted.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from torch_probe import embed
from transformers import AutoModel

folder, out = map(Path, sys.argv[1:])
network = AutoModel.from_pretrained("facebook/dinov2-small").eval()
start = time.perf_counter()
np.save(out, embed(network, sorted(folder.glob("*/*")), 224))
print(json.dumps({"seconds": time.perf_counter() - start}))
