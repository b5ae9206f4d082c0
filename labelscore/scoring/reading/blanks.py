"""Deciding what the blanks in a table mean. docs/reading.md has the rules."""

from collections.abc import Collection

import numpy as np

from labelscore.labels.answer_sets import EMPTY_LIST
from labelscore.labels.arrays import Mask
from labelscore.labels.block import EMPTY, FIRST_VALUE, NOT_GIVEN, REVIEWER, Answers, Block
from labelscore.labels.decoration import listed_answers
from labelscore.labels.missing_values import WRITTEN_BY_PROGRAMS
from labelscore.labels.names import fold
from labelscore.models.options import Options
from labelscore.scoring.reading.blank_patterns import (
    MANY,
    Grid,
    Pattern,
    cells_with,
    long_runs,
    may_have_blanks,
    may_mean_missing,
)
from labelscore.scoring.reading.blank_questions import (
    ask_about_word,
    ask_if_a_subset,
    ask_if_also_a_spot_check,
    ask_if_also_split,
    ask_if_sorted,
)
from labelscore.scoring.reading.record import Blanks, RowRange

# People share the work if several leave `MANY` blank. One alone has to leave this much.
_MOST = 0.5
_FEWEST_BLANKS = 2


def decide_blanks(
    block: Block, questions: Collection[str], models: Collection[str], options: Options
) -> dict[str, Blanks]:
    """What the blanks mean in each of these questions of a table."""
    decided = dict.fromkeys(questions, Blanks())
    doubtful = [id_ for id_ in questions if may_have_blanks(block.answers.get(id_), options)]
    if doubtful:
        table = _Table(block, models, options)
        marks = {id_: table.marks(block.answers[id_]) for id_ in doubtful}
        unreached = table.unreached({id_: marks.get(id_, []) for id_ in questions})
        decided |= {id_: table.blanks(block.answers[id_], marks[id_], unreached) for id_ in marks}
    return decided


