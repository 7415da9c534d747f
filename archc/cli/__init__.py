"""The `archc` command: a thin shell over the Python API. Commands import what they need when they run."""

import os
import signal
import sys
from contextlib import suppress
from typing import Any, NoReturn

import click

from archc.cli import audit, cache, completion, data, evaluate, explain, export, fit, predict, shrink, sweep, update
from archc.errors import ArchcError
from archc.support.tables import printable


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="archc")
def archc() -> None:
    """Fit image models from architecture strings, in closed form, on a CPU.

    \b
    Examples:
      archc data photos/
      archc fit --data photos/ --out parts.archc
      archc predict parts.archc new/
      archc fit "Km(5,64)-AP(3,2)-C(3,128)-R2-AP3" --data sample
      archc explain "Km(5,256)-AP(3,2)-C(3,512)-R2-AP2" --data cifar10 --plan
      archc sweep "Km(5,{32,64})-{AP,MP}3" --data sample
    """


for command in (
    data.data, audit.audit, fit.fit, predict.predict, evaluate.evaluate, update.update, shrink.shrink,
    export.export, explain.explain, sweep.sweep, cache.cache, completion.completion,
):  # fmt: skip
    archc.add_command(command)


class _Remarks:
    """Stderr, whose reader may leave, as `head` does, before the files are written. Stdout comes after them."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        with suppress(BrokenPipeError):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(BrokenPipeError):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def main() -> None:
    # Python would first wait for a running eigensolver. Whatever writes a file holds the signal back to clean up.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.stderr = sys.stderr and _Remarks(sys.stderr)
    try:
        archc(prog_name="archc")
    except ArchcError as error:
        _fail(str(error))
    except MemoryError:
        _fail("the system refused more memory; give --memory a budget that it can meet")
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # if stdout is at fault, Python's last flush would fail again
        _fail(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))


def _fail(message: str) -> NoReturn:
    sys.exit("error: " + "\n".join(map(printable, message.split("\n"))))
