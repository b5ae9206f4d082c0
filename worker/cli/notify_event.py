"""The event that `notify` sends, from what was typed."""

import os
import sys
from pathlib import Path
from uuid import uuid4

from pydantic import ValidationError

from labelscore.addresses import scheme_of
from labelscore.errors import InputError, quote
from labelscore.models.contract import explain
from labelscore.models.options import Options
from schemas.events import AgentFinished, Event, ProjectCompleted
from worker.cli.flags import parse_predictions


def compose_event(
    root: Path,
    id_: str | None,
    project: str,
    source: str | None,
    agent: str | None,
    predictions: list[str],
    options: Options,
) -> Event:
    id_ = str(uuid4()) if id_ is None else id_
    try:
        if source is not None and agent is None:
            named = parse_predictions(predictions)
            return ProjectCompleted(
                id=id_,
                project_id=project,
                source=_for_workers(source, root),
                predictions={name: _for_workers(path, root) for name, path in named.items()},
                options=options,
            )
        if agent is not None and source is None:
            if len(predictions) > 1:
                raise InputError("With --agent, give --predictions once: that agent's file.")
            paths = (_for_workers(path.removeprefix(f"{agent}="), root) for path in predictions)
            return AgentFinished(
                id=id_,
                project_id=project,
                labeler=agent,
                predictions=next(paths, None),
                options=options,
            )
    except ValidationError as error:
        raise InputError(f"The event would not be valid: {explain(error)}.") from None
    raise InputError(
        "Give either --source PATH, for a completed project, or --agent NAME, for a finished agent."
    )


def _for_workers(address: str, root: Path) -> str:
    """A path as workers read it: relative to the source root, which they may mount elsewhere."""
    if scheme_of(address) or not address:
        return address
    root = root.resolve()
    # Unlike Path's, these functions take a name that is too long, or a loop of links.
    typed = os.path.expanduser(address)  # noqa: PTH111
    path = Path(os.path.realpath(typed if os.path.lexists(typed) else root / typed))
    if not path.is_relative_to(root):
        raise InputError(
            f"{quote(address)} is outside the source root, {root}, and workers read nothing else. "
            "Move it there, or set LABELSCORE_SOURCE_ROOT here and for the workers."
        )
    if not os.path.lexists(path):
        print(f"Warning: {quote(address)} is not under {root} on this machine.", file=sys.stderr)
    return str(path.relative_to(root))
