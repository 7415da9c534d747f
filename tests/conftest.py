import os

import pytest
from hypothesis import settings
from pretrained import tiny

from archc.support.locations import cache_root

# Each test has a cache folder of its own, but all of them and their subprocesses share the compiled kernels.
os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_root().absolute()))
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

settings.register_profile("archc", derandomize=True, deadline=None, database=None)
settings.load_profile("archc")


@pytest.fixture(autouse=True, scope="session")
def shared_cache(tmp_path_factory):
    """Keeps fixtures of a wider scope out of the user's cache too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARCHC_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("ARCHC_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def tiny_networks(monkeypatch, tmp_path_factory):
    """In the place of the pretrained ones."""
    return tiny.install(monkeypatch, tmp_path_factory.mktemp("weights"))
