"""Texts as arrays of code points, for checking, trimming and converting many spans at once."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from labelscore.labels.arrays import Ints, Mask, ints, starts_of

# The scripts from here on, and those of South-East Asia, do not mark where a word ends.
_FIRST_IDEOGRAPH = 0x2E80
_SOUTH_EAST_ASIAN = slice(0x0E00, 0x10A0)
# The first code point that takes two, three and four bytes in UTF-8.
_WIDER_IN_UTF_8 = (0x80, 0x800, 0x10000)
# The last white space in Unicode is U+3000; the entry after it stands for all that follow.
_IS_SPACE = np.zeros(0x3002, np.bool_)
_IS_SPACE[[*range(0x09, 0x0E), *range(0x1C, 0x21), 0x85, 0xA0, 0x1680]] = True
_IS_SPACE[[*range(0x2000, 0x200B), 0x2028, 0x2029, 0x202F, 0x205F, 0x3000]] = True


class Characters:
    """Some texts laid end to end. A span is given by its text's index, its start and its end."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self.lengths = ints(map(len, texts))
        self._offsets = starts_of(self.lengths)
        self._counts: dict[str, Ints] = {}

    @cached_property
    def _code_points(self) -> Ints:
        return np.frombuffer("".join(self._texts).encode("utf-32-le", "surrogatepass"), "<i4")

    @cached_property
    def is_ascii(self) -> Mask:
        """For each text, whether it is ASCII, so that bytes and characters count alike."""
        return np.fromiter(map(str.isascii, self._texts), np.bool_)

    def recount(self, unit: str, text: Ints, positions: Ints) -> tuple[Ints, Mask]:
        """Convert positions in `unit` to characters, and mark those on a character's edge.

        A position past its text stays as far past it.
        """
        if unit not in self._counts:
            self._counts[unit] = np.append(0, self._widths(unit).cumsum())
        counts, first = self._counts[unit], self._offsets[text]
        wanted = counts[first] + positions
        excess = np.maximum(wanted - counts[first + self.lengths[text]], 0)
        found = np.maximum(counts.searchsorted(wanted - excess), first)
        return found - first + excess, counts[found] == wanted

    def holds_whole_words(self, text: Ints, start: Ints, end: Ints) -> Mask:
        """Whether each span lies within its text and cuts no word in two."""
        is_inside = (start >= 0) & (start < end) & (end <= self.lengths[text])
        return is_inside & ~self._cuts_word(text, start) & ~self._cuts_word(text, end)

    def trim(self, text: Ints, start: Ints, end: Ints) -> tuple[Ints, Ints, Ints]:
        """Find the spans that have white space at an edge, and their start and end without it.

        A span that is all white space, or that ends past its text, is not among them.
        """
        offset = self._offsets[text]
        first, last = offset + start, offset + end - 1
        has_space = self._look_up(_IS_SPACE, first) | self._look_up(_IS_SPACE, last)
        if not len(spans := (has_space & (end <= self.lengths[text])).nonzero()[0]):
            return spans, ints(), ints()
        visible = (~_IS_SPACE.take(self._code_points, mode="clip")).nonzero()[0]
        after, upto = visible.searchsorted(first[spans]), visible.searchsorted(last[spans], "right")
        spans, after, upto = (values[after < upto] for values in (spans, after, upto))
        return spans, visible[after] - offset[spans], visible[upto - 1] + 1 - offset[spans]

    def _look_up(self, table: Mask, at: Ints) -> Mask:
        return table.take(self._code_points.take(at, mode="clip"), mode="clip")

    def _widths(self, unit: str) -> Ints:
        """How many of the unit each character takes. In "lines", CRLF counts as one."""
        code_points = self._code_points
        widths = np.ones(len(code_points), np.int8)
        if "bytes" in unit:
            for first in _WIDER_IN_UTF_8:
                widths += code_points >= first
        if "utf-16" in unit:
            widths += code_points >= _WIDER_IN_UTF_8[-1]
        if "lines" in unit:
            widths -= code_points == ord("\r")
        return widths

    def _cuts_word(self, text: Ints, positions: Ints) -> Mask:
        at = self._offsets[text] + positions
        before, after = (self._look_up(_word_characters(), one) for one in (at - 1, at))
        return (positions > 0) & (positions < self.lengths[text]) & before & after


@cache
def _word_characters() -> Mask:
    """By code point. The last entry stands for all that follow it."""
    table = np.fromiter(map(str.isalnum, map(chr, range(_FIRST_IDEOGRAPH + 1))), np.bool_)
    table[_SOUTH_EAST_ASIAN] = table[-1] = False
    return table
