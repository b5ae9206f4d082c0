"""The question that a dead job asks, for a terminal."""

from collections.abc import Sequence

from labelscore.choices import as_flags
from labelscore.errors import printable
from schemas.events import JobChoice


def choice_lines(
    job_id: int, choices: Sequence[JobChoice], *, is_remote: bool = False
) -> list[str]:
    """The numbered choices, and how to make one: with the command, or on a server."""
    lines = [
        printable(f"  {number}. {choice.label}: {as_flags(choice.options)}")
        for number, choice in enumerate(choices, 1)
    ]
    if is_remote:
        how = f"on the job's page, or with POST /api/jobs/{job_id}/retry?choice=N"
    else:
        how = f"with `labelscore jobs retry {job_id} --choice N`"
    return [*lines, f"Answer {how}. Nothing has to be sent again."]
