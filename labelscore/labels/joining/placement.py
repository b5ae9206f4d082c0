"""What predictions carry when ids and positions alone do not say where they belong."""

import re
import unicodedata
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
MISPLACED_SPAN = WarningKind(
    "misplaced_span",
    "Spans whose own words are not at their positions, and are compared by position: {count}. "
    "Count characters from 0 with the end excluded, or give the words and no positions.",
)

# Quotes that are not in their text are put here, past the end of any text.
NOWHERE = 2**30 + 2**29

# What a tokenizer writes for a character that it does not know.
_UNKNOWN_TOKEN = re.compile(r"\[UNK\]|<unk>|\ufffd")


class Quote(Struct, array_like=True):
    """The words of a span, as a language model or a pipeline gives them."""

    text: str
    label: str
    confidence: float | None = None
    # The span's start and end, if it came with them. Its words then only check these.
    position: tuple[int, int] | None = None


# By label set.
Quotes = dict[str, list[Quote]]


class Misplaced(Struct, array_like=True):
    """A span whose own words are elsewhere in its text than its positions say."""

    # None for the reviewer.
    labeler: str | None
    label_set: str
    # Its place among that labeler's spans of the label set in this document.
    index: int
    # Where its words are.
    start: int
    end: int


class QuotingVersion(Version):
    """A version of predictions whose quotes wait for the project's text."""

    quotes: Quotes = field(default_factory=dict)


class Placement(Struct):
    """What a block of predictions needs, besides its labels, to be joined to a project."""

    by: Literal["id", "text", "order"] = "id"
    # By the index of their document. None if some were removed with the text, for storing.
    quotes: dict[int, Quotes] | None = {}

    @property
    def has_unplaced_quotes(self) -> bool:
        """Whether some spans have no positions yet."""
        if self.quotes is None:
            return True
        lists = (quotes for document in self.quotes.values() for quotes in document.values())
        return any(quote.position is None for quote in chain.from_iterable(lists))

    def without_text(self) -> "Placement":
        """The same without the quotes, which are pieces of the text."""
        return Placement(self.by, None if self.has_unplaced_quotes else {})


def locate_quotes(
    quotes: Iterable[Quote], text: str, taken: Iterable[Span], warnings: Warnings
) -> Iterator[tuple[Span, float | None]]:
    """The span and the confidence of each quote that has no position. The others are checked.

    A quote takes its first occurrence not yet taken for its class, whole words first. With none
    left it goes to `NOWHERE`, where it meets nothing.
    """
    used = set(taken)
    # A search goes on where the last one for the same quote stopped.
    searches: dict[tuple[str, str], Iterator[Span]] = {}
    beyond = NOWHERE
    for quote in quotes:
        if quote.position:
            warnings.add(MISPLACED_SPAN, not _is_quoted(text[slice(*quote.position)], quote.text))
            continue
        search = searches.setdefault((quote.text, quote.label), _occurrences(quote, text))
        span = next((found for found in search if found not in used), None)
        if span is None:
            span = beyond, beyond + len(quote.text), quote.label
            beyond = span[1]
            warnings.add(QUOTE_NOT_FOUND)
        used.add(span)
        yield span, quote.confidence


def _occurrences(quote: Quote, text: str) -> Iterator[Span]:
    starts, length = [], len(quote.text)
    at = text.find(quote.text)
    while at >= 0:
        starts.append(at)
        at = text.find(quote.text, at + 1)
    whole = (at for at in starts if not _in_word(text, at) and not _in_word(text, at + length))
    for start in chain(whole, starts):
        yield start, start + length, quote.label


def _in_word(text: str, position: int) -> bool:
    return 0 < position < len(text) and text[position - 1 : position + 1].isalnum()


def _is_quoted(written: str, quoted: str) -> bool:
    """A tokenizer may change spaces, letter case and accents, so only the letters must agree."""
    if written == quoted or _UNKNOWN_TOKEN.search(quoted):
        return True
    return _letters(written) == _letters(quoted)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
