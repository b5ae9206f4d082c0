"""Finding the words that spans quote in their text."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from labelscore.labels.arrays import ints
from labelscore.labels.characters import Characters
from labelscore.labels.joining.placement import NOWHERE, Move, Quote
from labelscore.labels.warnings import Decision, WarningKind, Warnings
from labelscore.models.documents import Span

QUOTE_NOT_FOUND = WarningKind(
    "quote_not_found",
    "Quoted spans that are not in their text, or not so often, count as spurious spans: {count}.",
)
AS_WRITTEN = {"positions": "characters"}
MOVED_TO_WORDS = Decision(
    "moved_to_words",
    "Spans whose positions were not those of their own words were moved onto them: {count}.",
    undo=AS_WRITTEN,
)
KEPT_POSITIONS = Decision(
    "kept_positions",
    "Spans whose own words are not in their text, or not so often, are compared by their "
    "positions: {count}.",
    confirm=AS_WRITTEN,
)

# What a tokenizer writes for a character that it does not know.
_UNKNOWN_TOKEN = re.compile(r"\[UNK\]|<unk>|\ufffd")
_OTHER_UNITS = ("utf-16", "bytes", "lines", "utf-16 lines")
# How many occurrences on either side of a span's position it may be moved to.
_NEARBY = 20


def locate_quotes(
    quotes: Iterable[Quote], text: str, taken: Iterable[Span], warnings: Warnings
) -> Iterator[tuple[Span, float | None]]:
    """The span and the confidence of each quote that has no position.

    A quote takes its first occurrence not yet taken for its class, whole words first. With none
    left it goes to `NOWHERE`, where it meets nothing.
    """
    used = set(taken)
    # A search goes on where the last one for the same quote stopped.
    searches: dict[tuple[str, str], Iterator[Span]] = {}
    beyond = NOWHERE
    for quote in quotes:
        if quote.position:
            continue
        search = searches.setdefault((quote.text, quote.label), _occurrences(quote, text))
        span = next((found for found in search if found not in used), None)
        if span is None:
            span = beyond, beyond + len(quote.text), quote.label
            beyond = span[1]
            warnings.add(QUOTE_NOT_FOUND)
        used.add(span)
        yield span, quote.confidence


def find_misplaced(
    quotes: Iterable[Quote], text: str, spans: Sequence[Span], warnings: Warnings
) -> list[Move]:
    """Where the words are of those `spans` whose quote is not at its position.

    Other ways of counting are tried first, and then the nearest occurrence that is not yet taken
    for the class, whole words first.
    """
    positioned = [((*one.position, one.label), one.text) for one in quotes if one.position]
    checked = [(span, words, _is_quoted(text, span, words)) for span, words in positioned]
    if all(is_right for _, _, is_right in checked):
        return []
    indexes: defaultdict[Span, list[int]] = defaultdict(list)
    for index, (start, end, label) in reversed(list(enumerate(spans))):
        indexes[start, end, str(label)].append(index)
    used: set[Span] = {span for span, _, is_right in checked if is_right}
    finder, moves = _WordFinder(text), []
    for span, words, is_right in checked:
        index = indexes[span].pop()
        if is_right:
            continue
        found = next((one for one in finder.candidates(span, words) if one not in used), None)
        if found:
            used.add(found)
            moves.append((index, found[0], found[1]))
        else:
            warnings.decide(KEPT_POSITIONS)
    return moves


class _WordFinder:
    """Finds words near a position in one text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts: dict[str, list[int]] = {}

    @cached_property
    def _characters(self) -> Characters:
        return Characters([self._text])

    def candidates(self, span: Span, words: str) -> Iterator[Span]:
        """Where a span that quotes these words may belong, the likeliest place first."""
        text, (start, end, label) = self._text, span
        for unit in _OTHER_UNITS:
            edges, _ = self._characters.recount(unit, ints([0, 0]), ints([start, end]))
            if _is_quoted(text, (int(edges[0]), int(edges[1]), label), words):
                yield int(edges[0]), int(edges[1]), label
        words = words.strip()
        if words not in self._starts:
            self._starts[words] = _starts_of(words, text)
        starts = self._starts[words]
        middle = bisect_left(starts, start)
        nearby = starts[max(middle - _NEARBY, 0) : middle + _NEARBY]
        nearby.sort(key=lambda at: (not _is_whole(text, at, at + len(words)), abs(at - start)))
        yield from ((at, at + len(words), label) for at in nearby)


def _occurrences(quote: Quote, text: str) -> Iterator[Span]:
    starts, length = _starts_of(quote.text, text), len(quote.text)
    whole = (at for at in starts if _is_whole(text, at, at + length))
    for start in chain(whole, starts):
        yield start, start + length, quote.label


def _starts_of(words: str, text: str) -> list[int]:
    starts = []
    at = text.find(words)
    while at >= 0:
        starts.append(at)
        at = text.find(words, at + 1)
    return starts


def _is_whole(text: str, start: int, end: int) -> bool:
    """Whether neither edge is inside a word."""
    return not any(0 < at < len(text) and text[at - 1 : at + 1].isalnum() for at in (start, end))


def _is_quoted(text: str, span: Span, quoted: str) -> bool:
    """A tokenizer may change spaces, letter case and accents, so only the letters must agree."""
    start, end, _ = span
    written, words = text[start:end], quoted.strip()
    if not words or _UNKNOWN_TOKEN.search(words):
        return True
    if end > len(text) or written.strip() == words:
        return end <= len(text)
    # The very words one character away show a miscount that the letters alone would hide.
    if any(text.startswith(words, at) for at in (max(start - 1, 0), start)):
        return False
    # Label Studio may spell out a line break.
    return _letters(written) in (_letters(words), _letters(words.replace("\\n", " ")))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
