import json
import re
from typing import Any

import click

from archc.cli import options
from archc.language import parse

_USUAL_IMAGES, _USUAL_TEST_IMAGES = 50_000, 10_000


def _shape(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, ...] | None:
    if text is not None and not re.fullmatch(r"\s*\d{1,9}(\s*[xX×,*]\s*\d{1,9}){1,2}\s*", text):
        raise click.BadParameter(f"{text!r} is not a height, a width and channels, like 96x96x3")
    return None if text is None else tuple(map(int, re.findall(r"\d+", text)))


@click.command()
@click.argument("architecture")
@click.option("--data", metavar="NAME|PATH", help=options.DATA_HELP)
@click.option("--data-dir", type=options.PATH, expose_value=False, hidden=True)  # so that a fit's command line works
@options.size
@click.option("--input", "shape", callback=_shape, metavar="HxWxC", help="Instead of --data: the images' shape.")
@click.option("--classes", type=int, default=10, metavar="K", help="With --input. Default: 10.")
@click.option(
    "--images",
    "--train-limit",
    type=options.POSITIVE,
    metavar="N",
    help="Training images. With --input, default: 50,000.",
)
@options.planning
@click.option("--plan", is_flag=True, help="Also the lowered steps, and what each pass saved.")
@options.as_json
def explain(
    architecture: str,
    data: str | None,
    size: int | None,
    shape: tuple[int, ...] | None,
    classes: int,
    images: int | None,
    plan: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Show a network's shapes and costs, without fitting it.

    \b
    Examples:
      archc explain "Km(5,256)-AP(3,2)-C(3,512)-R2-AP2" --data cifar10 --plan
      archc explain "Km(9,256)-MP(4,2)-C(3,256)-R2-AP2" --input 96x96x3 --classes 10
    """
    from archc.data import describe
    from archc.display.explanation import plan_details
    from archc.explanation import explain

    tree = parse(architecture)
    if data is not None and shape is None:
        sizes = describe(data, size=size)
        images = min(images or sizes.train, sizes.train)
        explanation = explain(tree, sizes.shape, sizes.classes, images=images, test_images=sizes.test, **settings)
    elif shape is not None and data is None:
        test_images = images // 5 if images else _USUAL_TEST_IMAGES
        explanation = explain(tree, shape, classes, images=images or _USUAL_IMAGES, test_images=test_images, **settings)
    else:
        raise click.UsageError("give either --data or --input")
    if as_json:
        click.echo(json.dumps(explanation.to_dict(plan)))
    else:
        click.echo(f"{explanation}\n\n{plan_details(explanation)}" if plan else explanation)
