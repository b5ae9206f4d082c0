"""Where a command's evaluation comes from: a source, or the store."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from labelscore.errors import printable
from worker.cli.admin import open_store
from worker.cli.flags import parse_predictions
from worker.cli.option_flags import OptionFlags

if TYPE_CHECKING:
    from labelscore.scoring.scored_run import ScoredRun
    from tasks.store.store import Store


@contextmanager
def from_source(
    source: str,
    predictions: list[str] | None,
    options: OptionFlags,
    output: Path | None,
    *,
    fail_under: Sequence[str] = (),
    keep_labels: bool = False,
) -> Iterator["ScoredRun"]:
    """Score a source here, on all cores. Its labels can be read until the context ends."""
    from labelscore.local import evaluate
    from worker.terminal.output import check_not_input
    from worker.terminal.progress import progress_bar

    predicted = parse_predictions(predictions)
    check_not_input(output, [source, *predicted.values(), options.truth_file or source])
    # A reader leaves skipped columns to the gate, so it has to know that there is one.
    parsed = options.parse().model_copy(update={"fail_under": list(fail_under)})
    with (
        progress_bar("Scoring") as progress,
        evaluate(source, predicted, parsed, progress, keep_labels=keep_labels) as scored_run,
    ):
        yield scored_run


@contextmanager
def results_store() -> Iterator["Store"]:
    """A project with no result yet is no mistake of the user's: it says why, with status 1."""
    from tasks.store.errors import NoResultError, NotFoundError

    try:
        with open_store() as store:
            yield store
    except (NoResultError, NotFoundError) as error:
        typer.echo(printable(str(error)), err=True)
        raise typer.Exit(1) from None


def load_stored(
    store: "Store", project: str, run: int | None, labelers: Sequence[str]
) -> "ScoredRun":
    """A stored run. If newer labels have not reached it, that is said on standard error."""
    scored_run = store.runs.load(project, run, labelers=labelers)
    if run is None and (status := store.projects.get(project).status).state != "done":
        typer.echo(printable(status.message), err=True)
    return scored_run


def is_source(target: str, run: int | None) -> bool:
    """Whether a command's target is a file or an address, and not a stored project's id."""
    from labelscore.addresses import scheme_of

    return run is None and bool(scheme_of(target) or os.access(target, os.F_OK))


@contextmanager
def from_either(
    target: str,
    run: int | None,
    predictions: list[str] | None,
    options: OptionFlags,
    output: Path | None,
    labelers: Sequence[str] = (),
) -> Iterator["ScoredRun"]:
    """A file or address is a source, unless --run is given. Anything else is a stored project.

    `labelers` are the names that were typed. They may name a stored model's earlier versions.
    """
    from labelscore.addresses import shown_address
    from labelscore.errors import InputError, quote

    reading = [
        *(options.given().keys() - {"model", "person"}),
        *["predictions"] * bool(predictions),
    ]
    if is_source(target, run):
        with from_source(target, predictions, options, output) as scored_run:
            yield scored_run
        return
    if reading:
        cause = (
            "--run"
            if run is not None
            else f"there is no file {quote(shown_address(target))}, so it"
        )
        raise InputError(
            f"--{reading[0].replace('_', '-')} is for a source, but {cause} names a stored "
            "project, which keeps the options that it was scored with."
        )

    from tasks.store.errors import NotFoundError

    with results_store() as store:
        try:
            scored_run = load_stored(store, target, run, labelers)
        except NotFoundError as error:
            if run is not None:
                raise
            raise InputError(f"There is no file {quote(target)}. {error}") from None
        yield scored_run.with_roles(options.model or [], options.person or [])
