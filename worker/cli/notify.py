"""The `notify` command, which sends an event and can wait for its scores."""

from typing import Annotated

import typer

from worker.cli.flags import FilterFlags, ReportFlags, flag_groups
from worker.cli.option_flags import OptionFlags

commands = typer.Typer()


@commands.command()
@flag_groups
def notify(
    project: Annotated[str, typer.Argument(help="The project's id.")],
    *,
    source: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="The project is completed, and its labels are here."),
    ] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="This model has finished labeling it.")
    ] = None,
    reopened: Annotated[
        bool,
        typer.Option("--reopened", help="It is reopened: its scores are of an earlier completion."),
    ] = False,
    predictions: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]PATH",
            help="With --source, NAME=PATH and repeatable. With --agent, its one PATH.",
        ),
    ] = None,
    version: Annotated[
        str | None, typer.Option(metavar="NAME", help="The version of the model that predicted.")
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
    options: OptionFlags,
    filters: FilterFlags,
    report: ReportFlags,
) -> None:
    """Tell the workers that a project is completed or reopened, or that an agent has finished."""
    import sys
    from dataclasses import replace

    from labelscore.errors import InputError, quote
    from labelscore.models.contract import validated
    from labelscore.models.options import Options
    from worker.cli.notify_channels import open_channel
    from worker.cli.notify_event import compose_event, compose_reopening
    from worker.terminal.output import write_output

    is_filtered = filters != FilterFlags()
    is_plain = replace(report, fail_under=None) in (ReportFlags(), ReportFlags("json"))
    if not wait and (is_filtered or not is_plain):
        raise InputError("Without --wait there is no result to filter, print or test. Add --wait.")
    if reopened and (is_filtered or not is_plain or report.fail_under):
        raise InputError("--reopened makes no result to filter, print or test.")
    if reopened and (source or agent or predictions or version or options.given()):
        raise InputError("--reopened takes no labels or options. Send those when it is completed.")
    # A stored gate has no filters, so under filters it would test what was not asked.
    stored = {"version": version, "fail_under": [] if is_filtered else report.delivery.fail_under}
    all_options = validated(Options, options.given() | stored)

    with open_channel(server) as channel:
        if reopened:
            event = compose_reopening(id_, project)
        else:
            event = compose_event(
                channel.locate, id_, project, source, agent, predictions or [], all_options
            )
        if wait:
            from worker.cli.notify_wait import send_and_wait

            if agent and (report.fail_under or report.no_worse_than) and not filters.labeler:
                # An agent's hook asks whether that agent may ship, not whether the others may.
                filters.labeler = [agent]
            send_and_wait(channel, event, timeout, filters.parse(), report, is_remote=bool(server))
            return
        channel.send(event)
    sent = f"Sent {event.type} for {quote(event.project_id)} as event {event.id}.".encode()
    write_output((event.to_bytes() if report.format == "json" else sent) + b"\n")
    if report.fail_under:
        print("The gate is not tested yet. Add --wait to exit 1 if it fails.", file=sys.stderr)
