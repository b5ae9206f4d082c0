"""The `notify` command, which sends an event and can wait for its scores."""

import sys
from dataclasses import replace
from typing import Annotated

import typer

from labelscore.errors import InputError, quote
from worker.cli.flag_groups import GroupedCommand, flag_groups
from worker.cli.flags import FilterFlags
from worker.cli.option_flags import EventFlags
from worker.cli.report_flags import ReportFlags

commands = typer.Typer()


@commands.command(cls=GroupedCommand)
@flag_groups
def notify(
    project: Annotated[str, typer.Argument(help="The project's id.")],
    *,
    source: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH",
            help="The project is completed, and its labels are in this file or folder. "
            "Repeatable with --server.",
        ),
    ] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="This model has finished labeling it.")
    ] = None,
    reopened: Annotated[
        bool,
        typer.Option("--reopened", help="It is reopened: its scores are of an earlier completion."),
    ] = False,
    withdraw: Annotated[
        list[str] | None,
        typer.Option(metavar="NUMBER", help="Withdraw this correction, or all. Repeatable."),
    ] = None,
    predictions: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]PATH",
            help="With --source, NAME=PATH and repeatable. With --agent, its one PATH.",
        ),
    ] = None,
    server: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="Upload the files and send the event to this server, with LABELSCORE_API_TOKEN.",
        ),
    ] = None,
    id_: Annotated[
        str | None,
        typer.Option("--id", metavar="ID", help="Sent twice, it is one job. Default: a new id."),
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait, and print the result.")] = False,
    timeout: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long --wait waits.")
    ] = 600,
    filters: FilterFlags,
    report: ReportFlags,
    options: EventFlags,
) -> None:
    """Send an event: a project is completed, reopened or corrected, or an agent has finished."""
    from uuid import uuid4

    from labelscore.models.contract import validated
    from labelscore.models.options import Options
    from schemas.events import Event, ProjectReopened
    from worker.cli.notify_channels import open_channel
    from worker.cli.notify_event import compose_correction, compose_event
    from worker.terminal.output import write_output

    is_filtered = filters != FilterFlags()
    ungated = replace(report, fail_under=None, no_worse_than=None, margin=None)
    is_plain = ungated in (ReportFlags(), ReportFlags("json"))
    if not wait and (is_filtered or not is_plain):
        raise InputError("Without --wait there is no result to filter, print or test. Add --wait.")
    if reopened and (is_filtered or not is_plain or report.gate_options):
        raise InputError("--reopened makes no result to filter, print or test.")
    if reopened and (source or agent or predictions or withdraw or options):
        raise InputError("--reopened takes no labels or options. Send those when it is completed.")
    # A stored gate has no filters, so under filters it would test what was not asked.
    is_stored = not is_filtered or filters == FilterFlags(labeler=[agent] if agent else None)
    checked = validated(Options, options | (report.gate_options if is_stored else {}))

    ids = {"id": str(uuid4()) if id_ is None else id_, "project_id": project}
    with open_channel(server) as channel:
        if reopened:
            event: Event = validated(ProjectReopened, ids)
        elif withdraw or (checked.corrections and not source):
            if source or agent or predictions:
                raise InputError("Corrections are withdrawn, or sent, apart from any predictions.")
            event = compose_correction(channel.locate, ids, withdraw or [], options)
        else:
            event = compose_event(channel.locate, ids, source, agent, predictions or [], checked)
        if wait:
            from worker.cli.notify_wait import send_and_wait

            if agent and report.gate_options and not filters.labeler:
                # An agent's hook asks whether that agent may ship, not whether the others may.
                filters.labeler = [agent]
            send_and_wait(channel, event, timeout, filters.parse(), report, is_remote=bool(server))
            return
        channel.send(event)
    sent = f"Sent {event.type} for {quote(event.project_id)} as event {event.id}.".encode()
    write_output((event.to_bytes() if report.format == "json" else sent) + b"\n")
    if report.gate_options:
        print("The gate is not tested yet. Add --wait to exit 1 if it fails.", file=sys.stderr)
