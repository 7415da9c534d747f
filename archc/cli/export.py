from pathlib import Path

import click

from archc.cli import options
from archc.file_kinds import Kind
from archc.output_files import check_outputs


@click.command()
@options.model
@click.argument("out", metavar="OUT.onnx", type=options.PATH)
def export(model_file: Path, out: Path) -> None:
    """Write a saved model as ONNX: raw pixels in, probabilities out.

    \b
    Example:
      archc export parts.archc parts.onnx
    """
    from archc.model_file import load

    check_outputs([(out, Kind.ONNX)], [model_file])
    model = load(model_file)
    model.export(out)
    click.echo(f"images (N×{model.input_shape}, float32) → probabilities (N×{len(model.classes)})", err=True)
