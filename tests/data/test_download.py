import datetime
import hashlib
import signal
import socket
import ssl
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from archc.data import NAMED_SETS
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
        if manner == "stalled":
            self.server.stalled.set()
            self.rfile.read()

    def do_CONNECT(self):
        self.send_error(407)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.requests, server.stalled = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def served(server, *manners, scheme="http"):
    mirrors = tuple(f"{scheme}://127.0.0.1:{server.server_port}/{manner}/" for manner in manners)
    return Download("set.bin", hashlib.sha256(BODY).hexdigest(), mirrors)


def test_a_named_set_is_downloaded_once_into_the_cache(server, cache):
    named = replace(NAMED_SETS["mnist"], downloads=(served(server, "sound"),), read=lambda folder: folder / "set.bin")
    assert named.load(None) == cache / "datasets" / "mnist" / "set.bin"
    assert named.load(None).read_bytes() == BODY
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


def self_signed():
    key, name, day = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=a"), datetime.datetime
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, day(2000, 1, 1), day(2100, 1, 1))
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    return secret + certificate.sign(key, hashes.SHA256()).public_bytes(pem)


def test_an_untrusted_certificate_is_named(server, cache, save, monkeypatch):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(save("server.pem", self_signed()))
    accept = server.socket.accept
    monkeypatch.setattr(server, "get_request", lambda: (context.wrap_socket(accept()[0], server_side=True), None))
    with pytest.raises(DataError, match=r"certificate verify failed.*REQUESTS_CA_BUNDLE"):
        fetch([served(server, "sound", scheme="https")], cache)


def test_a_missing_bundle_of_certificates_is_named(server, cache, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(cache / "missing.pem"))
    with pytest.raises(DataError, match="/: Could not find a suitable TLS CA"):
        fetch([served(server, "sound", scheme="https")], cache)


def test_a_refusing_proxy_is_named(server, cache, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{server.server_port}")
    with pytest.raises(DataError, match=r"the proxy failed .*407"):
        fetch([served(server, "sound", scheme="https")], cache)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_download_leaves_no_file(server, cache, stop):
    script = f"""
from archc.cli import main
from archc.data.named import NAMED_SETS, Download
vars(NAMED_SETS["mnist"])["downloads"] = [{served(server, "stalled")!r}]
main()
"""
    with subprocess.Popen([sys.executable, "-c", script, "fit", "AP2", "--data", "mnist"]) as process:
        assert server.stalled.wait(60)
        process.send_signal(stop)
    assert process.returncode == -stop
    assert not list((cache / "datasets" / "mnist").iterdir())
