"""`status`, `projects`, `predictions`, `batches` and `prune`: watching and tidying the store."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from labelscore.errors import InputError, quote
from worker.cli.flags import TextOrJsonFlag

if TYPE_CHECKING:
    from tasks.store.store import Store

commands = typer.Typer()
projects = typer.Typer(help="List and delete projects.", no_args_is_help=True)
predictions = typer.Typer(help="Remove a labeler's predictions.", no_args_is_help=True)
batches = typer.Typer(help="List and remove a project's batches.", no_args_is_help=True)
commands.add_typer(projects, name="projects")
commands.add_typer(predictions, name="predictions")
commands.add_typer(batches, name="batches")

Project = Annotated[str, typer.Argument(help="The project's id.")]

_MOST_DAYS = 36500


def open_store() -> "Store":
    """Open the store that the settings name."""
    from schemas.settings import Settings
    from tasks.store.store import Store

    return Store.open(Settings())


@commands.command()
def status(format_: TextOrJsonFlag = "text") -> None:
    """Show the queue's depth, the oldest due job and the live workers."""
    from schemas.settings import Settings
    from worker.monitoring.status import queue_status
    from worker.terminal import ledger

    with open_store() as store:
        found = queue_status(Settings(), store)
    ledger.print_as(found, format_, ledger.status)


@projects.command("list")
def list_projects(
    search: Annotated[str, typer.Option(help="Only those with this in their id or name.")] = "",
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many.")] = None,
    format_: TextOrJsonFlag = "text",
) -> None:
    """List the projects with their state and headline scores, the last changed first."""
    from worker.terminal import ledger

    with open_store() as store:
        found = store.projects.page(search, limit)
    ledger.print_as(found, format_, ledger.project_list)


@projects.command("delete")
def delete_project(
    project: Project,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Delete a project's labels, predictions, uploads, runs and jobs. It cannot be undone."""
    from schemas.settings import Settings
    from worker.queue import deletion
    from worker.terminal import ledger
    from worker.terminal.console import show

    with open_store() as store:
        store.projects.get(project)
        if not yes and not sys.stdin.isatty():
            raise InputError(f"Deleting {quote(project)} cannot be undone. Add --yes to confirm.")
        if not yes:
            typer.confirm(f"Delete all the data of {quote(project)} for good?", abort=True)
        shared = store.uploads.count_outliving(project)
        deleted = deletion.delete_project(Settings(), store, project)
        is_purged = store.purger.is_done()
    left = ledger.left_by_deletion(shared, is_purged=is_purged)
    show(f"Deleted project {quote(project)}, with {ledger.amounts(deleted)}.", *left)


@predictions.command("remove")
def remove_predictions(
    project: Project, labeler: Annotated[str, typer.Argument(help="Whose predictions.")]
) -> None:
    """Forget a labeler's predictions, and score the project again without them."""
    from tasks.jobs import removal
    from worker.terminal.console import show

    with open_store() as store:
        run_id = removal.remove_predictions(store, project, labeler)
    scored = f" Run {run_id} is the project without them." if run_id else ""
    show(f"Removed the predictions of {quote(labeler)}.{scored}")


@batches.command("list")
def list_batches(project: Project, format_: TextOrJsonFlag = "text") -> None:
    """List a project's batches, in order."""
    from worker.terminal import ledger

    with open_store() as store:
        found = store.snapshots.batches(project)
    ledger.print_as(found, format_, ledger.batch_list)


@batches.command("remove")
def remove_batch(
    project: Project, batch: Annotated[str, typer.Argument(help="The batch's name.")]
) -> None:
    """Take a batch out of a project, and score the rest again."""
    from tasks.jobs import removal
    from worker.terminal.console import show

    with open_store() as store:
        run_id = removal.remove_batch(store, project, batch)
    show(f"Removed the batch {quote(batch)}. Run {run_id} is the project without it.")


@commands.command()
def prune(
    older_than: Annotated[
        float, typer.Option(metavar="DAYS", help="The age from which to delete.")
    ] = 90,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say how many.")] = False,
) -> None:
    """Delete old runs, uploads and ended jobs. Current runs and dead jobs stay."""
    from datetime import timedelta

    from worker.terminal import ledger
    from worker.terminal.console import show

    if not 0 <= older_than <= _MOST_DAYS:
        raise InputError(f"--older-than is {older_than:g}. Give days, from 0 to {_MOST_DAYS:,}.")
    with open_store() as store:
        action = store.upkeep.prunable if dry_run else store.upkeep.prune
        deleted = action(timedelta(days=older_than))
    show(f"{'Would delete' if dry_run else 'Deleted'} {ledger.amounts(deleted)}.")
