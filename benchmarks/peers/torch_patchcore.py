"""What a user with good parts only would do instead: anomalib's PatchCore.

    pip install anomalib==2.9.0
    python torch_patchcore.py FOLDER [--backbone wide_resnet50_2] [--coreset 0.1]

FOLDER is in MVTec's layout. Prints one JSON line with the test AUROCs, and the seconds from the files to the images'
scores and maps. Importing, loading the network and computing the AUROCs are not counted. anomalib's defaults hold,
but for its validation run and its pictures, which would only add time.
"""

import argparse
import contextlib
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from anomalib.data import MVTecAD
from anomalib.engine import Engine
from anomalib.models import Patchcore
from PIL import Image
from sklearn.metrics import roc_auc_score


def pixel_auroc(items: list) -> float:
    """Over every pixel of the files, to whose size the maps are enlarged."""
    truths, heats = [], []
    for item in items:
        size = Image.open(item.image_path).size
        mask = Image.open(item.mask_path).convert("L") if item.gt_label else Image.new("L", size)
        truths.append(np.asarray(mask).ravel() > 0)
        heats.append(np.asarray(Image.fromarray(item.anomaly_map.numpy()).resize(size, Image.BILINEAR)).ravel())
    truth, heat = np.concatenate(truths), np.concatenate(heats)
    good, defects = np.sort(heat[~truth]), np.sort(heat[truth])
    return float(np.mean([np.searchsorted(good, defects, side) for side in ("left", "right")]) / len(good))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--backbone", default="wide_resnet50_2")
    parser.add_argument("--coreset", type=float, default=0.1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(sys.stderr):
        extras = {"post_processor": False, "evaluator": False, "visualizer": False}
        model = Patchcore(args.backbone, coreset_sampling_ratio=args.coreset, **extras)
        data = MVTecAD(args.folder.parent, args.folder.name, num_workers=2, seed=0)
        engine = Engine(default_root_dir=scratch, accelerator="cpu", limit_val_batches=0, logger=False)

        start = time.perf_counter()
        engine.fit(model, datamodule=data)
        items = [item for batch in engine.predict(model, datamodule=data) for item in batch]
        seconds = time.perf_counter() - start
    auroc = roc_auc_score([bool(item.gt_label) for item in items], [float(item.pred_score) for item in items])
    print(json.dumps({"auroc": auroc, "pixel_auroc": pixel_auroc(items), "seconds": seconds}))


if __name__ == "__main__":
    main()
