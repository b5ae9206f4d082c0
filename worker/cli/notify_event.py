"""The event that `notify` sends, from what was typed."""

from collections.abc import Callable
from typing import Any

from labelscore.errors import InputError
from labelscore.models.contract import validated
from labelscore.models.options import Options
from schemas.events import AgentFinished, Event, ProjectCompleted
from worker.cli.flags import parse_predictions


def compose_event(
    locate: Callable[..., str],
    ids: dict[str, str],
    source: list[str] | None,
    agent: str | None,
    predictions: list[str],
    options: Options,
) -> Event:
    """Make the event that has these `ids`, its own and its project's.

    `locate` turns the files that were named into an address that workers can read.
    """
    if options.truth:
        options = options.model_copy(update={"truth": locate(options.truth)})
    fields: dict[str, Any] = {**ids, "options": options}
    if source and agent is None:
        named = {name: locate(path) for name, path in parse_predictions(predictions).items()}
        return validated(
            ProjectCompleted, fields | {"source": locate(*source), "predictions": named}
        )
    if source or agent is None:
        raise InputError(
            "Give either --source PATH, for a completed project, or --agent NAME, for a finished "
            "agent, or --reopened."
        )
    if len(predictions) > 1:
        raise InputError("With --agent, give --predictions once: that agent's file.")
    path = locate(predictions[0].removeprefix(f"{agent}=")) if predictions else None
    return validated(AgentFinished, fields | {"labeler": agent, "predictions": path})
