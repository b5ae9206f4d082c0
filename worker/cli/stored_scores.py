"""`show` and `runs`: a stored project's scores."""

from typing import Annotated

import typer

from worker.cli.evaluations import load_stored, results_store, seen_with
from worker.cli.flag_groups import GroupedCommand, flag_groups
from worker.cli.flags import FilterFlags, RunFlag, TextOrJsonFlag
from worker.cli.option_flags import ViewFlags
from worker.cli.report_flags import ReportFlags

commands = typer.Typer()

Project = Annotated[str, typer.Argument(help="A stored project's id.")]


@commands.command(cls=GroupedCommand)
@flag_groups
def show(
    project: Project,
    run: RunFlag = None,
    *,
    filters: FilterFlags,
    report: ReportFlags,
    view: ViewFlags,
) -> None:
    """Show a stored project's scores.

    With no result yet, it says why and exits 1.
    """
    with results_store() as store:
        chosen = filters.parse()
        scored_run = seen_with(load_stored(store, project, run, chosen.labeler), view)
        stored_gate = store.runs.summary(project, scored_run.run.id).gate
        report.write_run(scored_run, chosen, stored_gate)


@commands.command()
def runs(
    project: Project,
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="How many to list.")] = 10,
    format_: TextOrJsonFlag = "text",
) -> None:
    """List a stored project's runs, and what changed in each."""
    from pydantic import TypeAdapter

    from labelscore.analysis.changes import changes_between
    from labelscore.models.findings import RunChanges
    from labelscore.report.runs import runs_report
    from labelscore.report.text import draw
    from worker.terminal.console import show
    from worker.terminal.output import write_output

    with results_store() as store:
        # With no run yet, this says why.
        store.runs.load(project)
        newest = store.runs.page(project, limit + 1)
        listed = []
        for run, before in zip(newest[:limit], [*newest[1:], None], strict=False):
            changes = before and changes_between(
                store.runs.load(project, before.id), store.runs.load(project, run.id)
            )
            listed.append(RunChanges(**dict(run), changes=changes))
    if format_ == "json":
        write_output(TypeAdapter(list[RunChanges]).dump_json(listed) + b"\n")
    else:
        show(*draw(runs_report(project, listed)))
