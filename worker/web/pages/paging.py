"""One page of a long list, and searching one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Query

from labelscore.labels.names import fold

T = TypeVar("T")

# The bound keeps an offset within SQL's integers.
PageNumber = Annotated[int, Query(ge=1, le=10**7)]


@dataclass(frozen=True)
class Page:
    # From 1.
    number: int
    size: int = 50

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    def of(self, everything: Sequence[T]) -> Sequence[T]:
        return everything[self.offset : self.offset + self.size]


class Search:
    """Finds a text anywhere in an id or name, in any letter case. No text finds everything."""

    def __init__(self, text: str) -> None:
        self._text = fold(text)

    def finds(self, *names: str | None) -> bool:
        return not self._text or any(self._text in fold(name) for name in names if name)
