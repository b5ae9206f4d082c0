"""What is measured of the blanks in one block. The figures of a table's pieces add up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelscore.labels.arrays import Ints, Mask, ints
from labelscore.labels.block import NOT_GIVEN, REVIEWER
from labelscore.scoring.reading.blank_patterns import REVIEWER_ID, Grid, cells_with
from labelscore.scoring.reading.blank_runs import find_runs
from labelscore.scoring.reading.record import RowRange

# The arrays that one measure gives.
Figures = list[Ints]


class Blank(NamedTuple):
    """Which cells of one question are taken for blanks."""

    question: str
    # Those with any of these texts and, with `or_empty`, those that hold nothing.
    texts: Sequence[str]
    or_empty: bool
    # The cells of these rows are taken as not given.
    left_out: Sequence[RowRange] = ()


class Coincidence(NamedTuple):
    """How often some labelers are blank on the empty rows, and how often on the answered ones."""

    blanks_on_empty: int
    cells_on_empty: int
    blanks_on_answered: int
    cells_on_answered: int
    # The empty rows that any of them had, and those on which all of them are blank.
    empty_rows: int
    unanimous_rows: int


def by_labeler(grid: Grid, blank: Blank) -> Figures:
    """Count each labeler's blanks and cells, and last the reviewer's."""
    return list(map(grid.by_labeler, _Cells(grid, blank).both))


def by_labeler_where_answered(grid: Grid, blank: Blank) -> Figures:
    """As `by_labeler`, on the rows that the reviewer answered."""
    cells = _Cells(grid, blank)
    there = grid.spread(cells.reviewer_rows()[1])
    return [grid.by_labeler(one & there) for one in cells.both]


def beside_reviewer(grid: Grid, blank: Blank, labelers: Sequence[str]) -> Figures:
    """The `Coincidence` of these labelers, where a row is empty if the reviewer left it blank."""
    cells = _Cells(grid, blank)
    (blanks, given), (empty, answered) = cells.by_row(labelers), cells.reviewer_rows()
    sums = [(one * rows).sum() for rows in (empty, answered) for one in (blanks, given)]
    return [ints([*sums, *_empty_rows(empty, blanks, given)])]


def beside_each_other(grid: Grid, blank: Blank, labelers: Sequence[str]) -> Figures:
    """The `Coincidence` of these labelers, where each stands in for the reviewer in turn."""
    blanks, given = (one.astype(np.int64) for one in _Cells(grid, blank).by_row(labelers))
    answers = given - blanks
    pairs = [(blanks, blanks - 1), (blanks, given - 1), (answers, blanks), (answers, given - 1)]
    sums = [int(one @ other) for one, other in pairs]
    return [ints([*sums, *_empty_rows(2 * blanks > given, blanks, given)])]


def answers_on_empty_rows(grid: Grid, blank: Blank, labelers: Sequence[str]) -> Figures:
    """Count the reviewer's blank rows that any of these labelers answered."""
    cells = _Cells(grid, blank)
    blanks, given = cells.by_row(labelers)
    return _count(cells.reviewer_rows()[0] & (given > blanks))


def complete_rows(grid: Grid, blank: Blank, labelers: Sequence[str]) -> Figures:
    """Count the rows that the reviewer answered, and that none of these labelers left blank."""
    cells = _Cells(grid, blank)
    return _count(cells.reviewer_rows()[1] & (cells.by_row(labelers)[0] == 0))


def errors(grid: Grid, blank: Blank, labelers: Sequence[str]) -> Figures:
    """Count the cells of these labelers that differ from the reviewer's answer."""
    cells, codes = _Cells(grid, blank), grid.block.answers[blank.question].codes
    by_reviewer = (grid.labeler == REVIEWER).nonzero()[0]
    truth = np.zeros(grid.rows, codes.dtype)
    truth[grid.rows_of(by_reviewer)] = codes[by_reviewer]
    compared = cells.given & grid.of(set(labelers)) & grid.spread(cells.reviewer_rows()[1])
    return _count(compared & (codes != grid.spread(truth)))


def within_ranges(
    grid: Grid, blank: Blank, labelers: Sequence[str], ranges: Sequence[RowRange]
) -> Figures:
    """Count the blanks and the cells of these labelers in each range of rows."""
    starts, ends = np.array(ranges).T
    before = (np.append(0, one.cumsum()) for one in _Cells(grid, blank).by_row(labelers))
    return [sums[ends] - sums[starts] for sums in before]


def unanswered_runs(grid: Grid, blanks: Sequence[Blank], labelers: Sequence[str]) -> Figures:
    """The `Runs` of rows on which none of these labelers answered any of the questions."""
    is_answered = np.zeros(grid.rows, np.bool_)
    for blank in blanks:
        own, given = _Cells(grid, blank).by_row(labelers)
        is_answered |= given > own
    return list(find_runs((~is_answered).nonzero()[0], grid.rows))


def blank_runs(grid: Grid, blank: Blank, labelers: Sequence[str]) -> Figures:
    """The `Runs` of each of these labelers' blanks, one after the other."""
    cells = (_Cells(grid, blank).blank & grid.of(set(labelers))).nonzero()[0]
    ids = [*grid.block.labelers, REVIEWER_ID]
    owner, row = grid.labeler[cells].astype(np.int64) % len(ids), grid.rows_of(cells)
    ends = np.bincount(owner, minlength=len(ids)).cumsum()
    by_id = dict(zip(ids, np.split(row[np.lexsort((row, owner))], ends), strict=False))
    return [column for id_ in labelers for column in find_runs(by_id[id_], grid.rows)]


def _count(marked: Mask) -> Figures:
    return [ints([int(np.count_nonzero(marked))])]


def _empty_rows(empty: Mask, blanks: Ints, given: Ints) -> tuple[int, int]:
    empty = empty & (given > 0)
    return int(np.count_nonzero(empty)), int(np.count_nonzero(empty & (blanks == given)))


class _Cells:
    """Which cells of one question were given, and which of those are blank."""

    def __init__(self, grid: Grid, blank: Blank) -> None:
        self._grid, answers = grid, grid.block.answers[blank.question]
        self.given: Mask = answers.codes != NOT_GIVEN
        if blank.left_out:
            self.given &= ~grid.within(blank.left_out)
        self.blank: Mask = cells_with(answers, blank.texts, or_empty=blank.or_empty) & self.given
        self.both = self.blank, self.given

    def by_row(self, labelers: Sequence[str]) -> tuple[Ints, Ints]:
        """For each row, how many of these labelers left it blank, and how many had it."""
        own = self._grid.of(set(labelers))
        return self._grid.by_row(self.blank & own), self._grid.by_row(self.given & own)

    def reviewer_rows(self) -> tuple[Mask, Mask]:
        """The rows that the reviewer left blank, and those that they answered."""
        blanks, given = self.by_row([REVIEWER_ID])
        return blanks > 0, given > blanks
