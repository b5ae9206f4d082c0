"""The question that an export raises when it does not say whose work is the ground truth."""

from labelscore.choices import Choice
from labelscore.errors import InputError, quote, quote_some
from labelscore.sources.source import no_reviewer

BY_MAJORITY = Choice("The labelers' vote is the ground truth", {"majority": True})
# Among more people than this, a name is typed sooner than it is found.
_MOST_OFFERED = 12


def ask_for_reviewer(problem: str, people: list[str]) -> InputError:
    """Ask which of these people is the reviewer. Where there are several, they may also vote."""
    offered = people if len(people) <= _MOST_OFFERED else []
    choices = [Choice(f"{quote(one)} is the reviewer", {"reviewer": one}) for one in offered]
    if len(people) > 1:
        choices.append(BY_MAJORITY)
    error = no_reviewer(problem, f"Name the reviewer with --reviewer: {quote_some(people)}.")
    return InputError(error.message, choices)
