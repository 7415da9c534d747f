import tarfile

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ARCHC_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def noise():
    """Makes random pixels of a given shape, from 0 to `white`."""
    rng = np.random.default_rng(0)
    return lambda *shape, white=255: rng.integers(0, white + 1, shape).astype(np.min_scalar_type(white))


@pytest.fixture
def save(tmp_path):
    """Writes pixels, a Pillow image or bytes under the test's folder, and returns the path."""

    def write(name, content, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            (Image.fromarray(content) if isinstance(content, np.ndarray) else content).save(path, **options)
        return path

    return write


@pytest.fixture
def pack(tmp_path):
    """Packs a folder as a .tar.gz in a folder of its own."""

    def write(folder, name):
        archive = tmp_path / "archives" / name
        archive.parent.mkdir(exist_ok=True)
        with tarfile.open(archive, "w:gz", compresslevel=1) as tar:
            tar.add(folder, folder.name)
        return archive

    return write
