"""The base class for questions, where each side gives one answer to each row."""

from itertools import count
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from labelscore import limits
from labelscore.labels.answer_sets import EMPTY_LIST, UNREADABLE
from labelscore.labels.arrays import (
    Ints,
    Mask,
    concatenate,
    count_codes,
    look_up,
    narrow,
    ranges,
    run_starts,
    starts_of,
    sum_by_key,
)
from labelscore.labels.block import EMPTY, FIRST_VALUE, NOT_GIVEN, Answers, Block
from labelscore.labels.decoration import is_plain, without_marks
from labelscore.labels.names import fold
from labelscore.labels.warnings import WarningKind
from labelscore.models.header import Question
from labelscore.models.options import Options
from labelscore.scoring.classes import LEFT_OUT, NO_CLASS, CodeOrText, Spelling, Vocabulary
from labelscore.scoring.counts import MatrixCounts, TeamCounts
from labelscore.scoring.layout import BlockLayout, Voters
from labelscore.scoring.pairs import EveryAnswer, Labels, RowPairs
from labelscore.scoring.reading.record import Reading
from labelscore.scoring.targets import FoundClasses, Target
from labelscore.scoring.teams import count_teams, find_teams, is_divided

NO_GROUND_TRUTH = WarningKind(
    "no_ground_truth",
    "The reviewer left a required question empty, so those rows are left out of it. "
    "Rows: {count}, in {examples}.",
)
UNREADABLE_ANSWER = WarningKind(
    "unreadable_answer",
    "Answers that are not of their question's kind, such as words in place of a rating, are not "
    "counted: {count}, in {examples}.",
)


class _Classified(NamedTuple):
    """One question's answers in a block, with the class code of each."""

    answers: Answers
    classes: Ints
    found: list[Spelling]
    # The class code of each of the block's label codes.
    table: Ints


