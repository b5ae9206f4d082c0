"""Operators' answers to the questions that dead jobs ask.

An event's bytes stay as they arrived. The answers are kept beside them, and are laid over the
event's options whenever it is read.
"""

from collections.abc import Sequence
from typing import Any, TypedDict

from labelscore.errors import InputError
from tasks.store.database import AnyRow
from tasks.store.errors import JobStateError


class Answer(TypedDict):
    """One choice that an operator made."""

    number: int
    options: dict[str, Any]


def answered_options(answers: Sequence[Answer] | None) -> dict[str, Any]:
    """The options of all of a job's answers. A later answer outranks an earlier one."""
    return {name: value for each in answers or () for name, value in each["options"].items()}


def answer_to(job: AnyRow, number: int, attempts: int | None) -> Answer | None:
    """Return the choice with this number, or None if it was just made, as by a double click.

    `attempts` is how many the job had when its question was read. It keeps an answer from being
    taken for that of a later question.
    """
    is_open = bool(job.choices) and attempts in (None, job.attempt)
    if not is_open:
        has_moved_on = job.state != "dead" or attempts not in (None, job.attempt)
        if has_moved_on and job.answers and job.answers[-1]["number"] == number:
            return None
        if job.choices:
            raise JobStateError(f"Job {job.id} has been retried since. Read its question again.")
        raise JobStateError(f"Job {job.id} is {job.state}, and has no question to answer.")
    if not 1 <= number <= len(job.choices):
        raise InputError(
            f"The question of job {job.id} has no choice {number}. "
            f"Give a number from 1 to {len(job.choices)}."
        )
    return Answer(number=number, options=job.choices[number - 1]["options"])
