import hashlib
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from archc.data import NAMED_SETS, load
from archc.data.named.download import Download, fetch
from archc.errors import DataError

BODY = bytes(range(256)) * 1000


class Mirror(BaseHTTPRequestHandler):
    """Answers as the first part of the path says."""

    def do_GET(self):
        self.server.requests.append(self.path)
        manner = self.path.split("/")[1]
        self.send_response({"down": 503, "moved": 302}.get(manner, 200))
        self.send_header("Location", "/sound/set.bin")
        self.send_header("Content-Length", str(0 if manner in ("down", "moved") else len(BODY)))
        self.end_headers()
        self.wfile.write({"sound": BODY, "cut": BODY[:1000], "corrupt": BODY[::-1]}.get(manner, b""))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def served(server, *manners):
    mirrors = tuple(f"http://127.0.0.1:{server.server_port}/{manner}/" for manner in manners)
    return Download("set.bin", hashlib.sha256(BODY).hexdigest(), mirrors)


def test_a_named_set_is_downloaded_once_into_the_cache(server, cache, monkeypatch):
    named = replace(NAMED_SETS["mnist"], downloads=(served(server, "sound"),), read=lambda folder: folder / "set.bin")
    monkeypatch.setitem(NAMED_SETS, "mnist", named)
    assert load("mnist") == cache / "datasets" / "mnist" / "set.bin"
    assert load("mnist").read_bytes() == BODY
    assert len(server.requests) == 1


def test_mirrors_are_tried_in_turn_and_a_damaged_copy_is_replaced(server, save):
    path = save("folder/set.bin", b"damaged")
    fetch([served(server, "down", "cut", "corrupt", "moved")], path.parent)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == BODY


@pytest.mark.parametrize(("manner", "cause"), [("down", "answered 503"), ("cut", "cut off"), ("corrupt", "checksum")])
def test_a_bad_reply_leaves_no_file(server, cache, manner, cause):
    with pytest.raises(DataError, match=cause):
        fetch([served(server, manner)], cache)
    assert not list(cache.iterdir())


def test_offline_the_message_says_which_files_to_put_where(cache, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        mirror = f"http://127.0.0.1:{deaf.getsockname()[1]}/"
        with pytest.raises(DataError, match="no connection") as caught:
            fetch([Download(name, "0" * 64, (mirror,)) for name in ("a.gz", "b.gz")], cache)
    assert f"put them in {cache}" in str(caught.value)
    assert str(caught.value).endswith(f"{mirror}a.gz\n  {mirror}b.gz")


def test_a_cache_that_cannot_be_written_is_named(server, save):
    with pytest.raises(DataError, match="ARCHC_CACHE_DIR"):
        fetch([served(server, "sound")], save("file", b"") / "folder")
