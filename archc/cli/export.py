from pathlib import Path

import click

from archc.cli import options
from archc.cli.outputs import check_outputs
from archc.support.file_kinds import Kind


@click.command()
@options.model
@click.argument("out", metavar="OUT.onnx", type=options.PATH)
def export(model_file: Path, out: Path) -> None:
    """Write a saved model as ONNX: raw pixels in, probabilities out.

    \b
    Example:
      archc export parts.archc parts.onnx
    """
    from archc.model.model import load

    check_outputs([(out, Kind.ONNX)], [model_file])
    model = load(model_file)
    model.export(out)
    click.echo(f"images (N×{model.input_shape}, float32) → probabilities (N×{len(model.classes)})", err=True)
