"""Finding the fields of every line at once, with no Python object for each."""

from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np

from labelscore.labels.arrays import Ints, Mask, ints

# Stands for a space inside a field while lines are split. No text file holds it.
INNER_SPACE = "\0"

_SPACE, _TAB, _LINE_END = map(ord, " \t\n")


class Fields:
    """A text's runs of characters between spaces, tabs and line ends.

    Other white space, such as a no-break space, may be a token.
    """

    def __init__(self, text: str) -> None:
        # The line end in front puts a separator before every field.
        self._data = b"\n%b\n" % text.encode("utf-8", "surrogatepass")
        self._bytes = np.frombuffer(self._data, np.uint8)
        gaps = (self._bytes <= _SPACE).nonzero()[0].astype(np.int32)
        kinds = self._bytes[gaps]
        if not (is_separator := np.isin(kinds, (_SPACE, _TAB, _LINE_END))).all():
            gaps, kinds = gaps[is_separator], kinds[is_separator]
        has_field = np.diff(gaps) > 1
        # Where each field starts and ends, in bytes.
        self._starts, self._ends = gaps[:-1][has_field] + 1, gaps[1:][has_field]
        self._gap_kinds = kinds
        self._line_gaps = (kinds == _LINE_END).nonzero()[0]
        self._line_ends = gaps[self._line_gaps]
        fields_before = np.append(np.int32(0), has_field.cumsum(dtype=np.int32))[self._line_gaps]
        # Each line's first field, and how many it has.
        self.firsts, self.counts = fields_before[:-1], np.diff(fields_before)

    def line(self, index: int) -> str:
        """Return the text of one line, counted from 0."""
        return _decode(self._data[self._line_ends[index] + 1 : self._line_ends[index + 1]])

    def lines_starting_with(self, characters: str) -> list[Ints]:
        """Find, for each of these ASCII characters, the lines that start with it."""
        filled = self.counts.nonzero()[0]
        first_bytes = self._bytes[self._starts[self.firsts[filled]]]
        return [filled[first_bytes == ord(character)] for character in characters]

    def mixed_separators(self) -> Mask:
        """Mark the lines that hold both tabs and spaces."""
        mixed = np.full(len(self.counts), b"\t" in self._data and b" " in self._data)
        for separator in (_TAB, _SPACE) if mixed.any() else ():
            before = (self._gap_kinds == separator).cumsum(dtype=np.int32)
            mixed &= np.diff(before[self._line_gaps]) > 0
        return mixed

    def texts(self, fields: Ints) -> list[str]:
        """Return the text of each of these fields."""
        joined, _ = self._join(fields, _LINE_END)
        return _decode(joined.tobytes()).replace(INNER_SPACE, " ").split("\n")[:-1]

    def sentences(self, fields: Ints, ends_sentence: Mask) -> tuple[str, Ints]:
        """Join these fields with spaces, and with a line end after each sentence.

        Also return where each field starts in that text, followed by the text's length.
        """
        joined, ends = self._join(fields, _SPACE)
        joined[ends[ends_sentence] - 1] = _LINE_END
        text = _decode(joined.tobytes()).replace(INNER_SPACE, " ")
        if len(text) < len(joined):
            # In UTF-8, a character's further bytes start with the bits 10.
            characters = joined[(joined & 0b1100_0000) != 0b1000_0000]
            ends = ((characters == _SPACE) | (characters == _LINE_END)).nonzero()[0] + 1
        return text, np.append(0, ends)

    def factorize(self, fields: Ints, usual: str) -> tuple[list[str], Ints]:
        """Return the distinct texts of these fields, and each field's index among them.

        `usual` is the one character that most of them are, and it comes first.
        """
        starts = self._starts[fields]
        is_usual = (self._ends[fields] - starts == 1) & (self._bytes[starts] == ord(usual))
        others = (~is_usual).nonzero()[0]
        numbers: defaultdict[str, int] = defaultdict(count(1).__next__)
        codes = np.zeros(len(fields), np.int32)
        codes[others] = ints(map(numbers.__getitem__, self.texts(fields[others])))
        return [usual, *numbers], codes

    def _join(self, fields: Ints, separator: int) -> tuple[Any, Ints]:
        """Join the fields' bytes, with the separator after each, and give the end of each."""
        starts = self._starts[fields]
        lengths = self._ends[fields] - starts + 1
        ends = lengths.cumsum(dtype=np.int32)
        # These are the steps from each wanted byte to the next, which add up to their positions.
        steps = np.ones(int(lengths.sum()), np.int32)
        steps[ends - lengths] = starts - np.append(0, starts + lengths - 1)[:-1]
        joined = self._bytes[steps.cumsum(out=steps)]
        joined[ends - 1] = separator
        return joined, ends


def _decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")
