"""A block: some documents' labels as integer codes.

A block stands alone. It keeps each label as it was written, so it can be read and stored before
its project's header is known, and on a different machine from its neighbours.
"""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from labelscore.labels.answer_sets import UNREADABLE
from labelscore.labels.arrays import Floats, Ints, Mask, concatenate, narrow, ranges, starts_of
from labelscore.labels.corrected import Corrected
from labelscore.labels.joining.placement import Misplaced, Placement
from labelscore.labels.metadata import NO_VALUE, MetadataColumn
from labelscore.labels.texts import Texts
from labelscore.labels.tokens import Tokens
from labelscore.labels.warnings import Warnings

# Codes with a fixed meaning. Code `FIRST_VALUE + i` stands for `values[i]`.
EMPTY = 0
NOT_GIVEN = 1
FIRST_VALUE = 2

# The reviewer, in `Block.version_labeler`.
REVIEWER = -1


class Answers(Struct):
    """One question's answers: every row of the first version, then of the second, and so on."""

    values: list[str]
    codes: Ints
    # Why these cannot be single answers. That matters only if the question takes one.
    fault: str | None = None
    # One for each code, NaN where there is none. None if no answer has one.
    confidence: Floats | None = None
    # With two classes, the other one's probability, or NaN where only the confidence was given.
    # It is kept since 1 minus a confidence near 1 has lost the digits that rank the answers.
    complement: Floats | None = None
    # The name of their column, where there was only one. It may name the class of probabilities.
    column: str | None = None

    def __post_init__(self) -> None:
        # Answers that a fault kept from being coded must not pass for empty ones.
        if self.fault and not self.values:
            self.values, self.codes = [UNREADABLE], np.full(len(self.codes), FIRST_VALUE)

    def take(self, rows: Ints | Mask) -> "Answers":
        """Only these rows, with their confidences."""
        return self.with_codes(self.codes[rows], lambda numbers: numbers[rows])

    def with_codes(self, codes: Ints, arrange: Callable[[Floats], Floats]) -> "Answers":
        """The answers with other rows. `arrange` makes the same rows of a column of confidences."""
        confidence, complement = (
            None if numbers is None else arrange(numbers)
            for numbers in (self.confidence, self.complement)
        )
        return replace(self, codes=codes, confidence=confidence, complement=complement)

    def with_used_values(self) -> "Answers":
        """The same answers, without the values that no row has."""
        is_used = np.bincount(self.codes, minlength=FIRST_VALUE) > 0
        is_used[:FIRST_VALUE] = True
        values = [self.values[index] for index in is_used[FIRST_VALUE:].nonzero()[0].tolist()]
        return replace(self, values=values, codes=narrow(is_used.cumsum() - 1)[self.codes])

    def both_sides(self) -> tuple[Floats, Floats]:
        """Each answer's probability, and that of the other of two classes. NaN is unknown."""
        own = np.full(len(self.codes), np.nan) if self.confidence is None else self.confidence
        if self.complement is None:
            return own, 1 - own
        return own, np.where(np.isnan(self.complement), 1 - own, self.complement)


class Spans(Struct):
    """One label set's spans, in order of version."""

    values: list[str]
    codes: Ints
    version: Ints
    start: Ints
    end: Ints
    # One for each span, NaN where there is none. None if no span has one.
    confidence: Floats | None = None

    def take(self, spans: Ints | Mask) -> "Spans":
        """Only these spans, with their confidences."""
        columns = (self.codes, self.version, self.start, self.end)
        codes, version, start, end = (column[spans] for column in columns)
        confidence = None if self.confidence is None else self.confidence[spans]
        return Spans(self.values, codes, version, start, end, confidence)

    def copy_positions(self) -> "Spans":
        """The same spans, with a `start` and an `end` that can be changed in place."""
        return replace(self, start=self.start.copy(), end=self.end.copy())


class Content(Struct):
    """What one document says, apart from its labels."""

    text: str | None = None
    tokens: Tokens | None = None
    rows: list[str | None] | Texts | None = None
    row_ids: list[str] | Texts | None = None
    # By label set, the places where the reviewer left a conflict and no span is counted.
    unresolved: dict[str, list[tuple[int, int]]] | None = None
    # The spans whose own words are not at their positions.
    misplaced: list[Misplaced] | None = None


class AssignedRows(Struct):
    """The rows that a block's first versions hold, where a crowd was given a few rows each.

    The reviewer's version holds every row of its document, and so does any version after these.
    """

    # How many rows each of these versions holds.
    counts: Ints
    # Those rows, from 0 within their document: the first version's in order, then the second's.
    rows: Ints


class Piece(Struct):
    """What a block has if it is only some consecutive items of a large table.

    It is read without the rows before it, so it numbers its lines and rows from 1.
    """

    # How many lines and rows of the file it takes up. They are 0 if its numbers are the file's.
    lines: int
    rows: int
    # What was said of its own lines, such as that some are short.
    warnings: Warnings
    # Some labels from all over the table, which may show what this piece alone does not.
    sample: "Block | None" = None
    # The name of its file, if the table has several.
    file: str = ""
    # Whether it was taken for UTF-8. None if it is ASCII, or if its encoding was known.
    is_utf8: bool | None = None


