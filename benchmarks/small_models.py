"""The default preset on CIFAR-10, whole and shrunk to 10 MB, beside the CNN of torch_cnn.py, as each is applied."""

import timeit
from functools import partial

import numpy as np
import torch
from harness import arguments, as_npz, print_header, print_row, saved_path
from peers.torch_cnn import block, whitening_layer
from torch import nn

import archc

WIDTH = 32


def main() -> None:
    given = arguments(__doc__, ["1", "1000"])
    data = np.load(as_npz("cifar10", given.data_dir))
    paths = [saved_path(name).with_suffix(".archc") for name in ("full", "small")]
    if not paths[1].exists():
        archc.fit(None, data["x_train"], data["y_train"], cache=False).save(paths[0])
        archc.shrink(archc.load(paths[0]), "10MB").model.save(paths[1])
    images = data["x_test"]
    # Only the weights' shapes and layout matter to the time.
    first = whitening_layer(torch.from_numpy(images[:50]).permute(0, 3, 1, 2) / 255)
    blocks = block(24, WIDTH), block(WIDTH, 2 * WIDTH), block(2 * WIDTH, 4 * WIDTH)
    layers = first, nn.ReLU(inplace=True), *blocks, nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(4 * WIDTH, 10)
    network = nn.Sequential(*layers).to(memory_format=torch.channels_last).eval()

    @torch.no_grad()
    def cnn(pixels: np.ndarray) -> torch.Tensor:
        batches = ((torch.from_numpy(pixels).permute(0, 3, 1, 2).float() - 128) / 64).split(250)
        return torch.cat([network(batch).argmax(1) for batch in batches])

    def times(apply: object) -> list[str]:
        runs = ((partial(apply, images[:count]), 3 + 300 // count) for count in map(int, given.rows))
        return [f"{1000 * np.median(timeit.repeat(run, number=1, repeat=turns)):.2f} ms" for run, turns in runs]

    print_header(("", "size", "accuracy", *(f"{count} images" for count in given.rows)))
    for path in paths:
        model = archc.load(path)
        facts = f"{path.stat().st_size / 1e6:.1f} MB", f"{model.score(images, data['y_test']):.2%}"
        for apply in (model.predict, model.predict_proba):
            print_row(f"{path.name.split('.')[0]}, {apply.__name__}", *facts, *times(apply))
    print_row("torch_cnn.py", "", "", *times(cnn))


if __name__ == "__main__":
    main()
