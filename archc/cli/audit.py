import json
from pathlib import Path
from typing import Any

import click

from archc.cli import options
from archc.cli.outputs import deliver, with_data_found
from archc.support.output_files import write_whole
from archc.workflows.presets import as_recipe


@click.command()
@options.recipe
@options.source()
@options.data_dir
@options.size
@options.bit_depth
@options.layout
@options.skip_unreadable
@click.option("--seed", type=int, default=0, metavar="S", help="Default: 0.")
@options.planning
@options.cluster
@click.option("--cache/--no-cache", default=True, help="Checkpoint finished layers and reuse them (default).")
@options.progress
@click.option("--top", type=options.POSITIVE, default=20, metavar="K", help="Print K of each finding. Default: 20.")
@click.option("--csv", type=options.PATH, metavar="FILE", help="Also write all findings as CSV.")
@options.report
@options.as_json
def audit(
    architecture: str | None,
    preset: str | None,
    top: int,
    csv: Path | None,
    report: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Find likely wrong labels, repeats and outliers.

    It takes all labelled splits, and judges each image by a fit that has seen neither it nor its repeats and group.
    An ARCHITECTURE or a preset gives the features.

    \b
    Examples:
      archc audit --data photos/ --report audit.html
      archc audit --data labels.csv --group-column patient --csv suspects.csv
    """
    recipe = options.recipe_of(architecture, preset)
    as_recipe(recipe, given["pretrained"], given["time"])  # a slip in the string need not wait for the imports
    given = with_data_found(given, [csv, report])

    from archc.display.audit import audit_csv, audit_text
    from archc.display.audit_page import write_audit_report
    from archc.workflows.audit import audit

    given["cluster"] = options.join_cluster(given["cluster"], given["threads"])
    found, files = audit(architecture=recipe, **given), []
    if csv:
        files.append(lambda: write_whole(csv, audit_csv(found)))
    if report:
        files.append(lambda: write_audit_report(report, found, cluster=given["cluster"]))
    deliver([*files, lambda: click.echo(json.dumps(found.to_dict()) if as_json else audit_text(found, top))])
