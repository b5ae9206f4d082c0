"""`corrections`: a stored project's corrections. `notify` makes and withdraws them."""

from typing import Annotated

import typer

from worker.cli.admin import Project, open_store
from worker.cli.flag_groups import GroupedCommand, flag_groups
from worker.cli.report_flags import OutputFlags

commands = typer.Typer()


@commands.command(cls=GroupedCommand)
@flag_groups
def corrections(
    project: Project,
    *,
    all_: Annotated[
        bool, typer.Option("--all", help="Also those that are withdrawn or no longer hold.")
    ] = False,
    output: OutputFlags,
) -> None:
    """List a stored project's corrections, each with its old and new label and its time."""
    from pydantic_core import to_json

    from worker.web.correction_table import corrections_report

    with open_store() as store:
        stored = store.corrections.page(project)[::-1]
    listed = [one for one in stored if all_ or one.state == "applied"]
    if output.chosen_format == "json":
        output.write(to_json(listed))
    else:
        output.write_report(corrections_report(project, listed))
