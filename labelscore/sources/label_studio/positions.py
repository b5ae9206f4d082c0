"""Where a span lies in its text, in code points.

Some releases counted an emoji as two characters, or CRLF as one. An export does not say which
way it counted, but a span quotes its text, and that tells.
"""

from bisect import bisect_left
from functools import cached_property
from itertools import accumulate

_LAST_SINGLE_UNIT = "\uffff"


def whole_number(position: float | str | None) -> int | None:
    """A position as an integer, or None if it is no place in text: 1.5 seconds, or an XPath."""
    if isinstance(position, int):
        return position
    try:
        number = float(position if position is not None else "")
    except ValueError:
        return None
    return int(number) if number.is_integer() else None


class SpanLocator:
    """Finds the spans of one text by what they quote."""

    def __init__(self, text: str) -> None:
        self._text = text

    def locate(self, start: int, end: int, quoted: str) -> tuple[int, int] | None:
        """Where the quotation is, under the first way of counting that finds it there."""
        if self._text[start:end] == quoted and end <= len(self._text):
            return start, end
        recounted = [(bisect_left(at, start), bisect_left(at, end)) for at in self._other_counts]
        for first, last in recounted:
            if self._text[first:last] == quoted:
                return first, last
        for first, last in [(start, end), *recounted]:
            if first < last and words(self._text[first:last]) == words(quoted):
                return first, last
        return None

    @cached_property
    def _other_counts(self) -> list[list[int]]:
        """For each other way of counting, the position that it gives to each code point."""
        emoji_widths = [1, 2] if max(self._text, default="") > _LAST_SINGLE_UNIT else [1]
        return_widths = [1, 0] if "\r\n" in self._text else [1]
        ways = [(emoji, return_) for emoji in emoji_widths for return_ in return_widths]
        return [self._count(*way) for way in ways[1:]]

    def _count(self, emoji_width: int, return_width: int) -> list[int]:
        widths = (
            emoji_width if one > _LAST_SINGLE_UNIT else return_width if one == "\r" else 1
            for one in self._text
        )
        return [0, *accumulate(widths)]


def words(text: str) -> list[str]:
    """A quotation often differs from its text in white space, and may spell out a line break."""
    return text.replace("\\n", " ").split()