class Block(Struct):
    """Some documents, with every version of their labels."""

    # One entry for each document.
    documents: list[str]
    names: list[str]
    rows: Ints
    contents: Sequence[Content]
    # Ids and names. A labeler's code is its place here.
    labelers: dict[str, str]
    # One entry for each version: one person's or model's labels on one document.
    version_document: Ints
    version_labeler: Ints
    # By question and label set. One that is absent is empty throughout.
    answers: dict[str, Answers]
    spans: dict[str, Spans]
    warnings: Warnings
    # For each labeler whose predictions were joined in: how many of them found their place.
    joined: dict[str, int] = {}
    # Metadata by field. Rows are those of the first document, then of the second, and so on.
    meta: dict[str, MetadataColumn] = {}
    row_meta: dict[str, MetadataColumn] = {}
    # None where every version holds all the rows of its document.
    assigned: AssignedRows | None = None
    # The labelers whose versions the source marks as a model's, or that were joined in.
    models: list[str] = []
    # By label set, the labelers who were not given it, although they have versions.
    not_given: dict[str, list[str]] = {}
    # Set if it is a table, which declares neither the kind of its cells nor what a blank means.
    # A long table has a line for each label, so its blanks were written on purpose.
    table: Literal["wide", "long"] | None = None
    # Each row's place in the table, unless the rows are in its order.
    table_rows: Ints | None = None
    # The number that a spreadsheet shows beside each row. Only a table with no ids needs them.
    file_rows: Ints | None = None
    # The models that sent predictions for single batches. For each, the rows of a table or else
    # the documents on which those outrank its predictions for the whole project.
    final_items: dict[str, Ints] = {}
    # Set only on a block of predictions.
    placement: Placement | None = None
    # By question and label set, where corrections were applied. Only a joined block has any.
    corrected: dict[str, Corrected] = {}
    piece: Piece | None = None

    @property
    def version_rows(self) -> Ints:
        """How many rows each version holds."""
        rows: Ints = self.rows[self.version_document]
        if self.assigned:
            rows[: len(self.assigned.counts)] = self.assigned.counts
        return rows

    def answer_rows(self) -> Ints:
        """For each answer to a question, its row within its document."""
        assigned = self.assigned
        whole = self.version_rows[len(assigned.counts) if assigned else 0 :]
        rows = ranges(np.zeros_like(whole), whole)
        return concatenate([assigned.rows, rows]) if assigned else rows

    def keep_versions(self, keep: Mask) -> "Block":
        """The block with only these versions."""
        keep_rows = keep.repeat(self.version_rows)
        renumbered = keep.cumsum() - 1

        def kept(spans: Spans) -> Spans:
            taken = spans.take(keep[spans.version])
            return replace(taken, version=renumbered[taken.version])

        assigned = self.assigned and AssignedRows(
            self.version_rows[keep], self.answer_rows()[keep_rows]
        )
        return replace(
            self,
            assigned=assigned,
            version_document=self.version_document[keep],
            version_labeler=self.version_labeler[keep],
            answers={key: answers.take(keep_rows) for key, answers in self.answers.items()},
            spans={key: kept(spans) for key, spans in self.spans.items()},
        )

    def with_rows(self, rows: Ints) -> "Block":
        """Give rows, all of them empty, to documents that have none."""
        widened_block = replace(self, rows=rows)
        had_rows = (self.version_rows > 0).repeat(widened_block.version_rows)

        def widened(answers: Answers) -> Answers:
            at = np.where(had_rows, had_rows.cumsum() - 1, -1)
            codes = np.append(answers.codes, EMPTY)[at]
            return answers.with_codes(codes, lambda numbers: np.append(numbers, np.nan)[at])

        def widened_metadata(column: MetadataColumn) -> MetadataColumn:
            codes = np.full(int(rows.sum()), NO_VALUE)
            codes[(self.rows > 0).repeat(rows)] = column.codes
            return MetadataColumn(column.values, codes)

        return replace(
            widened_block,
            answers={key: widened(answers) for key, answers in self.answers.items()},
            row_meta={name: widened_metadata(column) for name, column in self.row_meta.items()},
        )

    def without_text(self) -> "Block":
        """The block with its labels and ids, and none of its documents' words."""
        contents = [replace(content, text=None, rows=None) for content in self.contents]
        placement = self.placement and self.placement.without_text()
        return replace(self, contents=contents, placement=placement)

    def was_given(self, label_set: str) -> Mask:
        """For each version, whether its labeler was given this label set."""
        lacking = self.not_given.get(label_set, ())
        # `REVIEWER` indexes the last entry, and goes by a blank id.
        by_labeler = np.array([id_ not in lacking for id_ in [*self.labelers, ""]])
        return by_labeler[self.version_labeler]

    def corrected_rows(self, question: str) -> Mask:
        """For each of the block's rows, whether a correction set or confirmed its ground truth."""
        is_corrected = np.zeros(int(self.rows.sum()), np.bool_)
        if places := self.corrected.get(question):
            is_corrected[starts_of(self.rows)[places.document] + places.start] = True
        return is_corrected

    def reviewer_versions(self) -> Ints:
        """For each document, the reviewer's version, or -1."""
        versions = np.full(len(self.documents), -1)
        found = (self.version_labeler == REVIEWER).nonzero()[0]
        versions[self.version_document[found]] = found
        return versions
