"""Finding a table's blank cells, and adding them up by row and by labeler."""

from collections.abc import Collection, Iterable
from functools import cached_property

import numpy as np

from labelscore.labels.arrays import AnyArray, Ints, Mask, look_up, narrow, starts_of
from labelscore.labels.block import EMPTY, Answers, Block
from labelscore.labels.missing_values import TYPED_BY_PEOPLE, WRITTEN_BY_PROGRAMS
from labelscore.labels.names import fold
from labelscore.models.options import Options
from labelscore.scoring.layout import BlockLayout
from labelscore.scoring.reading.record import RowRange

# This share of somebody's rows is many.
MANY = 0.15
# Among the ids of labelers, the reviewer goes by a blank one.
REVIEWER_ID = ""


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
        self.block = block
        self.rows = int(block.rows.sum())
        # The cells are then a matrix with a line for each version, and need no indexes.
        self._is_matrix = len(block.documents) == 1 and not block.assigned

    @cached_property
    def labeler(self) -> Ints:
        """For each cell, its labeler's code, or `REVIEWER`."""
        return narrow(self.block.version_labeler).repeat(self.block.version_rows)

    def of(self, labelers: Collection[str]) -> Mask:
        """The cells of the labelers with these ids. The reviewer goes by `REVIEWER_ID`."""
        # `REVIEWER` indexes the last entry.
        is_named = np.array([id_ in labelers for id_ in [*self.block.labelers, REVIEWER_ID]])
        return is_named[self.block.version_labeler].repeat(self.block.version_rows)

    def by_row(self, cells: Mask) -> Ints:
        """How many of these cells each row has."""
        if self._is_matrix:
            sums: Ints = cells.reshape(-1, self.rows).sum(axis=0, dtype=np.int32)
            return sums
        return np.bincount(self._row[cells], minlength=self.rows)

    def by_labeler(self, cells: Mask) -> Ints:
        """How many of these cells each labeler has, and last the reviewer."""
        rows, owners = self.block.version_rows, len(self.block.labelers) + 1
        sums = np.add.reduceat(cells, starts_of(rows)[rows > 0], dtype=np.int32)
        owner = self.block.version_labeler[rows > 0].astype(np.int64) % owners
        return np.bincount(owner, sums, owners).astype(np.int64)

    def spread(self, by_row: AnyArray) -> AnyArray:
        """Give each cell its row's value."""
        if self._is_matrix:
            return np.tile(by_row, len(self.block.version_labeler))
        return by_row[self._row]

    def within(self, runs: Iterable[RowRange]) -> Mask:
        """The cells in these rows."""
        rows = np.zeros(self.rows, np.bool_)
        for first, last in runs:
            rows[first:last] = True
        return self.spread(rows)

    def rows_of(self, cells: Ints) -> Ints:
        """The row of each of these cells."""
        return cells % self.rows if self._is_matrix else self._row[cells]

    @cached_property
    def _row(self) -> Ints:
        row, in_table = BlockLayout(self.block).rows.block_row, self.block.table_rows
        return row if in_table is None else in_table[row]
