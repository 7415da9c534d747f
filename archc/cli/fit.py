import json
from typing import Any

import click

from archc.cli import options
from archc.language import parse, shapes


@click.command()
@click.argument("architecture")
@options.data
@options.fitting
@options.as_json
def fit(architecture: str, as_json: bool, **given: Any) -> None:
    """Fit a network, and score it on the test images.

    \b
    Examples:
      archc fit "Km(5,256)-AP(3,2)-C(3,512)-R2-AP2" --data cifar10
      archc fit "Km(5,64)-AP3" --data digits.npz --train-limit 1000 --json
    """
    from archc.data import describe

    tree = parse(architecture)
    shapes(tree, describe(given["data"], size=given["size"]).shape)  # an impossible network need not wait for the data

    from archc.display.results import result_text
    from archc.experiments import experiment

    result = experiment(tree, options.load_data(given), **given)
    click.echo(json.dumps(result.to_dict()) if as_json else result_text(result))
