"""Where a command's evaluation comes from: a source, or the store."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from labelscore.addresses import scheme_of, shown_address
from labelscore.choices import flag_name
from labelscore.errors import InputError, NoReviewerError, printable, quote
from worker.cli.admin import open_store
from worker.cli.flags import parse_predictions
from worker.cli.option_flags import VIEW_OPTIONS

if TYPE_CHECKING:
    from labelscore.scoring.scored_run import ScoredRun
    from tasks.store.store import Store


@contextmanager
def from_source(
    sources: list[str],
    predictions: list[str] | None,
    options: dict[str, Any],
    output: Path | None,
    *,
    fail_under: Sequence[str] = (),
    keep_labels: bool = False,
) -> Iterator["ScoredRun"]:
    """Score a source here, on all cores. Its labels can be read until the context ends."""
    from labelscore.local import evaluate
    from labelscore.models.contract import validated
    from labelscore.models.options import Options
    from worker.terminal.output import check_not_input
    from worker.terminal.progress import progress_bar

    predicted = parse_predictions(predictions)
    beside = [options[name] for name in ("truth", "corrections") if name in options]
    inputs = [*sources, *predicted.values(), *beside]
    check_not_input(output, [*inputs, *_labels_in_folders(output, inputs)])
    # A reader leaves skipped columns to the gate, so it has to know that there is one.
    parsed = validated(Options, options | {"fail_under": fail_under})
    source = sources if sources[1:] else sources[0]
    with (
        progress_bar("Scoring") as progress,
        evaluate(source, predicted, parsed, progress, keep_labels=keep_labels) as scored_run,
    ):
        yield scored_run


@contextmanager
def with_any_reviewer(
    sources: list[str], predictions: list[str] | None, options: dict[str, Any], output: Path | None
) -> Iterator["ScoredRun"]:
    """Score a source against its ground truth if it has any, and else read it without.

    Read for agreement alone, a column such as `gold` beside one model would be a second labeler.
    """
    with ExitStack() as stack:
        scored_run = None
        with suppress(NoReviewerError):
            reviewed = from_source(sources, predictions, options | {"agreement": False}, output)
            scored_run = stack.enter_context(reviewed)
        if not (scored_run and _has_ground_truth(scored_run)):
            scored_run = stack.enter_context(from_source(sources, predictions, options, output))
        yield scored_run


def _has_ground_truth(scored_run: "ScoredRun") -> bool:
    """Whether the run has a real reviewer. Scoring takes anybody's lone labels for a reviewer's."""
    from labelscore.labels.model_names import names_truth

    if not scored_run.has_reviewer or scored_run.counts.labelers:
        return scored_run.has_reviewer
    if layout := scored_run.header.table_layout:
        return names_truth(layout.reviewer or "")
    return names_truth(scored_run.project.id) or bool(scored_run.run.options.corrections)


def _labels_in_folders(output: Path | None, inputs: list[str]) -> list[str]:
    """The output, if a file of that name in one of these folders would be read as labels."""
    if not output or output.suffix.lower() not in (".csv", ".xlsx", ".json"):
        return []
    folders = map(os.path.realpath, inputs)
    return [str(output)] if any(map(output.resolve().is_relative_to, folders)) else []


@contextmanager
def results_store() -> Iterator["Store"]:
    """Open the store. If a project has no result yet, say why and exit with 1, not with 2."""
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
    """Load a stored run, and say on standard error if newer labels have not reached it."""
    scored_run = store.runs.load(project, run, labelers=labelers)
    if run is None and (status := store.projects.get(project).status).state != "done":
        typer.echo(printable(status.message), err=True)
    return scored_run


def is_source(subject: list[str], run: int | None) -> bool:
    """Whether a command's subject is files or an address, and not a stored project's id."""
    first, *more = subject
    if more and run is not None:
        raise InputError("--run names a run of one stored project. Give just that project's id.")
    return run is None and bool(more or scheme_of(first) or os.access(first, os.F_OK))


@contextmanager
def from_store(
    project: str, run: int | None, typed: dict[str, Any], labelers: Sequence[str]
) -> Iterator["ScoredRun"]:
    """Load the run of a command that could have been given a source instead.

    `typed` has the flags that would say how to read a source. `labelers` are the names that were
    typed, which may be those of a model's earlier versions.
    """
    no_file = f"no file {quote(shown_address(project))}"
    if reading := [name for name in typed if name not in VIEW_OPTIONS]:
        cause = f"there is {no_file}, so it" if run is None else "--run"
        raise InputError(
            f"{flag_name(reading[0])} is for a source, but {cause} names a stored project, which "
            "keeps the options that it was scored with."
        )

    from tasks.store.errors import NotFoundError

    with results_store() as store:
        try:
            scored_run = load_stored(store, project, run, labelers)
        except NotFoundError as error:
            if run is not None:
                raise
            raise InputError(f"There is {no_file}. {error}") from None
        yield seen_with(scored_run, typed)


def seen_with(scored_run: "ScoredRun", typed: dict[str, Any]) -> "ScoredRun":
    """Apply the flags that a stored run can take, since they change no count."""
    scored_run = scored_run.with_roles(typed.get("model", []), typed.get("person", []))
    return scored_run.with_positive(typed.get("positive"))
