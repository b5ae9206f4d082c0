"""Every answer to a project's questions, reviewed or not, with its rows numbered throughout."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.lottery import hash_ids, keys_of
from labelscore.errors import quote
from labelscore.labels.arrays import Floats, Ints, Mask, concatenate, ints
from labelscore.labels.block import EMPTY, REVIEWER
from labelscore.scoring.classes import NO_CLASS
from labelscore.scoring.kinds.ratings import RatingTarget
from labelscore.scoring.kinds.rows import RowTarget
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


def load_rows(scored_run: ScoredRun, selection: Selection) -> ProjectRows:
    """Load every row, whatever the filters are, since they must not move the strata's edges."""
    counts = scored_run.counts
    targets = {
        index: target
        for index, target in enumerate(scored_run.targets)
        if isinstance(target, RowTarget) and not counts.matrices[index].fault
    }
    everything = replace(selection, documents=np.ones_like(selection.documents))
    parts: dict[int, list[QuestionRows]] = {index: [] for index in targets}
    selected, documents, first_row = [np.zeros(0, np.bool_)], [], 0
    fields, hashes = scored_run.selector.fields, []
    groups: dict[str, list[Ints]] = {
        one.name: [] for one in fields.listed if one.values and len(one.values) <= _MOST_GROUPS
    }
    for block in scored_run.answers(everything, targets):
        rows = len(block.document)
        hashes.append(hash_ids(block.block))
        for name, codes in groups.items():
            codes.append(fields.slices(block.block, name).rows)
        for index, answers in block.answers.items():
            target, is_reviewers = targets[index], block.labeler == REVIEWER
            truth = np.full(rows, NO_CLASS, np.int32)
            truth[block.row[is_reviewers]] = answers.classes[is_reviewers]
            if target.required:
                truth[truth == EMPTY] = NO_CLASS
            given = ~is_reviewers & (answers.classes >= EMPTY)
            confidence = None if answers.confidence is None else answers.confidence[given]
            own = (block.labeler[given], first_row + block.row[given], answers.classes[given])
            parts[index].append(QuestionRows(target, truth, *own, confidence))
        selected.append(block.kept & selection.documents[block.document])
        documents.append(block.document)
        first_row += rows
    questions = {index: _joined(scored_run, index, own) for index, own in parts.items() if own}
    document = concatenate(documents or [ints()])
    by_filter = {quote(name): concatenate(codes or [ints()]) for name, codes in groups.items()}
    if 1 < len(counts.documents) <= _MOST_GROUPS:
        by_filter["document"] = document
    key = keys_of(concatenate(hashes or [ints()]))
    return ProjectRows(questions, np.concatenate(selected), document, key, by_filter)


def _joined(scored_run: ScoredRun, index: int, parts: list[QuestionRows]) -> QuestionRows:
    confidence = None
    if any(part.confidence is not None for part in parts):
        confidence = np.concatenate(
            [
                np.full(len(part.row), np.nan) if part.confidence is None else part.confidence
                for part in parts
            ]
        )
    columns = ((part.truth, part.labeler, part.row, part.predicted) for part in parts)
    truth, labeler, row, predicted = map(concatenate, zip(*columns, strict=True))
    target, numbers = parts[0].target, None
    if isinstance(target, RatingTarget):
        numbers = target.numbers(scored_run.counts.matrices[index].found)
    return QuestionRows(target, truth, labeler, row, predicted, confidence, numbers)
