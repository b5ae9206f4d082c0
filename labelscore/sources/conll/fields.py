"""Finding the fields of every line at once, with no Python object for each."""

from collections import defaultdict
from itertools import count

import numpy as np

from labelscore.labels.arrays import Ints, Mask, ints, ranges

# Stands for a space inside a field while lines are split. No text file holds it.
INNER_SPACE = "\0"

_SPACE, _TAB, _LINE_END = map(ord, " \t\n")


class Fields:
    """A text's runs of characters between spaces, tabs and line ends.

    Other white space, such as a no-break space, may be a token.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self._encoding = "ascii" if text.isascii() else "utf-32-le"
        # The line end in front puts a separator before every field.
        data = f"\n{text}\n".encode(self._encoding, "surrogatepass")
        padded = np.frombuffer(data, np.uint8 if text.isascii() else "<u4")
        self._characters = padded[1:]
        is_line_end = padded == _LINE_END
        is_gap = is_line_end | (padded == _SPACE) | (padded == _TAB)
        edges = (is_gap[1:] != is_gap[:-1]).nonzero()[0]
        # For each field.
        self.starts, self.ends = edges[::2].copy(), edges[1::2].copy()
        # For each line. The bounds end with that of a line after the last.
        self._line_bounds = is_line_end.nonzero()[0]
        firsts = self.starts.searchsorted(self._line_bounds)
        self.firsts, self.counts = firsts[:-1], np.diff(firsts)

    def line(self, index: int) -> str:
        """One line, counted from 0."""
        return self.text[self._line_bounds[index] : self._line_bounds[index + 1] - 1]

    def start_with(self, character: str, fields: Ints) -> Mask:
        """Which of these fields start with the character."""
        found: Mask = self._characters[self.starts[fields]] == ord(character)
        return found

    def mix_separators(self) -> Mask:
        """Which lines hold both tabs and spaces."""
        mixed = np.full(len(self.counts), "\t" in self.text and " " in self.text)
        for separator in (_TAB, _SPACE) if mixed.any() else ():
            places = (self._characters == separator).nonzero()[0]
            mixed &= np.diff(places.searchsorted(self._line_bounds)) > 0
        return mixed

    def texts(self, fields: Ints) -> list[str]:
        """The text of each of these fields."""
        return self._gather(fields, np.ones(len(fields), np.bool_)).split("\n")[:-1]

    def sentences(self, fields: Ints, ends_sentence: Mask) -> str:
        """These fields with a space after each, or a line end where it ends a sentence."""
        return self._gather(fields, ends_sentence)

    def encode(self, fields: Ints, usual: str) -> tuple[list[str], Ints]:
        """The different texts of these fields, and each field's index among them.

        `usual` is the one character that most of them are, and it comes first.
        """
        is_short = self.ends[fields] - self.starts[fields] == 1
        others = (~(is_short & self.start_with(usual, fields))).nonzero()[0]
        numbers: defaultdict[str, int] = defaultdict(count(1).__next__)
        codes = np.zeros(len(fields), np.int32)
        codes[others] = ints(map(numbers.__getitem__, self.texts(fields[others])))
        return [usual, *numbers], codes

    def _gather(self, fields: Ints, ends_line: Mask) -> str:
        starts = self.starts[fields]
        lengths = self.ends[fields] - starts + 1
        if len(fields) * 4 > len(self.starts):
            # Marking what to keep is cheaper than listing it, once much is kept.
            gaps = np.diff(starts, append=len(self._characters)) - lengths
            runs = np.stack([lengths, gaps], axis=1).ravel()
            keep = np.tile([True, False], len(fields)).repeat(runs)
            characters = self._characters[starts[0] :][keep]
        else:
            characters = self._characters[ranges(starts, lengths)]
        characters[lengths.cumsum() - 1] = np.where(ends_line, _LINE_END, _SPACE)
        text: str = characters.tobytes().decode(self._encoding, "surrogatepass")
        return text.replace(INNER_SPACE, " ")
