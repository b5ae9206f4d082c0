"""Names that can be told apart. Two documents, questions or labelers may share one."""

from collections.abc import Sequence
from typing import TypeVar

from labelscore.models.results import Named, Result
from labelscore.report.wording import distinct_names

Thing = TypeVar("Thing", bound=Named)

_LISTS = ("by_document", "by_labeler", "matrices", "multi_answer", "ratings")


def with_distinct_names(result: Result) -> Result:
    """A copy of the result in which namesakes have their ids added to their names."""
    return result.model_copy(update={name: _renamed(getattr(result, name)) for name in _LISTS})


def _renamed(things: Sequence[Thing]) -> list[Thing]:
    names = distinct_names(things)
    return [
        thing
        if names[thing.id] == thing.name
        else thing.model_copy(update={"name": names[thing.id]})
        for thing in things
    ]
