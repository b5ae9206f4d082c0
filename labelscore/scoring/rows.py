"""Pairing the answers to a question."""

import numpy as np

from labelscore.errors import InputError
from labelscore.labels.arrays import Ints, ranges, starts_of
from labelscore.labels.block import EMPTY, NOT_GIVEN, REVIEWER, Answers, Block
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.scoring.axes import NO_CLASS, Axis
from labelscore.scoring.pairs import RowPairs

NO_GROUND_TRUTH = WarningKind(
    "no_ground_truth",
    "The reviewer left a required question empty, so those rows are left out of it. "
    "Rows: {count}, in {examples}.",
)


class RowLayout:
    """Which of a block's answers face each other. It is the same for every question."""

    def __init__(self, block: Block, compared: Ints, reviewer_versions: Ints) -> None:
        self._block = block
        self._compared = compared
        rows = block.version_rows
        firsts, counts = starts_of(rows), rows[compared]
        self._length = int(rows.sum())
        self._version = compared.repeat(counts)
        self._row = ranges(np.zeros_like(counts), counts)
        self._predicted_at = self._row + firsts[compared].repeat(counts)
        reviewers = reviewer_versions[block.version_document[compared]]
        self._truth_at = self._row + firsts[reviewers].repeat(counts)
        self._reviewers = (block.version_labeler == REVIEWER).nonzero()[0]
        self._reviewer_at = ranges(firsts[self._reviewers], rows[self._reviewers])

    def pair(self, axis: Axis, warnings: Warnings) -> RowPairs:
        answers = self._block.answers.get(axis.id) or Answers([], np.full(self._length, EMPTY))
        if answers.fault:
            raise InputError(answers.fault)
        reviewer_codes = answers.codes[self._reviewer_at]
        table, found = axis.classify(answers.values, answers.codes, reviewer_codes)
        classes = table.take(answers.codes)
        truth, predicted = classes.take(self._truth_at), classes.take(self._predicted_at)
        least_truth = EMPTY
        if axis.required:
            least_truth = EMPTY + 1
            warnings.add(
                NO_GROUND_TRUTH, int((reviewer_codes == EMPTY).sum()), examples=[axis.name]
            )
        keep = (truth >= least_truth) & (predicted != NO_CLASS)
        if keep.all():
            return RowPairs(found, self._version, truth, predicted, self._row)
        return RowPairs(found, self._version[keep], truth[keep], predicted[keep], self._row[keep])

    def answers_given(self, questions: int) -> tuple[Ints, Ints]:
        """For each document its reviewed answers; for each compared version, those it was given."""
        block = self._block
        reviewer_documents = block.version_document[self._reviewers]
        rows = block.rows[reviewer_documents]
        reviewed = np.zeros(len(block.documents), np.int64)
        reviewed[reviewer_documents] = rows * questions
        given = block.version_rows * questions
        for answers in block.answers.values():
            if (absent := answers.codes == NOT_GIVEN).any():
                documents = reviewer_documents.repeat(rows)[absent[self._reviewer_at]]
                reviewed -= np.bincount(documents, minlength=len(reviewed))
                either = absent[self._truth_at] | absent[self._predicted_at]
                given -= np.bincount(self._version[either], minlength=len(given))
        return reviewed, given[self._compared]
