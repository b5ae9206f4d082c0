"""A label set: spans of text in a confusion matrix, in which the empty label is no class."""

from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from labelscore import limits
from labelscore.labels.arrays import Ints, Mask, ints
from labelscore.labels.block import EMPTY, REVIEWER, Block, Spans
from labelscore.labels.joining.versions import append_spans
from labelscore.models.header import LabelSet
from labelscore.models.options import Options
from labelscore.scoring.classes import Spelling, Vocabulary
from labelscore.scoring.counts import MatrixCounts
from labelscore.scoring.layout import BlockLayout, Voters
from labelscore.scoring.matrices import matrix_details
from labelscore.scoring.pairs import Labels, SpanPairs
from labelscore.scoring.scores import Cells, count_cells
from labelscore.scoring.span_pairing import SpanMatches, match_spans
from labelscore.scoring.span_votes import distinct_spans
from labelscore.scoring.targets import Target
from labelscore.scoring.teams import count_teams, find_teams, is_divided


class _Classified(NamedTuple):
    """One label set's spans in a block, without those that the options or filters drop."""

    spans: Spans
    found: list[Spelling]
    # The class code of each of the block's label codes.
    table: Ints


class SpanTarget(Target):
    """A label set."""

    kind = "label_set"
    unit = "document"
    section = "matrices"
    counts_empty = False

    def __init__(self, label_set: LabelSet, options: Options) -> None:
        super().__init__(label_set, Vocabulary(label_set.classes, options), options)

    def labels(self, layout: BlockLayout) -> Labels:
        spans, found, table = self._classify(layout)
        spans = spans.take(_distinct(spans.version, spans, table)[0])
        classes = table[spans.codes]
        return Labels(found, spans.version, classes, spans.start, spans.end, spans.confidence)

    def pair(self, layout: BlockLayout) -> SpanPairs:
        classified = self._classify(layout)
        # Analyses pair by overlap unasked, so they must not refuse a project that was counted.
        matches, truth, predicted = self._match(layout, classified, None)
        spans, confidence = classified.spans, classified.spans.confidence
        if confidence is not None:
            confidence = np.append(confidence, np.nan)[matches.predicted_span]
        return SpanPairs(
            found=classified.found,
            version=layout.compared[matches.compared],
            truth=truth,
            predicted=predicted,
            confidence=confidence,
            truth_span=matches.truth_span,
            predicted_span=matches.predicted_span,
            start=spans.start,
            end=spans.end,
        )

    def count(self, layout: BlockLayout) -> MatrixCounts:
        classified = self._classify(layout)
        matches, truth, predicted = self._match(layout, classified, limits.OVERLAPS)
        group = layout.version_groups[matches.compared]
        classes = range(self.size(classified.found))
        cells = count_cells(group, truth, predicted, layout.groups, classes)
        weights = np.ones(len(layout.block.documents), np.int64)
        reviewed, given = layout.count_documents(weights, layout.block.was_given(self.id))
        matrix = MatrixCounts.of(classified.found, cells, reviewed, given)
        # Spans belong to whole documents, so only a slice can be divided.
        if is_divided(reviewed[layout.group_places], given):
            had = layout.block.was_given(self.id)[layout.compared]
            members = layout.documents[had], layout.group_hashes[layout.version_groups[had]]
            hashes, team = find_teams(*members, len(weights))
            team, labels = team[layout.documents[matches.compared]], (group, truth, predicted)
            matrix.teams = count_teams(hashes, team, labels, layout.groups, len(classes))
        return matrix

    def add_vote(self, block: Block, layout: BlockLayout, voters: Voters) -> Block:
        spans, _, table = self._classify(layout)
        voting = voters.versions & layout.block.was_given(self.id)
        spans = spans.take(voting[spans.version])
        spans = spans.take(_distinct(spans.version, spans, table)[0])
        version_document = layout.block.version_document
        document = version_document[spans.version]
        firsts, votes = _distinct(document, spans, table)
        won = firsts[2 * votes > np.bincount(version_document[voting])[document[firsts]]]
        if not len(won):
            return block

        reviewers = len(version_document) + voters.documents.searchsorted(document[won])
        added = replace(spans.take(won), version=reviewers, confidence=None)
        voted = append_spans(block.spans[self.id], added)
        return replace(block, spans=block.spans | {self.id: voted})

    def details(self, found: list[Spelling], cells: Cells) -> dict[str, Any]:
        masks = self.averaged(found), self.unrecognized(found)
        return matrix_details(*self.classes(found), cells, *masks)

    def _classify(self, layout: BlockLayout) -> _Classified:
        block = layout.block
        spans = block.spans.get(self.id) or Spans([], ints(), ints(), ints(), ints())
        by_reviewer = block.version_labeler[spans.version] == REVIEWER
        table, found = self.classify(spans.values, spans.codes, spans.codes[by_reviewer])

        dropped: list[Mask] = []
        if spans.confidence is not None and self.options.min_confidence is not None:
            dropped.append((spans.confidence < self.options.min_confidence) & ~by_reviewer)
        if ignored := self.ignored_codes(found):
            dropped.append(np.isin(table, ignored)[spans.codes])
        if layout.kept:
            dropped.append(~layout.kept.documents[block.version_document][spans.version])
        if dropped:
            spans = spans.take(~np.any(dropped, axis=0))

        if self.options.trims:
            spans = layout.trimmed(spans)
        return _Classified(spans, found, table)

    def _match(
        self, layout: BlockLayout, classified: _Classified, most_overlaps: int | None
    ) -> tuple[SpanMatches, Ints, Ints]:
        """Which spans meet, and the two class codes of each match."""
        spans, found, table = classified
        ranks = _rank_by_id(table, self.classes(found)[0])
        match, warnings = self.options.match, layout.warnings
        matches = match_spans(layout, spans, ranks, match, warnings, most_overlaps)
        if self.id in layout.block.not_given:
            was_given = layout.block.was_given(self.id)[layout.compared]
            matches = SpanMatches._make(column[was_given[matches.compared]] for column in matches)
        # `NO_SPAN` indexes the last entry.
        classes = np.append(table[spans.codes], EMPTY)
        return matches, classes[matches.truth_span], classes[matches.predicted_span]


def _rank_by_id(table: Ints, ids: list[str]) -> Ints:
    """For each label code, its class's place in order of id, which is below `len(table)`."""
    classes = table.tolist()
    ordered = sorted(set(classes), key=ids.__getitem__)
    places = {code: place for place, code in enumerate(ordered)}
    return ints(map(places.__getitem__, classes))


def _distinct(owner: Ints, spans: Spans, table: Ints) -> tuple[Ints, Ints]:
    """One index for each owner's distinct position and class, and how many spans have it."""
    return distinct_spans(owner, spans.start, spans.end, table[spans.codes])
