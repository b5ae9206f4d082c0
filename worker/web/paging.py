"""Paging and searching a long list, for the pages and the API alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Query

from labelscore.labels.names import fold
from schemas.api import Listing

T = TypeVar("T")

PAGE_SIZE = 50
# The upper bounds keep an offset within SQL's integers.
PageNumber = Annotated[int, Query(ge=1, le=10**7)]
Offset = Annotated[int, Query(ge=0, le=2**31 - 1, description="How many items to skip.")]
Limit = Annotated[int, Query(ge=0, le=1000, description="How many items to list.")]


@dataclass(frozen=True)
class Page:
    """The part of a list that a request asks for."""

    offset: int = 0
    size: int = PAGE_SIZE

    @property
    def number(self) -> int:
        """The page's number, from 1."""
        return self.offset // self.size + 1

    def of(self, everything: Sequence[T]) -> Sequence[T]:
        """Cut this page out of a list that is in memory."""
        return everything[self.offset : self.offset + self.size]

    def load(self, table: Any, *conditions: str | None) -> Listing[Any]:
        """Load this page from a part of the store that has `page` and `count`, such as `jobs`."""
        items = table.page(*conditions, limit=self.size, offset=self.offset)
        return Listing(total=table.count(*conditions), offset=self.offset, items=items)


async def _by_number(page: PageNumber = 1) -> Page:
    return Page((page - 1) * PAGE_SIZE)


async def _by_offset(limit: Limit = PAGE_SIZE, offset: Offset = 0) -> Page:
    return Page(offset, limit)


# A page of the site has `?page=2` in its address, and a route of the API `?limit=50&offset=50`.
NumberedPage = Annotated[Page, Depends(_by_number)]
ApiPage = Annotated[Page, Depends(_by_offset)]


class Search:
    """A search for a text anywhere in an id or name, in any letter case."""

    def __init__(self, text: str) -> None:
        self._text = fold(text)

    def finds(self, *names: str | None) -> bool:
        """Tell whether any of these names matches. An empty search matches everything."""
        return not self._text or any(self._text in fold(name) for name in names if name)
