"""Checksummed, atomic downloads into the user's cache."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from archc.data.failures import reason
from archc.errors import DataError
from archc.support.drafts import unwinding_when_stopped
from archc.support.locations import cache_root

_SECONDS_OF_SILENCE = 30  # for each read; a slow host may take as long as it needs in all


@dataclass(frozen=True)
class Download:
    name: str
    sha256: str
    mirrors: tuple[str, ...]  # addresses of folders, best first


def download_folder(name: str) -> Path:
    return cache_root() / "datasets" / name


def fetch(downloads: Sequence[Download], folder: Path) -> None:
    """Makes sure that `folder` holds a sound copy of each file."""
    for position, download in enumerate(downloads):
        if failures := _try_mirrors(download, folder):
            wanted = [download, *(later for later in downloads[position + 1 :] if not (folder / later.name).exists())]
            damaged = f" (the copy in {folder} has the wrong checksum)" if (folder / download.name).exists() else ""
            lines = [
                f"cannot download {download.name}{damaged}:",
                *(f"  {failure}" for failure in failures),
                f"Get these another way and put them in {folder}, or pass their folder as --data-dir:",
                *(f"  {file.mirrors[0]}{file.name}" for file in wanted),
            ]
            raise DataError("\n".join(lines))


def _try_mirrors(download: Download, folder: Path) -> list[str]:
    """Why each mirror failed, or nothing once the file is in place."""
    import pooch

    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=1 << 16, timeout=_SECONDS_OF_SILENCE)
    failures = []
    for mirror in download.mirrors:
        try:
            with unwinding_when_stopped():  # so that pooch removes its partial file
                pooch.retrieve(
                    mirror + download.name, f"sha256:{download.sha256}", download.name, folder, downloader=downloader
                )
        except (OSError, ValueError) as error:
            failures.append(f"{mirror}: {_explain(error)}")
        else:
            return []
    return failures


def _explain(error: OSError | ValueError) -> str:
    from requests import exceptions

    match error:
        case exceptions.HTTPError(response=response) if response is not None:
            speaker = "proxy" if response.status_code == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED else "server"
            return f"the {speaker} answered {response.status_code}"
        case exceptions.ChunkedEncodingError():
            return "the reply was cut off"
        case exceptions.ProxyError():
            return f"the proxy failed ({_first_cause(error)}); check HTTPS_PROXY and HTTP_PROXY"
        case exceptions.SSLError():
            return f"TLS failed ({_first_cause(error)}); REQUESTS_CA_BUNDLE can name the certificates to trust"
        case exceptions.ConnectionError() | exceptions.Timeout():
            return "no connection"
        case OSError(errno=int()):
            return f"cannot write to the cache, which ARCHC_CACHE_DIR can move ({error})"
        case ValueError() if "hash of downloaded file" in str(error):  # pooch has no class for it
            return "the reply has the wrong checksum"
        case _:  # such as a missing bundle of certificates, or a proxy's malformed address
            return reason(error)


def _first_cause(error: BaseException) -> str:
    """Without the layers that urllib3 and requests wrap around it."""
    cause = error.__cause__ or error.__context__
    return _first_cause(cause) if cause else str(error)