class _Table:
    """Decides on the blanks of one table."""

    def __init__(self, block: Block, models: Collection[str], options: Options) -> None:
        self._block, self._options, self._grid = block, options, Grid(block)
        self._ids = np.array(list(block.labelers), object)
        self._people = np.array([id_ not in models for id_ in block.labelers], np.bool_)
        # The labelers whose blanks are evidence: the people, since a model answers every row.
        self._consulted = self._people if self._people.any() else ~self._people

    def marks(self, answers: Answers) -> list[str]:
        """Find the texts, such as NA, that are missing values here and not classes."""
        texts = {value.strip() for value in answers.values if may_mean_missing(value)}
        named = {fold(text) for text in [*self._options.missing, *self._options.map]}
        return sorted(t for t in texts if fold(t) not in named and self._means_missing(answers, t))

    def _means_missing(self, answers: Answers, text: str) -> bool:
        cells = cells_with(answers, [text])
        if text in WRITTEN_BY_PROGRAMS:
            unreached = self._grid.within(self._long_runs(~cells & (answers.codes >= FIRST_VALUE)))
            pattern = Pattern(self._grid, answers.codes, cells, ~unreached)
            return not pattern.blanks_coincide(self._with_blanks(pattern))
        pattern = Pattern(self._grid, answers.codes, cells, True)
        empty, answered = (int(rows.sum()) for rows in pattern.reviewer_rows)
        uses = self._grid.by_labeler(cells)
        ask_about_word(text, empty, answered, uses, self._options)
        is_many = uses >= np.maximum(MANY * self._grid.by_labeler(pattern.given), _FEWEST_BLANKS)
        return bool(answered and not empty and (is_many & self._people).any())

    def unreached(self, marks: dict[str, list[str]]) -> list[RowRange]:
        """The long runs of rows that have no answer to any question."""
        answered = np.zeros(len(self._grid.row), np.bool_)
        for id_ in marks.keys() & self._block.answers.keys():
            answers = self._block.answers[id_]
            answered |= (answers.codes != NOT_GIVEN) & ~self._is_blank(answers, marks[id_])
        runs = self._long_runs(answered)
        ask_if_sorted(runs, self._grid.by_row(answered & (self._grid.labeler == REVIEWER)))
        return runs

    def _long_runs(self, answered: Mask) -> list[RowRange]:
        grid = self._grid
        answers = grid.by_row(answered & (grid.of(self._consulted) | (grid.labeler == REVIEWER)))
        return long_runs((answers == 0).nonzero()[0], grid.rows)

    def _is_blank(self, answers: Answers, marks: list[str]) -> Mask:
        """In a long table, a line with a blank answer was written on purpose."""
        is_wide = self._block.table == "wide"
        return cells_with(answers, [*marks, *self._options.missing], or_empty=is_wide)

    def _with_blanks(self, pattern: Pattern) -> Mask:
        """Narrow the consulted labelers to those who have blanks, if several do."""
        some = self._consulted & (self._grid.by_labeler(pattern.blank) > 0)
        return some if np.count_nonzero(some) > 1 else self._consulted

    def blanks(self, answers: Answers, marks: list[str], unreached: list[RowRange]) -> Blanks:
        """Decide on one question."""
        is_blank = self._is_blank(answers, marks)
        is_reached = ~self._grid.within(unreached) if unreached else True
        pattern = Pattern(self._grid, answers.codes, is_blank, is_reached)
        sharing = self._sharing(pattern)
        # A labeler's empty list goes with the reviewer's blank as another blank would.
        nothing = is_blank | self._labelers_empty_lists(answers)
        if unreviewed := self._unreviewed(pattern):
            is_reached = ~self._grid.within(unreached + unreviewed)
        pattern = Pattern(self._grid, answers.codes, nothing, is_reached)
        consulted = self._with_blanks(pattern)
        is_optional = pattern.blanks_coincide(consulted)
        sharing &= not is_optional
        if is_optional:
            ask_if_a_subset(pattern, consulted, self._ids)
            ask_if_also_split(pattern, self._people)
            ask_if_also_a_spot_check(pattern, consulted, answers.codes)
        elif self._block.table == "long":
            is_optional = self._has_empty_lines(answers)
        unassigned = self._unassigned(is_blank, self._people & ~sharing)
        shared_by = self._ids[sharing].tolist()
        return Blanks(is_optional, marks, unreached, unreviewed, shared_by, unassigned)

    def _labelers_empty_lists(self, answers: Answers) -> Mask:
        """Mark the labelers' empty lists, unless the reviewer writes those too."""
        texts = [one for one in answers.values if one == EMPTY_LIST or "[]" in one]
        cells = cells_with(
            answers, [t for t in texts if t == EMPTY_LIST or listed_answers(t) == []]
        )
        return cells & (not cells[self._grid.labeler == REVIEWER].any())

    def _unreviewed(self, pattern: Pattern) -> list[RowRange]:
        """The reviewer's long runs of blanks in which the labelers answer much as elsewhere."""
        runs = long_runs(pattern.reviewer_rows[0].nonzero()[0], self._grid.rows)
        if not runs:
            return []
        blank, given = pattern.by_row(self._consulted)
        inside = [(blank[first:last].sum(), given[first:last].sum()) for first, last in runs]
        blanks, cells = np.sum(inside, axis=0)
        usual = (blank.sum() - blanks) / max(given.sum() - cells, 1)
        return [run for run, (b, n) in zip(runs, inside, strict=True) if b < n * (usual + 1) / 2]

    def _has_empty_lines(self, answers: Answers) -> bool:
        is_reviewers = self._grid.labeler == REVIEWER
        codes = answers.codes[is_reviewers] if is_reviewers.any() else answers.codes
        return bool((codes == EMPTY).any())

    def _sharing(self, pattern: Pattern) -> Mask:
        """The people who have so many blanks that the work was evidently split."""
        blanks, given = map(self._grid.by_labeler, (pattern.blank, pattern.given))
        many = self._people & (blanks >= np.maximum(MANY * given, _FEWEST_BLANKS))
        sharing: Mask = many if np.count_nonzero(many) > 1 else many & (blanks >= _MOST * given)
        return sharing

    def _unassigned(self, is_blank: Mask, people: Mask) -> dict[str, list[RowRange]]:
        """Each of these people's long runs of blanks."""
        grid = self._grid
        cells = (is_blank & grid.of(people)).nonzero()[0]
        labeler, row = grid.labeler[cells], grid.row[cells]
        ends = np.bincount(labeler, minlength=len(people)).cumsum()
        by_person = zip(self._ids, np.split(row[np.lexsort((row, labeler))], ends), strict=False)
        runs = {id_: long_runs(rows, grid.rows) for id_, rows in by_person if len(rows)}
        return {id_: own for id_, own in runs.items() if own}
