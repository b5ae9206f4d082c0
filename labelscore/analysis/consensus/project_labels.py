"""All of a project's labels by question and label set, with their items numbered throughout.

A question's items are the project's rows, and a label set's are its documents.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from labelscore.analysis.consensus.cells import UNKNOWN
from labelscore.labels.answer_sets import EMPTY_LIST
from labelscore.labels.arrays import Floats, Ints, Mask, ints, narrow, starts_of
from labelscore.labels.block import EMPTY, FIRST_VALUE, REVIEWER, Block
from labelscore.scoring.classes import Spelling
from labelscore.scoring.pairs import Labels
from labelscore.scoring.run_labels import BlockLabels
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection
from labelscore.scoring.targets import Target


class Given(NamedTuple):
    """Labels, as an entry in each array. A labeler is their code in the counts, or `REVIEWER`."""

    item: Ints
    labeler: Ints
    classes: Ints
    # NaN where a label has none.
    confidence: Floats
    # A span's positions, and 0 for an answer.
    start: Ints
    end: Ints
    # Whether a correction set or confirmed it.
    is_corrected: Mask

    @classmethod
    def joined(cls, parts: Sequence["Given"]) -> "Given":
        """The labels of all these, laid end to end."""
        return cls._make(map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]

    def take(self, labels: Ints | Mask) -> "Given":
        """Only these labels."""
        columns: list[Any] = list(self)
        return Given(*(column[labels] for column in columns))


@dataclass(frozen=True)
class TargetLabels:
    """One question's or label set's labels."""

    target: Target
    found: list[Spelling]
    reviewer: Given
    labelers: Given
    # For each item, whether a correction decided it or a span in it.
    is_corrected: Mask
    # For each item, whether `--ignore-class` names its ground truth.
    is_ignored: Mask
    # For a label set, each document that someone had and who that is, the reviewer included.
    had_item: Ints
    had_by: Ints
    # By code, whether a labeler is a model.
    is_model: Mask

    @property
    def items(self) -> int:
        """How many items there are, labelled or not."""
        return len(self.is_corrected)

    def known_classes(self) -> Ints:
        """For each row of a question, the reviewer's class, or `UNKNOWN`."""
        known = np.full(self.items, UNKNOWN)
        known[self.reviewer.item] = self.reviewer.classes
        return known

    def without_vote(self) -> "TargetLabels":
        """Keep only the corrected items' ground truth, where the rest is `--majority`'s vote."""
        had = (self.had_by != REVIEWER) | self.is_corrected[self.had_item]
        reviewer = self.reviewer.take(self.is_corrected[self.reviewer.item])
        had_item, had_by = self.had_item[had], self.had_by[had]
        return replace(self, reviewer=reviewer, had_item=had_item, had_by=had_by)


class ProjectLabels(NamedTuple):
    """The labels by the index of their target."""

    targets: dict[int, TargetLabels]
    # By a block's first document, the number of its first row.
    first_rows: dict[int, int]


class _Part(NamedTuple):
    """What one block adds to `TargetLabels`."""

    given: Given
    is_corrected: Mask
    is_ignored: Mask
    had_item: Ints
    had_by: Ints


def active_labelers(scored_run: ScoredRun, selection: Selection) -> Selection:
    """Leave out labelers with no label at all, who would agree that everything is empty."""
    counts = scored_run.counts
    active = ints(id_ in counts.active for id_ in counts.labelers).astype(np.bool_)
    return replace(
        selection,
        labelers=selection.labelers & active,
        versions=selection.versions & active[counts.version_labeler],
    )


def load_labels(
    scored_run: ScoredRun,
    selection: Selection,
    matrices: Sequence[int],
    see_block: Callable[[Block, int], None] | None = None,
) -> ProjectLabels:
    """Load the selected labelers' labels on every item.

    Filters of items do not apply, since they must not change how a labeler is weighed. Each block
    is shown once to `see_block`, with the number of its first document.
    """
    documents = np.ones_like(selection.documents)
    whole = replace(selection, documents=documents, where=(), matrices=list(matrices))
    parts: dict[int, list[_Part]] = {matrix: [] for matrix in matrices}
    first_rows: dict[int, int] = {}
    rows = 0
    for part in scored_run.labels(whole) if matrices else ():
        if part.first_document not in first_rows:
            first_rows[part.first_document] = rows
            rows += int(part.block.rows.sum())
            if see_block:
                see_block(part.block, part.first_document)
        target = scored_run.targets[part.matrix]
        if target.unit == "row":
            parts[part.matrix].append(_of_rows(target, part, first_rows[part.first_document]))
        else:
            parts[part.matrix].append(_of_spans(target, part))
    joined = {matrix: _joined(scored_run, matrix, own) for matrix, own in parts.items() if own}
    return ProjectLabels(joined, first_rows)