class RowTarget(Target):
    """A question. Subclasses say in `read_answer` which class an answer stands for."""

    kind = "question"
    unit = "row"
    counts_empty = True

    def __init__(
        self, question: Question, vocabulary: Vocabulary, options: Options, reading: Reading
    ) -> None:
        super().__init__(question, vocabulary, options)
        self.required = question.required
        self.empty_is_class = self.counts_empty and reading.has_empty_class(question)
        self._as_written = reading.as_written
        self._missing = set(map(fold, options.missing))
        self._counts_blanks = self.counts_empty and options.blank != "skip"

    def read_answer(self, value: str) -> CodeOrText:
        """The class of an answer that is not blank, or `NO_CLASS` if it cannot be read."""
        return self.vocabulary.read(value)

    def read(self, value: str) -> CodeOrText:
        if value == EMPTY_LIST or (self._missing and fold(value) in self._missing):
            return EMPTY
        return NO_CLASS if value == UNREADABLE else self.read_answer(value)

    def with_non_classes(self, found: list[Spelling]) -> list[Spelling]:
        """A question's classes are its options, and the answers that the reviewer gave."""
        return [spelling._replace(is_class=not spelling.only_labelers) for spelling in found]

    def ignored_codes(self, found: list[Spelling]) -> list[int]:
        codes = super().ignored_codes(found)
        if self.options.ignore_class and self.options.cleans_answers and not self._as_written:
            bare = (self.vocabulary.read(without_marks(spelling.text)) for spelling in found)
            numbered = enumerate(bare, 1 + len(self.class_ids))
            codes += [code for code, class_ in numbered if self.vocabulary.ignores(class_)]
        return codes

    def labels(self, layout: BlockLayout) -> Labels:
        answers, classes, found, _ = self._classify(layout)
        rows = layout.rows
        keep = self._is_answer(classes)
        if layout.kept:
            keep &= layout.kept.rows[rows.block_row]
        row = rows.row[keep]
        confidence = None if answers.confidence is None else answers.confidence[keep]
        ignored = rows.reviewed_rows.indexes[rows.reviewer.take(classes) == LEFT_OUT]
        return Labels(found, rows.version[keep], classes[keep], row, row, confidence, ignored)

    def every_answer(self, layout: BlockLayout) -> EveryAnswer:
        """Classify every answer. Unlike `labels`, it keeps the blanks that would be wrong."""
        answers, classes, found, _ = self._classify(layout)
        return EveryAnswer(found, classes, answers.confidence)

    def pair(self, layout: BlockLayout) -> RowPairs:
        answers, classes, found, _ = self._classify(layout)
        rows = layout.rows
        truth, predicted = rows.truth.take(classes), rows.predicted.take(classes)
        is_counted = self._is_counted(truth, predicted)
        keep = slice(None) if is_counted.all() else is_counted
        version, row = (rows.predicted.take(column)[keep] for column in (rows.version, rows.row))
        confidence, complement = (
            None if numbers is None else rows.predicted.take(numbers)[keep]
            for numbers in (answers.confidence, answers.complement)
        )
        return RowPairs(
            found, version, truth[keep], predicted[keep], row, complement, confidence=confidence
        )

    def count(self, layout: BlockLayout) -> MatrixCounts:
        _, classes, found, _ = self._classify(layout)
        rows = layout.rows
        size = self.size(found)
        # Pairs that do not count are many times cheaper to drop as cells than one by one.
        cells = rows.count_pairs(classes, range(LEFT_OUT, size))
        is_given = np.minimum(cells.truth, cells.predicted) >= EMPTY
        if np.count_nonzero(is_given) < len(is_given):
            if ((cells.truth == NO_CLASS) & (cells.predicted > EMPTY)).any():
                truth, predicted = rows.truth.take(classes), rows.predicted.take(classes)
                lacks_truth = (truth == NO_CLASS) & (predicted > EMPTY)
                rows.unreviewed[rows.truth.indexes[lacks_truth]] = True
            cells = cells.take(is_given)
        given = np.bincount(cells.group, cells.number, layout.groups).astype(np.int64)

        by_reviewer = rows.reviewer.take(classes)
        if self.required:
            empty = np.count_nonzero(by_reviewer == EMPTY)
            layout.warnings.add(NO_GROUND_TRUTH, empty, examples=[self.name])
            cells = cells.take(self._is_counted(cells.truth, cells.predicted))
        reviewed = rows.count_reviewed(by_reviewer >= EMPTY)
        matrix = MatrixCounts.of(found, cells, reviewed, given)
        if self.in_headline and is_divided(reviewed[layout.group_places], given):
            matrix.teams = self._count_teams(layout, classes, size)
        return matrix

    def _count_teams(self, layout: BlockLayout, classes: Ints, size: int) -> TeamCounts:
        truth, predicted = layout.rows.truth.take(classes), layout.rows.predicted.take(classes)
        row, group = layout.rows.paired_rows(), layout.rows.pair_groups
        if not (is_counted := self._is_counted(truth, predicted)).all():
            # Where blanks are scattered, `compress` is several times quicker than a mask as index.
            row, group, truth, predicted = (
                column.compress(is_counted) for column in (row, group, truth, predicted)
            )
        members = look_up(layout.group_hashes, group)
        hashes, team = find_teams(row, members, int(layout.block.rows.sum()))
        return count_teams(hashes, team[row], (group, truth, predicted), layout.groups, size)

    def add_vote(self, block: Block, layout: BlockLayout, voters: Voters) -> Block:
        answers, classes, found, table = self._classify(layout)
        if not self._as_written and (aliases := self.aliases(found)):
            cleaned = FoundClasses(self, found, aliases, limit=limits.ANSWER_VALUES)
            # `NO_CLASS` indexes the last entry.
            recode = np.append(cleaned.table_from(found), NO_CLASS)
            classes, table, found = recode[classes], recode[table], cleaned.spellings
        votes = voters.versions.repeat(layout.block.version_rows) & self._is_answer(classes)
        winners = _commonest(
            layout.rows.block_row[votes], classes[votes], int(block.rows.sum()), self.size(found)
        )
        winners = winners[
            ranges(starts_of(block.rows)[voters.documents], block.rows[voters.documents])
        ]

        # The vote is written as a label of the winning class. `NO_CLASS` indexes the last entry.
        written = np.full(self.size(found) + 1, NOT_GIVEN)
        plainest = ((not is_plain(value), value) for value in answers.values)
        for _, code in sorted(zip(plainest, count(FIRST_VALUE)), reverse=True):
            written[table[code]] = code
        written[[EMPTY, NO_CLASS]] = EMPTY, NOT_GIVEN
        codes = concatenate([answers.codes, narrow(written)[winners]])
        voted = answers.with_codes(codes, lambda old: np.append(old, np.full(len(winners), np.nan)))
        return replace(block, answers=block.answers | {self.id: voted})

    def _is_answer(self, classes: Ints) -> Mask:
        """Mark the answers that can vote or agree. A blank can only if it is a class."""
        return classes >= EMPTY + (not self.empty_is_class)

    def _is_counted(self, truth: Ints, predicted: Ints) -> Mask:
        """Mark the pairs that count. A required question left empty has no ground truth."""
        return (truth >= EMPTY + self.required) & (predicted >= EMPTY)

    def _answers(self, layout: BlockLayout) -> Answers:
        if self.id in layout.block.answers:
            return layout.block.answers[self.id]
        return Answers([], np.full(layout.rows.answers, EMPTY, np.int8))

    def _classify(self, layout: BlockLayout) -> _Classified:
        """Give each answer its class, or the code that says why it has none."""
        answers, rows = self._answers(layout), layout.rows
        table, found = self.classify(
            answers.values, answers.codes, rows.reviewer.take(answers.codes)
        )
        if np.count_nonzero(unreadable := table[FIRST_VALUE:] == NO_CLASS):
            times = count_codes(answers.codes, len(table))[FIRST_VALUE:][unreadable].sum()
            layout.warnings.add(UNREADABLE_ANSWER, times, examples=[self.name])
        if not self._counts_blanks:
            table[table == EMPTY] = NO_CLASS
        classes = look_up(narrow(table), answers.codes)

        if answers.confidence is not None and self.options.min_confidence is not None:
            unsure = answers.confidence < self.options.min_confidence
            unsure[rows.reviewer.indexes] = False
            classes[unsure] = NO_CLASS
        if ignored := self.ignored_codes(found):
            classes[rows.reviewer.indexes[np.isin(rows.reviewer.take(classes), ignored)]] = LEFT_OUT
        if layout.kept:
            classes[rows.reviewer.indexes[~rows.reviewed_rows.take(layout.kept.rows)]] = LEFT_OUT
        return _Classified(answers, classes, found, table)


def _commonest(rows: Ints, classes: Ints, row_count: int, size: int) -> Ints:
    """Find each row's most common class. A tie, or no vote, gives `NO_CLASS`."""
    keys, votes = sum_by_key(rows * size + classes, row_count * size)
    rows, classes = np.divmod(keys, size)
    firsts = run_starts(rows)
    leads = votes == np.maximum.reduceat(votes, firsts).repeat(np.diff(firsts, append=len(rows)))
    winners = np.full(row_count, NO_CLASS)
    winners[rows[leads]] = classes[leads]
    winners[np.bincount(rows[leads], minlength=row_count) > 1] = NO_CLASS
    return winners
