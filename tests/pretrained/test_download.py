import socket
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants
from pretrained import tiny

from archc.errors import WeightsError
from archc.pretrained import download
from archc.pretrained.download import FOLDER_VARIABLE, fetch, place_in


@pytest.fixture
def network(tmp_path):
    return tiny.write(tiny.BACKBONES["dino"], tmp_path)


@pytest.fixture
def port(tmp_path, monkeypatch):
    """A socket of this test's own, not yet listening, which the client takes for the hub. Its cache is empty."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{bound.getsockname()[1]}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", constants.DEFAULT_ETAG_TIMEOUT)  # whatever the user set
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
        yield bound


@pytest.fixture
def hub(port, network, tmp_path):
    """Answers with its `status` and `content`, and lists the methods of requests in its `log`."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.log.append(self.command)
            self.send_response(server.status)
            self.send_header("X-Repo-Commit", network.revision)
            self.send_header("ETag", network.sha256)
            self.send_header("Content-Length", str(len(server.content)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(server.content)

        def log_message(self, *arguments):
            pass

    server = HTTPServer(port.getsockname(), Handler, bind_and_activate=False)
    server.socket.close()
    server.socket, server.log, server.status = port, [], 200
    server.content = place_in(tmp_path, network).read_bytes()
    port.listen()
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()


def assert_says_soon_what_to_put_where(network):
    start = time.monotonic()
    with pytest.raises(WeightsError) as caught:
        fetch(network)
    assert time.monotonic() - start < 3
    for part in (f"{network.repository}/resolve/{network.revision}/model.safetensors", "FOLDER", FOLDER_VARIABLE):
        assert part in str(caught.value)


def test_a_download_is_announced_first_and_made_once(hub, network):
    assert fetch(network, hub.log.append).read_bytes() == hub.content
    assert hub.log.index(network) < hub.log.index("GET")
    hub.log.clear()
    fetch(network, hub.log.append)
    assert hub.log == []


def test_a_download_with_another_checksum_is_refused(hub, network):
    hub.content = hub.content[::-1]
    with pytest.raises(WeightsError, match="wrong checksum"):
        fetch(network)


@pytest.mark.parametrize("status", [403, 404, 429, 503])
def test_a_refusal(hub, network, status):
    hub.status = status
    assert_says_soon_what_to_put_where(network)


def test_a_closed_port(port, network):
    assert_says_soon_what_to_put_where(network)


def test_a_host_that_never_answers(port, network, monkeypatch):
    monkeypatch.setattr(download, "_SECONDS_TO_ANSWER", 0.2)
    port.listen()
    assert_says_soon_what_to_put_where(network)


def test_offline_mode(hub, network, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert_says_soon_what_to_put_where(network)
    assert hub.log == []


def test_a_named_folder_is_the_only_source(hub, network, tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    path = fetch(network, hub.log.append)
    assert path == tmp_path / "dinov2-small" / "model.safetensors"
    with pytest.raises(WeightsError, match="wrong checksum"):
        fetch(replace(network, sha256="0" * 64))
    path.unlink()
    with pytest.raises(WeightsError) as caught:
        fetch(network)
    assert f"save it as {path}" in str(caught.value)
    assert hub.log == []
