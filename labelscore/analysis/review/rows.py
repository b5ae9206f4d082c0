"""Every answer to a project's questions, reviewed or not, with its rows numbered throughout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.lottery import hash_ids, keys_of
from labelscore.errors import quote
from labelscore.labels.arrays import Floats, Ints, Mask, concatenate, ints, starts_of
from labelscore.labels.block import EMPTY, REVIEWER
from labelscore.scoring.classes import NO_CLASS
from labelscore.scoring.kinds.ratings import RatingTarget
from labelscore.scoring.kinds.rows import RowTarget
from labelscore.scoring.run_labels import BlockAnswers
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

# With more values than this, a review has too few rows of each to show that it favoured some.
_MOST_GROUPS = 50


@dataclass(frozen=True)
class QuestionRows:
    """One question's ground truth by row, and an entry for each answer of a labeler."""

    target: RowTarget
    # `NO_CLASS` on an unreviewed row, and `LEFT_OUT` on one that was reviewed and does not count.
    truth: Ints
    labeler: Ints
    row: Ints
    predicted: Ints
    # NaN where an answer has none. None if no answer has one.
    confidence: Floats | None
    # For ratings, the number that each class code stands for.
    numbers: Floats | None = None

    @property
    def is_reviewed(self) -> Mask:
        """For each row, whether the reviewer answered this question."""
        is_reviewed: Mask = self.truth != NO_CLASS
        return is_reviewed

    def answered_rows(self, labelers: Mask | None = None) -> Mask:
        """For each row, whether any of these labelers had it. By default, whether anyone did."""
        rows = self.row if labelers is None else self.row[labelers[self.labeler]]
        return np.bincount(rows, minlength=len(self.truth)) > 0

    def take(self, rows: Ints) -> "QuestionRows":
        """Only these rows, numbered in the order given."""
        place = np.full(len(self.truth), -1)
        place[rows] = np.arange(len(rows))
        kept = (place[self.row] >= 0).nonzero()[0]
        # In a fixed order, sums of the answers round alike however the table was divided.
        kept = kept[np.lexsort((place[self.row[kept]], self.labeler[kept]))]
        return replace(
            self,
            truth=self.truth[rows],
            labeler=self.labeler[kept],
            row=place[self.row[kept]],
            predicted=self.predicted[kept],
            confidence=None if self.confidence is None else self.confidence[kept],
        )


class ProjectRows(NamedTuple):
    """All of a project's rows, and which of them the filters select."""

    # By the index of the question among the run's targets.
    questions: dict[int, QuestionRows]
    selected: Mask
    # For each row, its document's code in the counts.
    document: Ints
    # For each row, the number from which its tickets are made.
    key: Ints
    # What a filter may have drawn a sample by: the document and each field, with each row's code.
    groups: dict[str, Ints]

    def take(self, rows: Ints) -> "ProjectRows":
        """Only these rows, numbered in the order given."""
        questions = {index: question.take(rows) for index, question in self.questions.items()}
        groups = {name: codes[rows] for name, codes in self.groups.items()}
        columns = (self.selected[rows], self.document[rows], self.key[rows])
        return ProjectRows(questions, *columns, groups)

    def asked(self, question: int) -> Mask:
        """For each row, whether it is selected and any labeler answered this question."""
        return self.selected & self.questions[question].answered_rows()


def load_rows(scored_run: ScoredRun, selection: Selection) -> ProjectRows:
    """Load every row, whatever the filters are, since they must not move the strata's edges."""
    everything = replace(selection, documents=np.ones_like(selection.documents))
    parts = [
        rows_of(scored_run, selection, block, hash_ids(block.block))
        for block in scored_run.answers(everything, questions_of(scored_run))
    ]
    if not parts:
        return ProjectRows({}, np.zeros(0, np.bool_), ints(), ints(), {})
    project = join_rows(parts)
    return project._replace(key=keys_of(project.key))


def questions_of(scored_run: ScoredRun) -> dict[int, RowTarget]:
    """The questions that could be scored, by their index among the run's targets."""
    return {
        index: target
        for index, target in enumerate(scored_run.targets)
        if isinstance(target, RowTarget) and not scored_run.counts.matrices[index].fault
    }


def rows_of(
    scored_run: ScoredRun, selection: Selection, block: BlockAnswers, key: Ints
) -> ProjectRows:
    """The rows of one block or piece, which are given these keys."""
    counts, fields, questions = scored_run.counts, scored_run.selector.fields, {}
    is_reviewers = block.labeler == REVIEWER
    for index, target in questions_of(scored_run).items():
        answers, truth = block.answers[index], np.full(len(key), NO_CLASS, np.int32)
        truth[block.row[is_reviewers]] = answers.classes[is_reviewers]
        if target.required:
            truth[truth == EMPTY] = NO_CLASS
        given = ~is_reviewers & (answers.classes >= EMPTY)
        own = (block.labeler[given], block.row[given], answers.classes[given])
        confidence = None if answers.confidence is None else answers.confidence[given]
        found = counts.matrices[index].found
        numbers = target.numbers(found) if isinstance(target, RatingTarget) else None
        questions[index] = QuestionRows(target, truth, *own, confidence, numbers)
    groups = {
        quote(one.name): fields.slices(block.block, one.name).rows
        for one in fields.listed
        if one.values and len(one.values) <= _MOST_GROUPS
    }
    if 1 < len(counts.documents) <= _MOST_GROUPS:
        groups["document"] = block.document
    selected = block.kept & selection.documents[block.document]
    return ProjectRows(questions, selected, block.document, key, groups)


def join_rows(parts: Sequence[ProjectRows]) -> ProjectRows:
    """Lay the rows of one or more parts end to end."""
    return ProjectRows(
        {at: _joined([part.questions[at] for part in parts]) for at in parts[0].questions},
        np.concatenate([part.selected for part in parts]),
        concatenate([part.document for part in parts]),
        concatenate([part.key for part in parts]),
        {name: concatenate([part.groups[name] for part in parts]) for name in parts[0].groups},
    )


def _joined(parts: list[QuestionRows]) -> QuestionRows:
    confidence = None
    if any(part.confidence is not None for part in parts):
        confidence = np.concatenate(
            [
                np.full(len(part.row), np.nan) if part.confidence is None else part.confidence
                for part in parts
            ]
        )
    firsts = starts_of(ints(len(part.truth) for part in parts))
    columns = (
        (part.truth, part.labeler, first + part.row.astype(np.int64), part.predicted)
        for part, first in zip(parts, firsts, strict=True)
    )
    truth, labeler, row, predicted = map(concatenate, zip(*columns, strict=True))
    return QuestionRows(
        parts[0].target, truth, labeler, row, predicted, confidence, parts[0].numbers
    )
