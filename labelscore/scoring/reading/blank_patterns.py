"""Finding patterns in a table's blanks: long runs, and rows that are blank on several sides."""

from collections.abc import Collection
from functools import cached_property
from math import sqrt

import numpy as np

from labelscore.labels.arrays import Ints, Mask, look_up, narrow, run_starts
from labelscore.labels.block import EMPTY, NOT_GIVEN, REVIEWER, Answers, Block
from labelscore.labels.missing_values import TYPED_BY_PEOPLE, WRITTEN_BY_PROGRAMS
from labelscore.labels.names import fold
from labelscore.models.options import Options
from labelscore.scoring.layout import BlockLayout
from labelscore.scoring.reading.record import RowRange

# A run is long if scattered blanks would give one like it less often than this.
_CHANCE = 0.001
_SHORTEST_RUN, _SHORTEST_LAST_RUN = 5, 3
# Blanks go together if one makes another this much likelier, as a share of what is left to gain,
# and by this many standard deviations.
_LEAST_GAIN, _LEAST_DEVIATIONS = 0.25, 2.5
# On an optional question, at least this share of the empty rows is empty for everybody. In split
# work no row is.
_LEAST_UNANIMOUS = 0.1
# In all but a tiny table, fewer such rows were merely passed over.
_FEWEST_UNANIMOUS = 3
# This share of somebody's rows is many.
MANY = 0.15


def may_have_blanks(answers: Answers | None, options: Options) -> bool:
    """Whether any cell is blank, or has a text that may stand for a blank."""
    if answers is None or not len(answers.codes):
        return False
    if options.missing or answers.codes.min() == EMPTY:
        return True
    return any(map(may_mean_missing, answers.values))


def may_mean_missing(value: str) -> bool:
    """Whether programs or people write this text for a missing value."""
    return value.strip() in WRITTEN_BY_PROGRAMS or value.strip().lower() in TYPED_BY_PEOPLE


def cells_with(answers: Answers, texts: Collection[str], *, or_empty: bool = False) -> Mask:
    """The cells that hold one of these texts and, with `or_empty`, those that hold nothing."""
    folded = set(map(fold, texts))
    if not folded:
        return answers.codes == EMPTY if or_empty else np.zeros(len(answers.codes), np.bool_)
    table = np.array([or_empty, False, *(fold(value) in folded for value in answers.values)])
    return look_up(table.view(np.int8), answers.codes).view(np.bool_)


class Grid:
    """The row and the labeler of each of a table's cells, which all questions share."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self.rows = int(block.rows.sum())

    @cached_property
    def row(self) -> Ints:
        """For each cell, its row in the table."""
        row, in_table = BlockLayout(self._block).rows.block_row, self._block.table_rows
        return row if in_table is None else in_table[row]

    @cached_property
    def labeler(self) -> Ints:
        """For each cell, its labeler's code, or `REVIEWER`."""
        return narrow(self._block.version_labeler).repeat(self._block.version_rows)

    def of(self, labelers: Mask) -> Mask:
        """The cells of these labelers."""
        by_version = np.append(labelers, False)[self._block.version_labeler]
        return by_version.repeat(self._block.version_rows)

    def by_row(self, cells: Mask) -> Ints:
        """How many of these cells each row has."""
        return np.bincount(self.row[cells], minlength=self.rows)

    def by_labeler(self, cells: Mask) -> Ints:
        """How many of these cells each labeler has."""
        return np.bincount(self.labeler[cells] + 1, minlength=1 + len(self._block.labelers))[1:]

    def within(self, runs: list[RowRange]) -> Mask:
        """The cells in these rows."""
        rows = np.zeros(self.rows, np.bool_)
        for first, last in runs:
            rows[first:last] = True
        return rows[self.row]


class Pattern:
    """Which cells of one question are blank, among those that were given."""

    def __init__(self, grid: Grid, codes: Ints, is_blank: Mask, is_counted: Mask | bool) -> None:
        self.grid = grid
        self.given: Mask = (codes != NOT_GIVEN) & is_counted
        self.blank: Mask = is_blank & self.given

    @cached_property
    def reviewer_rows(self) -> tuple[Mask, Mask]:
        """The rows that the reviewer left blank, and those that they answered."""
        own = self.grid.labeler == REVIEWER
        blank = self.grid.by_row(self.blank & own)
        return blank > 0, self.grid.by_row(self.given & own) > blank

    def by_row(self, labelers: Mask) -> tuple[Ints, Ints]:
        """For each row, how many of these labelers left it blank, and how many had it."""
        own = self.grid.of(labelers)
        return self.grid.by_row(self.blank & own), self.grid.by_row(self.given & own)

    def blanks_coincide(self, labelers: Mask) -> bool:
        """Whether these labelers tend to be blank where the reviewer is.

        With no reviewer, it is whether they tend to be blank on the same rows as each other.
        """
        blank, given = self.by_row(labelers)
        empty, answered = self.reviewer_rows
        if empty.any() or answered.any():
            beside_blanks = blank[empty].sum(), given[empty].sum()
            beside_answers = blank[answered].sum(), given[answered].sum()
        else:
            # Each labeler stands in for the reviewer in turn.
            empty, answers = 2 * blank > given, given - blank
            beside_blanks = blank @ (blank - 1), blank @ (given - 1)
            beside_answers = answers @ blank, answers @ (given - 1)
        empty = empty & (given > 0)
        unanimous = np.count_nonzero(empty & (blank == given))
        fewest = min(_FEWEST_UNANIMOUS, max(self.grid.rows // 10, 1))
        is_shared = unanimous >= max(_LEAST_UNANIMOUS * np.count_nonzero(empty), fewest)
        return bool(is_shared) and _is_likelier(*beside_blanks, *beside_answers)


def _is_likelier(blanks: int, cells: int, other_blanks: int, other_cells: int) -> bool:
    """Whether blanks are clearly commoner in the first cells than in the others."""
    usual = other_blanks / max(other_cells, 1)
    excess = blanks - usual * cells
    deviation = sqrt(cells * usual * (1 - usual))
    return bool(excess > max(_LEAST_GAIN * (1 - usual) * cells, _LEAST_DEVIATIONS * deviation))


def long_runs(blank_rows: Ints, rows: int) -> list[RowRange]:
    """Find the runs of consecutive blank rows that are too long to be chance."""
    firsts = run_starts(blank_rows - np.arange(len(blank_rows)))
    starts, lengths = blank_rows[firsts], np.diff(firsts, append=len(blank_rows))

    def chance(of_runs: Mask, length: int) -> float:
        """How likely so many blanks in a row are, going by the rows outside these runs."""
        inside = int(lengths[of_runs].sum())
        return float(((len(blank_rows) - inside + 1) / (rows - inside + 2)) ** length)

    is_long = np.zeros(len(lengths), np.bool_)
    for length in np.unique(lengths[lengths >= _SHORTEST_RUN]).tolist():
        if rows * chance(lengths >= length, length) < _CHANCE:
            is_long = lengths >= length
            break
    # Work stops early far more often than it pauses, and only one run can be the last.
    is_last = (starts + lengths == rows) & (lengths >= _SHORTEST_LAST_RUN)
    if is_last.any() and chance(is_long | is_last, int(lengths[-1])) < _CHANCE:
        is_long |= is_last
    return list(zip(starts[is_long].tolist(), (starts + lengths)[is_long].tolist(), strict=True))
