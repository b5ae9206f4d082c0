"""Which of a block's labels are compared with which, and the groups that they are counted by."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from labelscore.labels.arrays import Ints, Mask, Picks, look_up, narrow_range, starts_of
from labelscore.labels.block import REVIEWER, Block, Spans
from labelscore.labels.characters import Characters
from labelscore.labels.sentence_contents import texts_of
from labelscore.labels.warnings import Decision, Warnings
from labelscore.scoring.scores import Cells, count_cells, join_cells
from labelscore.scoring.teams import labeler_hashes

TRIMMED_SPAN = Decision(
    "trimmed_span",
    "White space at the edges of spans is dropped. Spans: {count} ({share}).",
    undo={"trim": False},
    confirm={"trim": True},
)

# From this mean length on, versions are quicker to count one at a time than all together.
_LONG_VERSION = 1 << 15


class KeptItems(NamedTuple):
    """Which of a block's rows a filter keeps, and which documents it keeps as a whole."""

    rows: Mask
    documents: Mask


class Slices(NamedTuple):
    """The slice of each of a block's rows and documents, as a code below `size`."""

    rows: Ints
    documents: Ints
    size: int


class Voters(NamedTuple):
    """Who votes on a block's ground truth."""

    versions: Mask
    # The documents that have a voter, in order. Each gets a reviewer's version.
    documents: Ints


class BlockLayout:
    """The indexes into a block that all targets share. It also gathers their warnings.

    Labels are counted by version, and reviewed items by document. With `slices`, labels are
    counted by labeler and slice instead, and reviewed items by slice.
    """

    def __init__(
        self, block: Block, kept: KeptItems | None = None, slices: Slices | None = None
    ) -> None:
        self.block = block
        self.kept = kept
        self.slices = slices
        self.warnings = Warnings()
        reviewer_versions = block.reviewer_versions()
        self.is_reviewed: Mask = reviewer_versions >= 0
        is_labelers = block.version_labeler != REVIEWER
        compared = (self.is_reviewed[block.version_document] & is_labelers).nonzero()[0]
        # The labelers' versions of reviewed documents, in order of document. For each of them
        # follow its document and the reviewer's version of that.
        self.compared = compared[block.version_document[compared].argsort(kind="stable")]
        self.documents = block.version_document[self.compared]
        self.reviewers = reviewer_versions[self.documents]
        # How many groups the labels are counted by, and how many the reviewed items are.
        self.groups = len(block.labelers) * slices.size if slices else len(self.compared)
        self.item_groups = slices.size if slices else len(block.documents)

    @cached_property
    def rows(self) -> "RowLayout":
        """The indexes that pair each labeler's answers with the reviewer's."""
        return RowLayout(self)

    @cached_property
    def version_groups(self) -> Ints:
        """The group of each compared version, for labels that belong to a whole document."""
        if not self.slices:
            return np.arange(len(self.compared))
        labelers = self.block.version_labeler[self.compared].astype(np.int64)
        groups: Ints = labelers * self.slices.size + self.slices.documents[self.documents]
        return groups

    @cached_property
    def group_places(self) -> Ints:
        """For each group, the document or slice that its reviewed items are counted by."""
        return np.arange(self.groups) % self.slices.size if self.slices else self.documents

    @cached_property
    def group_hashes(self) -> Ints:
        """For each group, the hash of its labeler."""
        hashes = labeler_hashes(self.block.labelers)
        if self.slices:
            return hashes.repeat(self.slices.size)
        return look_up(hashes, self.block.version_labeler[self.compared])

    def count_documents(self, weights: Ints, versions: Mask | None = None) -> tuple[Ints, Ints]:
        """Add up the weights of whole documents: those reviewed, and those given, by group.

        With `versions`, only those were given their document.
        """
        weights = weights * self.is_reviewed * (self.kept.documents if self.kept else 1)
        given = weights[self.documents] * (1 if versions is None else versions[self.compared])
        if not self.slices:
            return weights, given
        reviewed = np.bincount(self.slices.documents, weights, self.item_groups)
        by_group = np.bincount(self.version_groups, given, self.groups)
        return reviewed.astype(np.int64), by_group.astype(np.int64)

    def trimmed(self, spans: Spans) -> Spans:
        """Drop the white space at the edges of some of the block's spans."""
        if not self._characters.lengths.any():
            return spans
        document = self.block.version_document[spans.version]
        changed, start, end = self._characters.trim(document, spans.start, spans.end)
        with_text = np.count_nonzero(self._characters.lengths[document])
        self.warnings.decide(TRIMMED_SPAN, len(changed), out_of=with_text)
        if len(changed):
            spans = spans.copy_positions()
            spans.start[changed], spans.end[changed] = start, end
        return spans

    @cached_property
    def _characters(self) -> Characters:
        return Characters([text or "" for text in texts_of(self.block.contents)])


