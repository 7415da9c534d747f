"""Finds a network's published file, in the user's folder or through Hugging Face's client, and checks it."""

import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path

from archc.errors import WeightsError
from archc.pretrained.catalogue import Backbone
from archc.support.units import format_bytes

FOLDER_VARIABLE = "ARCHC_WEIGHTS_DIR"
_FILE = "model.safetensors"
_SECONDS_TO_ANSWER = 4


def fetch(network: Backbone, announce: Callable[[Backbone], None] = lambda network: None) -> Path:
    """The checked file. `announce` is called before a download starts; none does if the user names a folder."""
    folder = os.environ.get(FOLDER_VARIABLE)
    path = place_in(Path(folder).expanduser(), network) if folder else _from_hub(network, announce)
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise _unavailable(network, f"cannot read {path} ({error.strerror})") from error
    if digest != network.sha256:
        raise _unavailable(network, f"{path.resolve()} has the wrong checksum, so delete it")
    return path


def place_in(folder: Path, network: Backbone) -> Path:
    return folder / network.repository.split("/")[1] / _FILE


def _from_hub(network: Backbone, announce: Callable[[Backbone], None]) -> Path:
    import huggingface_hub as hub

    repository, revision = network.repository, network.revision
    if isinstance(cached := hub.try_to_load_from_cache(repository, _FILE, revision=revision), str):
        return Path(cached)
    try:
        # The download retries a silent host for minutes, whereas this asks once.
        address = hub.hf_hub_url(repository, _FILE, revision=revision)
        hub.get_hf_file_metadata(address, token=False, timeout=_SECONDS_TO_ANSWER)
        announce(network)
        return Path(hub.hf_hub_download(repository, _FILE, revision=revision, token=False))
    except Exception as error:  # the client passes on those of its HTTP and Xet libraries, which share no base
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise _unavailable(network, f"the download failed ({reason})") from error


def _unavailable(network: Backbone, reason: str) -> WeightsError:
    folder = os.environ.get(FOLDER_VARIABLE)
    return WeightsError(
        f"cannot get the weights of {network.name}: {reason}\n"
        f"Get https://huggingface.co/{network.repository}/resolve/{network.revision}/{_FILE} "
        f"({format_bytes(network.download_bytes)}),\n"
        f"save it as {place_in(Path(folder or 'FOLDER'), network)}, "
        + (f"or unset {FOLDER_VARIABLE} to have it downloaded" if folder else f"and set {FOLDER_VARIABLE} to FOLDER")
    )


def announce_download(network: Backbone) -> None:
    """Even where progress is not shown: nobody should be surprised by a download."""
    size = format_bytes(network.download_bytes)
    print(f"downloading {network.repository} ({size}) from huggingface.co, once", file=sys.stderr, flush=True)
