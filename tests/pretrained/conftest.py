from functools import cache

import pytest
from pretrained import tiny

from archc.errors import WeightsError
from archc.pretrained.catalogue import BACKBONES
from archc.pretrained.download import fetch
from archc.pretrained.weights import load_weights


@pytest.fixture(params=tiny.BACKBONES)
def small(request, tmp_path, monkeypatch):
    """A tiny network and its weights."""
    network = tiny.install(monkeypatch, tmp_path)[request.param]
    return network, load_weights(network, fetch(network), range(network.blocks + 1))


@pytest.fixture(scope="session")
def real():
    """Gives the network of a name, and its published weights."""

    @cache
    def loaded(name):
        network = BACKBONES[name]
        try:
            return network, load_weights(network, fetch(network), range(network.blocks + 1))
        except WeightsError as error:
            pytest.skip(str(error))

    return loaded