class RowLayout:
    """The indexes that pair labelers' answers with the reviewer's, for any question."""

    def __init__(self, layout: BlockLayout) -> None:
        block = self._block = layout.block
        self._compared, self._slices, self._groups = layout.compared, layout.slices, layout.groups
        self._documents = layout.documents
        self._lengths = lengths = block.version_rows
        firsts = starts_of(lengths)
        self.answers = int(lengths.sum())

        reviewers = (block.version_labeler == REVIEWER).nonzero()[0]
        self._reviewed_documents = block.version_document[reviewers]
        # The reviewer's answers.
        self.reviewer = Picks(firsts[reviewers], lengths[reviewers])

        # For each pair: the labeler's answer, and the reviewer's.
        self._pairs = lengths[layout.compared]
        self.predicted = Picks(firsts[layout.compared], self._pairs)
        self._offsets = self.predicted.take(self.row) if block.assigned else None
        self.truth = Picks(firsts[layout.reviewers], self._pairs, self._offsets)

    @cached_property
    def reviewed_rows(self) -> Picks:
        """The rows of the reviewer's answers, among all those of the block."""
        documents = self._reviewed_documents
        return Picks(self._first_rows[documents], self._block.rows[documents])

    @cached_property
    def _paired_rows(self) -> Picks:
        return Picks(self._first_rows[self._documents], self._pairs, self._offsets)

    @cached_property
    def _first_rows(self) -> Ints:
        return starts_of(self._block.rows)

    @cached_property
    def row(self) -> Ints:
        """For each answer, its row within its document."""
        return self._block.answer_rows()

    @cached_property
    def version(self) -> Ints:
        """For each answer, its version."""
        return np.arange(len(self._lengths)).repeat(self._lengths)

    @cached_property
    def block_row(self) -> Ints:
        """For each answer, its row among all those of the block."""
        return self.row + self._first_rows[self._block.version_document].repeat(self._lengths)

    @cached_property
    def unreviewed(self) -> Mask:
        """Marks the reviewer's blanks that left a labeler's answer with no ground truth."""
        return np.zeros(self.answers, np.bool_)

    @cached_property
    def pair_groups(self) -> Ints:
        """For each pair, the group that it is counted in."""
        codes = narrow_range(self._groups)
        if not self._slices:
            return codes.repeat(self._pairs)
        firsts = codes[:: self._slices.size][self._block.version_labeler[self._compared]]
        groups: Ints = firsts.repeat(self._pairs)
        groups += self._paired_rows.take(self._slices.rows)
        return groups

    def count_pairs(self, classes: Ints, codes: range) -> Cells:
        """Count all pairs into cells by group. `classes` has one of `codes` for each answer."""
        are_long = self.answers > _LONG_VERSION * len(self._lengths)
        if self._slices or self._block.assigned or not are_long:
            truth, predicted = self.truth.take(classes), self.predicted.take(classes)
            return count_cells(self.pair_groups, truth, predicted, self._groups, codes)
        # Each version is a group, so its answers are counted where they lie, with no copy.
        versions = zip(
            self.truth.stretches(classes), self.predicted.stretches(classes), strict=True
        )
        parts = (count_cells(None, truth, predicted, 1, codes) for truth, predicted in versions)
        return join_cells([one.regrouped(one.group + group) for group, one in enumerate(parts)])

    def paired_rows(self) -> Ints:
        """For each pair, its row among all those of the block."""
        return self._paired_rows.indexes

    def count_reviewed(self, is_reviewed: Mask) -> Ints:
        """Add up which of the reviewer's answers are ground truth, by document or by slice."""
        if self._slices:
            slices = self.reviewed_rows.take(self._slices.rows)
            return np.bincount(slices[is_reviewed], minlength=self._slices.size)
        documents, rows = self._reviewed_documents, self._block.rows
        reviewed = np.zeros(len(rows), np.int64)
        reviewed[documents] = rows[documents]
        if np.count_nonzero(is_reviewed) < len(is_reviewed):
            missing = documents.repeat(rows[documents])[~is_reviewed]
            reviewed -= np.bincount(missing, minlength=len(rows))
        return reviewed
