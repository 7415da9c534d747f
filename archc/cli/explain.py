import json
import re
from pathlib import Path
from typing import Any

import click

from archc.cli import options
from archc.language import Shape
from archc.support.output_files import write_whole
from archc.workflows.presets import Preset

_USUAL_IMAGES, _USUAL_TEST_IMAGES = 50_000, 10_000
_STDOUT = Path("-")


def _shape(_: click.Context, __: click.Parameter, text: str | None) -> Shape | None:
    if text is None:
        return None
    sides = [int(side) for side in re.findall(r"\d{1,9}", text)]
    if not re.fullmatch(r"\s*\d{1,9}(\s*[xX×,*]\s*\d{1,9}){1,2}\s*", text) or 0 in sides:
        raise click.BadParameter(f"{text!r} is not a height, a width and channels, like 96x96x3")
    return Shape(*(*sides, 1)[:3])


def _svg_file(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    """The option's value may be left out, so it could have taken the architecture for one."""
    if path not in (None, _STDOUT) and not str(path).lower().endswith(".svg"):
        raise click.BadParameter(f"{str(path)!r} does not end in .svg; to print the diagram, put --svg last")
    return path


@click.command()
@options.recipe
@options.source(required=False)
@click.option("--data-dir", type=options.PATH, expose_value=False, hidden=True)  # so that a fit's command line works
@click.option("--bit-depth", expose_value=False, hidden=True)
@options.size
@options.encoding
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
@click.option(
    "--svg",
    type=options.PATH,
    is_flag=False,
    flag_value="-",
    callback=_svg_file,
    metavar="[FILE]",
    help="Only draw the network: to FILE, or on stdout.",
)
@options.as_json
def explain(
    architecture: str | None,
    preset: str | None,
    data: str | None,
    size: tuple[int, int] | None,
    encoding: str | None,
    shape: Shape | None,
    classes: int,
    images: int | None,
    plan: bool,
    svg: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Show a network's shapes and costs, without fitting it.

    \b
    Examples:
      archc explain "Km(5,256)-AP(3,2)-C(3,512)-R2-AP2" --data cifar10 --plan
      archc explain "Km(9,256)-MP(4,2)-C(3,256)-R2-AP2" --input 96x96x3 --classes 10
      archc explain --preset fast --data photos/ --svg network.svg
    """
    from archc.data import Description, describe
    from archc.display.diagram import diagram
    from archc.display.explanation import plan_details
    from archc.support.settings import Settings
    from archc.workflows.explain import explain
    from archc.workflows.recipes import settled, settled_with_side

    recipe = options.recipe_of(architecture, preset, settings)
    if svg and (as_json or plan):
        raise click.UsageError("--svg draws the diagram alone; leave out --json and --plan")
    limits = Settings(**settings)
    if data is not None and shape is None:
        recipe, side = settled_with_side(recipe, data, images, limits, fetches=False, size=size, encoding=encoding)
        sizes = describe(data, size=size, least_side=side, encoding=encoding)
        images = min(images or sizes.train, sizes.train)
    elif shape is not None and data is None:
        sizes = Description(shape, classes, images or _USUAL_IMAGES, images // 5 if images else _USUAL_TEST_IMAGES)
        images = sizes.train
    else:
        raise click.UsageError("give either --data or --input")
    recipe = settled(recipe, sizes, limits, fetches=False)
    if isinstance(recipe, Preset):
        trial = "; a fit keeps Flip and Shift only if validation shows that they help" if recipe.may_flip else ""
        click.echo(f"the {recipe.name} preset{trial}", err=True)
        recipe = recipe.architecture(Shape(*sizes.shape), images)
    if svg:
        drawing = diagram(recipe, sizes.shape, sizes.classes)
        return click.echo(drawing) if svg == _STDOUT else write_whole(svg, drawing)
    explanation = explain(recipe, sizes.shape, sizes.classes, images=images, test_images=sizes.test, **settings)
    if as_json:
        click.echo(json.dumps(explanation.to_dict(plan)))
    else:
        click.echo(f"{explanation}\n\n{plan_details(explanation)}" if plan else explanation)
