"""The bounded sample of a table by which its layout is proposed."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np

from labelscore.labels.arrays import Ints, run_starts
from labelscore.labels.names import fold
from labelscore.labels.probabilities import are_probabilities, has_fractions
from labelscore.sources.table.cells import MISSING_MARKS, as_number
from labelscore.sources.table.column import SAMPLE_ROWS, Column, spread_rows
from labelscore.sources.table.table import Table, first_rows

# Fewer rows cannot show that one column does not follow another.
FEWEST_ROWS = 20
# A column with fewer filled cells than this in the sample adds some rows of its own.
_FEWEST_FILLED = 200
# More different phrases than this are texts, even where each is on several lines.
_MOST_CLASSES = 200

# Two lists of rows that go together, one by one.
Pairs = tuple[Ints, Ints]


@dataclass
class Sample:
    """`sample[name]` is a column's cells in some rows, which are the same for every column.

    Only whether keys repeat is asked of the whole table, since no sample can show that.
    """

    table: Table
    _columns: dict[str, Column] = field(default_factory=dict, init=False)

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            whole = self.table[name]
            self._columns[name] = whole if len(whole) <= SAMPLE_ROWS else whole.take(self._rows)
        return self._columns[name]

    @cached_property
    def _rows(self) -> Ints:
        """Rows from all over the table, and some for each labeler who answered few of those."""
        rows = [spread_rows(len(self.table))]
        columns = [own for name, own in self.table.columns.items() if name not in ("id", "text")]
        sparse = [own for own in columns if own.sample.total() < _FEWEST_FILLED]
        for column in sparse:
            filled = (~column.blanks()).nonzero()[0]
            rows.append(filled[:: 1 + len(filled) // max(SAMPLE_ROWS // len(sparse), FEWEST_ROWS)])
        ordered = np.sort(np.concatenate(rows))
        return ordered[run_starts(ordered)]

    def count_distinct(self, *names: str | None) -> int:
        """How many different rows the table has in these key columns."""
        return int(self.table.number_rows(names).max()) + 1

    def repeats(self, *names: str | None) -> Pairs:
        """Some pairs of rows with the same keys: where those first came, and a later row."""
        return repeated_rows(self.table.number_rows(names))

    def share_equal(self, name: str, pairs: Pairs) -> float:
        """In what share of these pairs of rows a column is equal. Blanks stay out; no pair is 1."""
        first, later = (self.table[name].take(rows).texts.to_pylist() for rows in pairs)
        equal = [fold(a) == fold(b) for a, b in zip(first, later, strict=True) if a and b]
        return sum(equal) / len(equal) if equal else 1

    def holds_phrases(self, name: str) -> bool:
        """Whether most of a column's different cells have several words."""
        cells = self[name].sample
        return 2 * sum(" " in cell.strip() for cell in cells) > len(cells)

    def holds_sentences(self, name: str) -> bool:
        """Whether a column has phrases, and too many different ones to be classes."""
        cells = self[name].sample
        return len(cells) > min(cells.total() / 2, _MOST_CLASSES) and self.holds_phrases(name)

    def holds_probabilities(self, name: str, *, or_whole: bool = False) -> bool:
        """Whether a column has only numbers from 0 to 1, and unless `or_whole`, some fraction."""
        cells = (cell.strip() for cell in self[name].sample if fold(cell) not in MISSING_MARKS)
        # Most columns are ruled out by their first cells. One of those may be an error's mark.
        if all(as_number(cell.removesuffix("%")) is None for cell in islice(cells, FEWEST_ROWS)):
            return False
        numbers = self[name].numbers()
        has_numbers = int((~np.isnan(numbers)).sum()) > self[name].sample.total() / 2
        return has_numbers and are_probabilities(numbers) and (or_whole or has_fractions(numbers))

    def could_be_ids(self, name: str) -> bool:
        """Whether every cell is filled and differs, and is neither a sentence nor a fraction."""
        cells = self[name].sample
        if len(cells) < min(len(self[name]), SAMPLE_ROWS) or self.holds_sentences(name):
            return False
        return not any((as_number(cell) or 0) % 1 for cell in cells) and self.table.is_unique(name)


def repeated_rows(numbers: Ints) -> Pairs:
    """Some pairs of rows with the same number, among numbers that count up as they appear."""
    first = first_rows(numbers)[numbers]
    later = (first != np.arange(len(first))).nonzero()[0]
    later = later[:: 1 + len(later) // SAMPLE_ROWS]
    return first[later], later
