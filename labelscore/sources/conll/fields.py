"""Finding the fields of every line at once, with no Python object for each."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from labelscore.labels.arrays import Ints, Mask, concatenate, ints

# Stands for a space inside a field while lines are split. No text file holds it.
INNER_SPACE = "\0"

_SPACE, _TAB, _LINE_END = map(ord, " \t\n")
# The work is done in pieces, whose arrays stay in the cache and reuse one another's memory.
_BYTES_AT_A_TIME = 1 << 17
_FIELDS_AT_A_TIME = 1 << 14


class Fields:
    """A text's runs of characters between spaces, tabs and line ends.

    Other white space, such as a no-break space, may be a token.
    """

    def __init__(self, utf8: bytes) -> None:
        # The line end in front puts a separator before every field.
        self._data = b"".join([b"\n", utf8, b"\n"])
        self._bytes = np.frombuffer(self._data, np.uint8)
        columns = map(concatenate, zip(*self._split_pieces(), strict=True))
        # Where each field starts and ends, in bytes, and where each line starts.
        self._starts, self._ends, self._line_starts, counts = columns
        # How many fields each line has, and its first.
        self.counts: Ints = counts
        self.firsts: Ints = counts.cumsum(dtype=np.int32)
        self.firsts -= counts

    def _split_pieces(self) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
        """Split a piece at a time. Each starts with the line end that closes the one before."""
        first, end = 0, len(self._data) - 1
        while first < end:
            last = self._data.index(b"\n", min(first + _BYTES_AT_A_TIME, end))
            piece = self._bytes[first : last + 1]
            gaps = ((piece == _SPACE) | (piece == _TAB) | (piece == _LINE_END)).nonzero()[0]
            line_gaps = (piece.take(gaps) == _LINE_END).nonzero()[0]
            gaps = gaps.astype(np.int32) + first
            has_field = np.diff(gaps) > 1
            fields_so_far = has_field.cumsum(dtype=np.int32).take(line_gaps[1:] - 1)
            counts = np.diff(fields_so_far, prepend=np.int32(0))
            starts = gaps[:-1] + 1
            yield starts[has_field], gaps[1:][has_field], starts.take(line_gaps[:-1]), counts
            first = last

    def line(self, index: int) -> str:
        """Return the text of one line, counted from 0."""
        start = self._line_starts[index]
        return _decode(self._data[start : self._data.index(b"\n", start)])

    def lines_starting_with(self, characters: str) -> list[Ints]:
        """Find, for each of these ASCII characters, the lines whose first field starts with it."""
        first_bytes = self._bytes[self._line_starts]
        is_indented = ((first_bytes == _SPACE) | (first_bytes == _TAB)) & (self.counts > 0)
        first_bytes[is_indented] = self._bytes[self._starts[self.firsts[is_indented]]]
        return [(first_bytes == ord(character)).nonzero()[0] for character in characters]

    def mixed_separators(self) -> Mask:
        """Mark the lines that hold both tabs and spaces."""
        mixed = np.full(len(self.counts), b"\t" in self._data and b" " in self._data)
        for separator in (_TAB, _SPACE) if mixed.any() else ():
            mixed &= np.logical_or.reduceat(self._bytes == separator, self._line_starts)
        return mixed

    def texts(self, fields: Ints) -> list[str]:
        """Return the text of each of these fields."""
        joined, _ = self._join(fields, _LINE_END)
        return _decode(joined.tobytes()).replace(INNER_SPACE, " ").split("\n")[:-1]

    def sentences(self, fields: Ints, ends_sentence: Mask) -> tuple[str, Ints]:
        """Join these fields with spaces, and with a line end after each sentence.

        Also return where each field starts in that text, followed by the text's length.
        """
        texts, bounds = [], np.zeros(len(fields) + 1, np.int32)
        for piece in _pieces(fields):
            joined, ends = self._join(fields[piece], _SPACE)
            joined[ends[ends_sentence[piece]] - 1] = _LINE_END
            texts.append(_decode(joined.tobytes()).replace(INNER_SPACE, " "))
            if len(texts[-1]) < len(joined):
                # In UTF-8, a character's further bytes start with the bits 10.
                starts_character = (joined & 0b1100_0000) != 0b1000_0000
                ends = starts_character.cumsum(dtype=np.int32).take(ends - 1)
            bounds[1:][piece] = bounds[piece.start] + ends
        return "".join(texts), bounds

    def factorize(self, fields: Ints, usual: str) -> tuple[list[str], Ints]:
        """Return the distinct texts of these fields, and each field's index among them.

        `usual` is the one character that most of them are, and it comes first.
        """
        numbers: defaultdict[str, int] = defaultdict(count(1).__next__)
        codes = np.zeros(len(fields), np.int32)
        for piece in _pieces(fields):
            starts, ends = self._starts.take(fields[piece]), self._ends.take(fields[piece])
            others = ((ends - starts > 1) | (self._bytes.take(starts) != ord(usual))).nonzero()[0]
            codes[piece][others] = ints(map(numbers.__getitem__, self.texts(fields[piece][others])))
        return [usual, *numbers], codes

    def _join(self, fields: Ints, separator: int) -> tuple[Any, Ints]:
        """Join the fields' bytes, with the separator after each, and give the end of each."""
        starts = self._starts.take(fields)
        lengths = self._ends.take(fields) - starts + 1
        ends = lengths.cumsum()
        # These are the steps from each wanted byte to the next, which add up to their positions.
        steps = np.ones(int(lengths.sum()), np.intp)
        steps[ends - lengths] = starts - np.append(0, starts + lengths - 1)[:-1]
        joined = self._bytes.take(steps.cumsum(out=steps))
        joined[ends - 1] = separator
        return joined, ends


def _pieces(fields: Ints) -> Iterator[slice]:
    for first in range(0, len(fields), _FIELDS_AT_A_TIME):
        yield slice(first, first + _FIELDS_AT_A_TIME)


def _decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")
