"""The event that `notify` sends, from what was typed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import uuid4

from pydantic import ValidationError

from labelscore.errors import InputError
from labelscore.models.contract import explain
from labelscore.models.options import Options
from schemas.events import AgentFinished, Event, ProjectCompleted, ProjectReopened
from worker.cli.flags import parse_predictions


def compose_event(
    locate: Callable[[str], str],
    id_: str | None,
    project: str,
    source: str | None,
    agent: str | None,
    predictions: list[str],
    options: Options,
) -> Event:
    """`locate` turns each file that was named into an address that workers can read."""
    if options.truth:
        options = options.model_copy(update={"truth": locate(options.truth)})
    id_ = str(uuid4()) if id_ is None else id_
    with _refusing_invalid():
        if source is not None and agent is None:
            named = parse_predictions(predictions)
            return ProjectCompleted(
                id=id_,
                project_id=project,
                source=locate(source),
                predictions={name: locate(path) for name, path in named.items()},
                options=options,
            )
        if agent is not None and source is None:
            if len(predictions) > 1:
                raise InputError("With --agent, give --predictions once: that agent's file.")
            paths = (locate(path.removeprefix(f"{agent}=")) for path in predictions)
            return AgentFinished(
                id=id_,
                project_id=project,
                labeler=agent,
                predictions=next(paths, None),
                options=options,
            )
    raise InputError(
        "Give either --source PATH, for a completed project, or --agent NAME, for a finished "
        "agent, or --reopened."
    )


def compose_reopening(id_: str | None, project: str) -> Event:
    """The event that says that work on a completed project goes on."""
    with _refusing_invalid():
        return ProjectReopened(id=str(uuid4()) if id_ is None else id_, project_id=project)


@contextmanager
def _refusing_invalid() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(f"The event would not be valid: {explain(error)}.") from None
