"""`labelscore jobs`: looking at the ledger, and retrying or discarding jobs."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from labelscore.errors import InputError
from worker.cli.admin import open_store
from worker.cli.flags import TextOrJsonFlag

if TYPE_CHECKING:
    from schemas.jobs import Job
    from worker.terminal.ledger import Lines

commands = typer.Typer()
jobs = typer.Typer(help="List, inspect, retry and discard jobs.", no_args_is_help=True)
commands.add_typer(jobs, name="jobs")

# This repeats `schemas.jobs.JobState`, which would bring pydantic into every `--help`.
State = Literal["waiting", "queued", "running", "done", "dead", "discarded"]


@jobs.command("list")
def list_jobs(
    state: Annotated[
        State | None, typer.Option(case_sensitive=False, help="Only jobs in this state.")
    ] = None,
    project: Annotated[str | None, typer.Option(help="Only this project's jobs.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many.")] = None,
    format_: TextOrJsonFlag = "text",
) -> None:
    """List the jobs, one for each event, newest first."""
    from worker.terminal import ledger

    with open_store() as store:
        found = store.jobs.page(state, project, limit)
    ledger.print_as(found, format_, ledger.job_list)


@jobs.command()
def show(
    job: Annotated[int, typer.Argument(help="The job's id.")], format_: TextOrJsonFlag = "text"
) -> None:
    """Show a job's event, any question that it asks, and each attempt's error and timing."""
    from worker.terminal import ledger

    with open_store() as store:
        found = store.jobs.get(job)
    ledger.print_as(found, format_, ledger.job_detail)


@jobs.command()
def retry(
    ids: Annotated[list[int] | None, typer.Argument(metavar="[JOB]...", help="Job ids.")] = None,
    all_dead: Annotated[bool, typer.Option("--all-dead", help="Every dead job.")] = False,
    project: Annotated[str | None, typer.Option(help="This project's dead jobs.")] = None,
    choice: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Answer the job's question with this choice."),
    ] = None,
    format_: TextOrJsonFlag = "text",
) -> None:
    """Queue dead or discarded jobs again. Each reads its files anew."""
    from worker.terminal import ledger

    if bool(ids) == (all_dead or project is not None):
        raise InputError("Name the jobs to retry either by id, or with --all-dead or --project.")
    if choice is not None and len(ids or ()) != 1:
        raise InputError("--choice answers the question of one job. Name just that job.")
    with open_store() as store:
        idle = not store.workers.live()
        if ids:
            action = partial(store.admin.retry, choice=choice)
            _each(ids, action, format_, partial(ledger.retried, idle=idle))
            return
        retried = store.admin.retry_dead(project)
        left = sum(job.kind == "bad_event" for job in store.jobs.page("dead", project))
    ledger.print_as(retried, format_, partial(ledger.retried, idle=idle, bad_events=left))


@jobs.command()
def discard(
    ids: Annotated[list[int], typer.Argument(metavar="JOB...", help="Job ids.")],
    format_: TextOrJsonFlag = "text",
) -> None:
    """Give up jobs that are not done. One that is running will store nothing."""
    from worker.terminal import ledger

    with open_store() as store:
        _each(ids, store.admin.discard, format_, ledger.discarded)


def _each(
    ids: list[int],
    action: Callable[[int], "Job"],
    format_: str,
    describe: Callable[[list["Job"]], "Lines"],
) -> None:
    """Apply an action to each job. One that is refused does not hold up the others."""
    from worker.terminal import ledger

    changed, refusals = [], []
    for job_id in dict.fromkeys(ids):
        try:
            changed.append(action(job_id))
        except InputError as error:
            refusals.append(str(error))
    if changed:
        ledger.print_as(changed, format_, describe)
    if refusals:
        raise InputError("\n".join(refusals))
