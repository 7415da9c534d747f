"""Whether onnxruntime, given each file's own pixels, agrees with `archc predict`.

python benchmarks/onnx_agreement.py flowers.archc flowers/test [MODEL FOLDER ...]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from harness import print_header, print_row
from PIL import Image, ImageOps

import archc


def compare(model_file: str, folder: str) -> None:
    model = archc.load(model_file)
    own = archc.predict_files(model, folder)
    with tempfile.TemporaryDirectory() as scratch:
        model.export(path := Path(scratch, "model.onnx"))
        session = onnxruntime.InferenceSession(path)
    mode, rows = "L" if model.input_shape.channels == 1 else "RGB", []
    for name in own.paths:
        pixels = np.atleast_3d(np.asarray(ImageOps.exif_transpose(Image.open(name)).convert(mode), np.float32))
        rows.append(session.run(["probabilities"], {"images": pixels[None]})[0][0])
    probabilities, columns = np.array(rows), np.searchsorted(model.classes, own.labels[:, 0])
    gaps = np.abs(probabilities[np.arange(len(rows)), columns] - own.probabilities[:, 0])
    agreement = np.mean(probabilities.argmax(1) == columns)
    print_row(Path(model_file).stem, len(rows), f"{agreement:.2%}", f"{gaps.mean():.4f}", f"{gaps.max():.4f}")


if __name__ == "__main__":
    if len(sys.argv) < 3 or len(sys.argv) % 2 == 0:
        sys.exit(__doc__)
    print_header(["Model", "Files", "Same label", "Mean gap in probability", "Largest"])
    for pair in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        compare(*pair)
