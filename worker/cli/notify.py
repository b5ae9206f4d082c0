"""`notify`."""

from typing import Annotated

import typer

from worker.cli.flags import FilterFlags, OptionFlags, ReportFlags, flag_groups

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
    predictions: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]PATH",
            help="With --source, NAME=PATH and repeatable. With --agent, its one PATH.",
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
    """Tell the workers that a project is completed, or that an agent has finished."""
    from labelscore.errors import InputError, quote
    from schemas.settings import Settings
    from worker.cli.notify_event import compose_event
    from worker.queue.address import joining
    from worker.queue.broker import connect
    from worker.queue.producer import send
    from worker.terminal.output import write_output

    if not wait and (
        report not in (ReportFlags(), ReportFlags("json")) or filters != FilterFlags()
    ):
        raise InputError("Without --wait there is no result to filter, print or test. Add --wait.")
    settings = joining(Settings())
    event = compose_event(
        settings.source_root, id_, project, source, agent, predictions or [], options.parse()
    )
    if not wait:
        send(connect(settings), event)
        sent = f"Sent {event.type} for {quote(event.project_id)} as event {event.id}.".encode()
        write_output((event.to_bytes() if report.format == "json" else sent) + b"\n")
        return

    from tasks.store.store import Store
    from worker.cli.notify_wait import follow

    if agent and report.fail_under and not filters.labeler:
        # An agent's hook asks whether that agent may ship, not whether all the others may.
        filters.labeler = [agent]
    with Store.open(settings) as store:
        send(connect(settings), event)
        job = follow(store, event, timeout)
        if job.state == "done":
            report.deliver(store.runs.load(event.project_id, job.run_id), filters.parse())
            return
    if report.format == "json":
        write_output(f"{job.model_dump_json()}\n".encode())
    # With no scores yet, no gate is passed.
    raise typer.Exit(1 if report.fail_under else 0)
