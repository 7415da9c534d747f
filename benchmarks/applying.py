"""A fitted reference network on one image and on 1,000, beside the layers of torch_fwm.py."""

import timeit
from functools import partial

import numpy as np
import torch
from harness import REFERENCE, arguments, as_npz, print_header, print_row
from peers.torch_fwm import fit_descriptor
from torch.nn import functional as F

import archc


def main() -> None:
    given = arguments(__doc__, ["1", "1000"])
    data = np.load(as_npz("cifar10", given.data_dir, 1000))
    model = archc.fit(REFERENCE, data["x_train"], data["y_train"], cache=False)
    encode = fit_descriptor(torch.from_numpy(data["x_train"][:50]), 256)
    # Only the weights' shapes and layout matter to the time.
    weights, mean = torch.randn(512, 3, 3, 256).permute(0, 3, 1, 2), torch.randn(14, 14, 256)
    classifier = torch.nn.Linear(4096, 10).requires_grad_(False)

    def features(batch: torch.Tensor) -> torch.Tensor:
        maps = torch.cat([encode(part) for part in batch.split(8)])
        z = F.conv2d((maps - mean).permute(0, 3, 1, 2), weights)
        positive = F.adaptive_avg_pool2d(z.relu(), 2)
        return torch.cat([positive, positive - F.adaptive_avg_pool2d(z, 2)], 1).flatten(1)

    def baseline(images: np.ndarray) -> torch.Tensor:
        return classifier(torch.cat([features(batch) for batch in torch.from_numpy(images).split(32)])).argmax(1)

    print_header(("images", "torch_fwm.py's layers", "predict", "predict_proba"))
    for count in map(int, given.rows):
        runs = [partial(apply, data["x_test"][:count]) for apply in (baseline, model.predict, model.predict_proba)]
        theirs, *ours = (np.median(timeit.repeat(run, number=1, repeat=3 + 200 // count)) for run in runs)
        print_row(count, f"{1000 * theirs:.1f} ms", *(f"{1000 * own:.1f} ms, {theirs / own:.1f}×" for own in ours))


if __name__ == "__main__":
    main()
