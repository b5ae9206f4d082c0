"""How predictions find their place in a project, where ids and positions do not say."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

from msgspec import Struct, field

from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.documents import Span, Version

QUOTE_NOT_FOUND = WarningKind(
    "quote_not_found",
    "Quoted spans that are not in their text, or not so often, count as spurious spans: {count}.",
)


class Quote(Struct, array_like=True):
    """A span that is given by its words and has no positions, as a language model gives it."""

    text: str
    label: str
    confidence: float | None = None


class QuotingVersion(Version):
    """A version of predictions whose quotes wait for the project's text."""

    quotes: dict[str, list[Quote]] = field(default_factory=dict)


class Placement(Struct):
    """What a block of predictions needs, besides its labels, to be joined to a project."""

    by: Literal["id", "text", "order"] = "id"
    # By document id, then by label set. None once the text has been removed for storing.
    quotes: dict[str, dict[str, list[Quote]]] | None = {}

    def without_text(self) -> "Placement":
        """The same without the quotes, which are pieces of the text."""
        return Placement(self.by, {} if self.quotes == {} else None)


def locate_quotes(
    quotes: Iterable[Quote], text: str, taken: Iterable[Span], warnings: Warnings
) -> list[Span]:
    """Give each quote the first occurrence not yet taken for its class, whole words first.

    A quote with no occurrence left goes past the end of the text, where it meets nothing.
    """
    used = set(taken)
    # A search goes on where the last one for the same quote stopped.
    searches: dict[tuple[str, str], Iterator[Span]] = {}
    located, beyond = [], len(text) + 1
    for quote in quotes:
        search = searches.setdefault((quote.text, quote.label), _occurrences(quote, text))
        span = next((found for found in search if found not in used), None)
        if span is None:
            span = beyond, beyond + len(quote.text), quote.label
            beyond = span[1]
            warnings.add(QUOTE_NOT_FOUND)
        used.add(span)
        located.append(span)
    return located


def _occurrences(quote: Quote, text: str) -> Iterator[Span]:
    starts = [found.start() for found in re.finditer(f"(?={re.escape(quote.text)})", text)]
    length = len(quote.text)
    whole = (at for at in starts if not _in_word(text, at) and not _in_word(text, at + length))
    for start in chain(whole, starts):
        yield start, start + length, quote.label


def _in_word(text: str, position: int) -> bool:
    return 0 < position < len(text) and text[position - 1 : position + 1].isalnum()
