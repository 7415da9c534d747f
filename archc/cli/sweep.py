import json
from pathlib import Path
from typing import Any

import click

from archc.cli import options
from archc.cli.outputs import deliver, with_data_found
from archc.errors import ArchcError
from archc.language import read_sweep
from archc.support.file_kinds import kind_of_plot
from archc.support.output_files import write_whole


@click.command()
@click.argument("patterns", nargs=-1)
@click.option("--from", "file", type=options.PATH, metavar="FILE", help="Read patterns from a file, one a line.")
@options.data
@click.option("--seeds", type=options.POSITIVE, default=1, metavar="N", help="Fit N times; give mean and spread.")
@options.fitting
@options.as_json
@click.option("--csv", type=options.PATH, metavar="FILE", help="Also write the table as CSV.")
@click.option("--plot", type=options.PATH, metavar="FILE", help="Also plot the scores against cost (.png, .svg, .pdf).")
def sweep(
    patterns: tuple[str, ...], file: Path | None, as_json: bool, csv: Path | None, plot: Path | None, **given: Any
) -> None:
    """Fit many networks, sharing what they have in common, and rank them by their validation score.

    \b
    Examples:
      archc sweep "Km(5,256)-AP(3,2)-C_{PCA,FWM}(3,512)-{,R,R2}-AP2" --data cifar10
      archc sweep --from candidates.txt --data sample --seeds 3 --csv results.csv
    """
    from archc.display.results import check_plot, ranking_csv, ranking_plot, ranking_text
    from archc.workflows.sweep import candidates_of, sweep

    candidates = candidates_of([*patterns, *(read_sweep(file) if file else ())])
    if not candidates:
        raise click.UsageError("give a pattern, or --from FILE")
    given = with_data_found(given, [csv, plot and (plot, kind_of_plot(plot))], [file])
    if plot:
        check_plot(plot)
    results = sweep(candidates, **given)
    table = json.dumps([result.to_dict() for result in results]) if as_json else ranking_text(results)
    if all(result.error for result in results):
        click.echo(table)
        raise ArchcError("no candidate could be fitted")
    files = []
    if csv:
        files.append(lambda: write_whole(csv, ranking_csv(results)))
    if plot:
        files.append(lambda: write_whole(plot, ranking_plot(results, plot)))
    deliver([*files, lambda: click.echo(table)])
