"""Each gives one clear message, promptly."""

import socket
import sys

import dask.array
import dask.config
import numpy as np
import pytest
from distributed import Client, Security

import archc
from archc.runtimes import runtime_for
from archc.runtimes.dask.errors import ClusterError
from archc.support.extras import MissingExtraError
from cluster.rig import DEEP, IMAGES, LABELS, ONCE, started, summing, wait_until

IMPATIENT = {"distributed.comm.timeouts.connect": "300ms"}


def fit_on(cluster, images=IMAGES):
    return archc.fit(DEEP, images, LABELS, cluster=cluster, **ONCE)


@pytest.mark.parametrize("cluster", ["local", "local:0", "local:-1", "local:two", "local:999", "", "tcp://", 2])
def test_what_is_no_cluster(cluster):
    with pytest.raises(archc.SettingsError, match="is not a cluster"):
        fit_on(cluster)


def test_an_unreachable_scheduler():
    with socket.socket() as closed, dask.config.set(IMPATIENT):
        closed.bind(("127.0.0.1", 0))  # and does not listen
        with pytest.raises(ClusterError, match=r"cannot reach a Dask scheduler at tcp://127\.0\.0\.1"):
            fit_on(f"tcp://127.0.0.1:{closed.getsockname()[1]}")


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(MissingExtraError, match=r"\[cluster\]"):
        fit_on("local:2")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("release.code_version = lambda: 'another'", r"has archc \S+ \(another\), but this is archc"),
        ("sys.modules['archc.runtimes.dask.release'] = None", "cannot import archc"),
    ],
)
def test_a_worker_with_other_code(client, change, message):
    address = min(client.nthreads())
    imports = "import sys; from archc.support import cache; "
    before = imports + "from archc.runtimes.dask import release; sys.kept_release = release; "
    undo = imports + "sys.modules['archc.runtimes.dask.release'] = sys.kept_release; "
    client.run(exec, before + change, {}, workers=[address])
    try:
        with pytest.raises(ClusterError, match=f"worker {address} {message}"):
            fit_on(client)
    finally:
        client.run(exec, undo + "sys.kept_release.code_version = cache.code_version", {}, workers=[address])


class Faulty:
    block = 1

    def rows(self, shard):
        raise ZeroDivisionError("on purpose")


def test_an_error_inside_a_task(client):
    with summing(client) as total, pytest.raises(ClusterError, match=r"on worker .*ZeroDivisionError: on purpose"):
        total(Faulty())


def test_bad_pixels_are_named_by_their_row(client):
    images = IMAGES.astype(np.float32)
    images[333, 1, 1] = np.nan
    with pytest.raises(archc.DataError, match="image 333 contains NaN"):
        fit_on(client, dask.array.from_array(images, chunks=(50, -1, -1, -1)))


def test_a_fit_leaves_nothing_on_the_workers(client):
    fit_on(client)
    wait_until(lambda: not any(str(key).startswith("archc") for keys in client.has_what().values() for key in keys))


def test_a_scheduler_that_goes_away():
    with started(1) as owner, dask.config.set(IMPATIENT), runtime_for(owner.scheduler.address, None) as runtime:
        owner.cluster.close()
        with pytest.raises(ClusterError, match=r"connection to the Dask scheduler .* was lost"):
            fit_on(runtime)


def test_tls_settings_are_honoured(tmp_path):
    credentials = Security.temporary()
    (certificate := tmp_path / "certificate.pem").write_text(credentials.tls_ca_file)
    (key := tmp_path / "key.pem").write_text(credentials.tls_client_key)
    files = {"cert": str(certificate), "key": str(key)}
    tls = {f"tls.{role}.{kind}": files[kind] for role in ("client", "scheduler", "worker") for kind in files}
    tls |= {"tls.ca-file": str(certificate), "require-encryption": True}
    with dask.config.set({f"distributed.comm.{name}": value for name, value in tls.items()}), started(1) as owner:
        address = owner.scheduler.address
        assert address.startswith("tls://")
        assert archc.fit("Rand(3,4)-R-AP2-Kernel(8)", IMAGES, LABELS, cluster=address, **ONCE)
        untrusted = {"distributed.comm.tls.ca-file": None, "distributed.comm.require-encryption": False}
        with dask.config.set(untrusted | IMPATIENT), pytest.raises(ClusterError, match="TLS settings"):
            fit_on(address)


def test_a_closed_client(client):
    with Client(client.scheduler.address, set_as_default=False) as closed:
        pass
    with pytest.raises(archc.SettingsError, match="must be open"):
        fit_on(closed)
