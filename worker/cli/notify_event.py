"""The event that `notify` sends, from what was typed."""

from collections.abc import Callable
from typing import Any

from labelscore.errors import InputError, quote
from labelscore.models.contract import validated
from labelscore.models.options import Options
from schemas.events import AgentFinished, Event, ProjectCompleted, ProjectCorrected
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
    files = options.model_dump(include={"truth", "corrections"}, exclude_none=True)
    options = options.model_copy(update={name: locate(path) for name, path in files.items()})
    fields: dict[str, Any] = {**ids, "options": options}
    if source and agent is None:
        named = {name: locate(path) for name, path in parse_predictions(predictions).items()}
        return validated(
            ProjectCompleted, fields | {"source": locate(*source), "predictions": named}
        )
    if source or agent is None:
        raise InputError(
            "Give either --source PATH, for a completed project, or --agent NAME, for a finished "
            "agent, or --corrections FILE, or --reopened."
        )
    if len(predictions) > 1:
        raise InputError("With --agent, give --predictions once: that agent's file.")
    path = locate(predictions[0].removeprefix(f"{agent}=")) if predictions else None
    return validated(AgentFinished, fields | {"labeler": agent, "predictions": path})


def compose_correction(
    locate: Callable[..., str], ids: dict[str, str], withdraw: list[str], options: dict[str, Any]
) -> Event:
    """Make the event that saves the corrections among the `options`, and withdraws others."""
    for typed in (one for one in withdraw if one != "all" and not one.isdecimal()):
        raise InputError(f"--withdraw is {quote(typed)}. Give a correction's number, or all.")
    file = options.get("corrections")
    fields = {
        "corrections": file and locate(file),
        "withdraw": "all" if "all" in withdraw else withdraw,
        "options": {name: value for name, value in options.items() if name != "corrections"},
    }
    return validated(ProjectCorrected, ids | fields)
