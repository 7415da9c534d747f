"""The `archc` command: a thin shell over the Python API. Commands import what they need when they run."""

import signal
import sys

import click

from archc.cli import cache, explain, fit, sweep
from archc.errors import ArchcError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="archc")
def archc() -> None:
    """Fit image classifiers from architecture strings, in closed form, on a CPU.

    \b
    Examples:
      archc fit "Km(5,64)-AP(3,2)-C(3,128)-R2-AP3" --data sample
      archc explain "Km(5,256)-AP(3,2)-C(3,512)-R2-AP2" --data cifar10 --plan
      archc sweep "Km(5,{32,64})-{AP,MP}3" --data sample
    """


for command in (fit.fit, explain.explain, sweep.sweep, cache.cache):
    archc.add_command(command)


def main() -> None:
    # Python would first wait for a running eigensolver. Nothing needs cleaning up: files appear whole or not at all.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        archc(prog_name="archc")
    except ArchcError as error:
        sys.exit(f"error: {error}")
    except MemoryError:
        sys.exit("error: the system refused more memory; give --memory a budget that it can meet")
