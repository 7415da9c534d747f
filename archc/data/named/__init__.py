"""The public data sets that archc knows by name."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from archc.data.dataset import Dataset, Description
from archc.data.named import cifar, mnist, stl10
from archc.data.named.download import Download, download_folder, fetch
from archc.data.npz import read_npz
from archc.errors import DataError

_SAMPLE = Path(__file__).parents[1] / "sample.npz"


@dataclass(frozen=True)
class NamedSet:
    name: str
    description: Description
    downloads: tuple[Download, ...]
    read: Callable[[Path], Dataset | None]  # from a folder or an archive; None if the set is not there

    def load(self, data_dir: Path | None) -> Dataset:
        if data_dir is None:
            data_dir = download_folder(self.name)
            fetch(self.downloads, data_dir)
        dataset = self.read(data_dir)
        if dataset is None:
            problem = f"holds no {self.name}" if data_dir.exists() else "does not exist"
            files = ", ".join(download.name for download in self.downloads)
            raise DataError(
                f"{data_dir} {problem}; put {files} there, packed or unpacked, or leave out --data-dir to download it"
            )
        return dataset


_MNIST_SIZES = Description((28, 28, 1), 10, 60_000, 10_000)
_CIFAR_SIZES = Description((32, 32, 3), 10, 50_000, 10_000)

NAMED_SETS = {
    named.name: named
    for named in (
        NamedSet("sample", Description((28, 28, 1), 10, 4_000, 1_000), (), lambda _: read_npz(_SAMPLE, "sample")),
        NamedSet("cifar10", _CIFAR_SIZES, cifar.TEN.downloads, cifar.TEN.read),
        NamedSet("cifar100", replace(_CIFAR_SIZES, classes=100), cifar.HUNDRED.downloads, cifar.HUNDRED.read),
        NamedSet("mnist", _MNIST_SIZES, mnist.DIGITS.downloads, mnist.DIGITS.read),
        NamedSet("fashion-mnist", _MNIST_SIZES, mnist.FASHION.downloads, mnist.FASHION.read),
        NamedSet("stl10", Description((96, 96, 3), 10, 1_000, 8_000), stl10.DOWNLOADS, stl10.read),
    )
}
