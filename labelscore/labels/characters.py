"""Texts as arrays of characters, and the units other than characters that positions may count."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from labelscore.labels.arrays import Ints, Mask, ints, starts_of

# The scripts from here on, and those of South-East Asia, do not mark where a word ends.
_FIRST_IDEOGRAPH = 0x2E80
_SOUTH_EAST_ASIAN = slice(0x0E00, 0x10A0)
# The first code point that takes two, three and four bytes in UTF-8.
_WIDER_IN_UTF_8 = (0x80, 0x800, 0x10000)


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
        """For each text, whether every unit counts it alike."""
        return np.fromiter(map(str.isascii, self._texts), np.bool_)

    def recount(self, unit: str, text: Ints, positions: Ints) -> tuple[Ints, Mask]:
        """Positions in this unit as characters, and whether each is at a character's edge.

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
        before, after = (
            _word_characters().take(self._code_points.take(one, mode="clip"), mode="clip")
            for one in (at - 1, at)
        )
        return (positions > 0) & (positions < self.lengths[text]) & before & after


@cache
def _word_characters() -> Mask:
    """By code point. The last entry stands for all that follow it."""
    table = np.fromiter(map(str.isalnum, map(chr, range(_FIRST_IDEOGRAPH + 1))), np.bool_)
    table[_SOUTH_EAST_ASIAN] = table[-1] = False
    return table
