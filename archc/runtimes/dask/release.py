"""Tasks are pickled objects, so every process of a cluster must run the same code."""

from importlib.metadata import PackageNotFoundError, version

from archc.runtimes.dask.errors import ClusterError
from archc.support.cache import code_version


def release() -> str:
    """The version, and a digest of the source."""
    try:
        number = version("archc")
    except PackageNotFoundError:
        number = "from source"
    return f"{number} ({code_version()[:8]})"


def check_release(process: str, answer: object) -> None:
    """`answer` is what `release` returned in that process, or the error from trying to call it."""
    if not isinstance(answer, str):
        raise ClusterError(f"{process} cannot import archc ({answer}); install archc {release()} there")
    if answer.split()[-1] != release().split()[-1]:
        raise ClusterError(f"{process} has archc {answer}, but this is archc {release()}; install the same one on both")
