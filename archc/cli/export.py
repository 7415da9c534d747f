from pathlib import Path

import click

from archc.cli import options
from archc.cli.outputs import check_outputs
from archc.support.file_kinds import Kind


@click.command()
@options.model
@click.argument("out", metavar="OUT.onnx", type=options.PATH)
@click.option("--unfamiliar", is_flag=True, help="Add an output: whether each image is unlike those of the fit.")
def export(model_file: Path, out: Path, unfamiliar: bool) -> None:
    """Write a saved model as ONNX: raw pixels in, probabilities, numbers or scores out.

    \b
    Example:
      archc export parts.archc parts.onnx
    """
    from archc.display.tasks import WORDS
    from archc.model.model import load

    check_outputs([(out, Kind.ONNX)], [model_file])
    model = load(model_file)
    model.export(out, unfamiliar=unfamiliar)
    outputs = WORDS[model.task].ports(model) + ", unfamiliar (N)" * unfamiliar
    click.echo(f"images (N×H×W×{model.input_shape.channels}, float32) → {outputs}", err=True)
