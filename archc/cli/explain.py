import json
import re
from pathlib import Path
from typing import Any

import click

from archc.cli import options
from archc.language import Shape
from archc.support.output_files import write_whole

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
@options.layout
@click.option("--input", "shape", callback=_shape, metavar="HxWxC", help="Instead of --data: the images' shape.")
@click.option(
    "--classes", type=int, metavar="K", help="With --input: the classes, labels or numbers. Default: 10, or 1 number."
)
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
    shape: Shape | None,
    classes: int | None,
    images: int | None,
    plan: bool,
    svg: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Show a network's shapes and costs, without fitting it.

    \b
    Examples:
      archc explain "Km(5,256)-AP(3,2)-C(3,512)-R2-AP2" --data cifar10 --plan
      archc explain "Km(9,256)-MP(4,2)-C(3,256)-R2-AP2" --input 96x96x3 --classes 10
      archc explain --preset fast --data photos/ --svg network.svg
    """
    from archc.display.diagram import diagram
    from archc.display.explanation import answers, plan_details
    from archc.workflows.explain import explain

    if svg and (as_json or plan):
        raise click.UsageError("--svg draws the diagram alone; leave out --json and --plan")
    if (given["data"] is None) == (shape is None):
        raise click.UsageError("give either --data or --input")
    if shape:
        classes = 10 if classes is None and given["task"] != "number" else classes
        given |= {"input_shape": shape, "classes": classes, "test_images": images and images // 5}
    explanation = explain(options.recipe_of(architecture, preset), images=images, **given)
    if chosen := explanation.preset:
        trial = "; a fit keeps Flip and Shift only if validation shows that they help" if chosen.may_flip else ""
        click.echo(f"the {chosen.name} preset{trial}", err=True)
    if svg:
        problem = explanation.plan.problem
        drawing = diagram(explanation.architecture, problem.shape, answers(problem))
        return click.echo(drawing) if svg == _STDOUT else write_whole(svg, drawing)
    if as_json:
        click.echo(json.dumps(explanation.to_dict(plan)))
    else:
        click.echo(f"{explanation}\n\n{plan_details(explanation)}" if plan else explanation)
