"""`score`: the scores of a source."""

from typing import Annotated

import typer

from worker.cli.evaluations import from_source
from worker.cli.flag_groups import GroupedCommand, flag_groups
from worker.cli.flags import FilterFlags, PredictionsFlag
from worker.cli.option_flags import OptionFlags
from worker.cli.report_flags import ReportFlags

commands = typer.Typer()


@commands.command(cls=GroupedCommand)
@flag_groups
def score(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE", help="A file, several files, a folder or an address."),
    ],
    predictions: PredictionsFlag = None,
    *,
    filters: FilterFlags,
    report: ReportFlags,
    options: OptionFlags,
) -> None:
    """Score a source here and now, with no queue or store."""
    with from_source(
        sources,
        predictions,
        options,
        report.output,
        fail_under=report.fail_under or [],
        keep_labels=bool(report.by or filters.where or report.intervals),
    ) as scored_run:
        report.write_run(scored_run, filters.parse())