def _of_rows(target: Target, part: BlockLabels, first_row: int) -> _Part:
    if target.section == "multi_answer" and not target.empty_is_class:
        part = _with_empty_lists(target, part)
    block, labels = part.block, part.labels
    row = starts_of(block.rows)[block.version_document][labels.version] + labels.start
    is_corrected = block.corrected_rows(target.id)
    is_ignored = np.zeros_like(is_corrected)
    is_ignored[labels.ignored_rows] = True
    nowhere = np.zeros(len(row), np.int8)
    given = _given(part, row + first_row, nowhere, nowhere, is_corrected[row])
    return _Part(given, is_corrected, is_ignored, ints(), ints())


def _with_empty_lists(target: Target, part: BlockLabels) -> BlockLabels:
    """Add the lists that were written as empty. They are answers, even where a blank is none."""
    block, labels, answers = part.block, part.labels, part.block.answers.get(target.id)
    if answers is None or EMPTY_LIST not in answers.values:
        return part
    codes = [code for code, one in enumerate(answers.values, FIRST_VALUE) if one == EMPTY_LIST]
    at = np.isin(answers.codes, codes).nonzero()[0]
    added = block.version_rows.cumsum().searchsorted(at, "right")
    version, row = (
        np.append(labels.version, added),
        np.append(labels.start, block.answer_rows()[at]),
    )
    confidence = labels.confidence
    if confidence is not None and answers.confidence is not None:
        confidence = np.append(confidence, answers.confidence[at])
    classes = np.append(labels.classes, np.full(len(at), EMPTY))
    labels = Labels(labels.found, version, classes, row, row, confidence)
    document, labeler = part.version_document[version], part.version_labeler[version]
    selected = part.version_selected[version]
    return replace(part, labels=labels, document=document, labeler=labeler, selected=selected)


def _of_spans(target: Target, part: BlockLabels) -> _Part:
    block, labels = part.block, part.labels
    is_corrected = np.zeros(len(block.documents), np.bool_)
    is_held = np.zeros(len(labels.start), np.bool_)
    if places := block.corrected.get(target.id):
        is_corrected[places.document] = True
        is_held = places.holds(block.version_document[labels.version], labels.start, labels.end)
    given = _given(part, part.document, labels.start, labels.end, is_held)
    had = (one[part.version_selected] for one in (part.version_document, part.version_labeler))
    return _Part(given, is_corrected, np.zeros_like(is_corrected), *had)


def _given(part: BlockLabels, item: Ints, start: Ints, end: Ints, is_corrected: Mask) -> Given:
    labels, confidence = part.labels, part.labels.confidence
    if confidence is None:
        confidence = np.full(len(item), np.nan, np.float16)
    given = Given(narrow(item), part.labeler, labels.classes, confidence, start, end, is_corrected)
    return given if part.selected.all() else given.take(part.selected)


def _joined(scored_run: ScoredRun, matrix: int, parts: list[_Part]) -> TargetLabels:
    given = Given.joined([part.given for part in parts])
    by_item = zip(*(part[1:] for part in parts), strict=True)
    is_corrected, is_ignored, had_item, had_by = map(np.concatenate, by_item)
    is_reviewers, counts = given.labeler == REVIEWER, scored_run.counts
    return TargetLabels(
        target=scored_run.targets[matrix],
        found=counts.matrices[matrix].found,
        reviewer=given.take(is_reviewers),
        labelers=given.take(~is_reviewers),
        is_corrected=is_corrected,
        is_ignored=is_ignored,
        had_item=had_item,
        had_by=had_by,
        is_model=np.array([id_ in scored_run.models for id_ in counts.labelers], np.bool_),
    )
