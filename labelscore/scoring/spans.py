"""Pairing the spans of a label set."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from labelscore.labels.arrays import (
    Ints,
    concatenate,
    ints,
    number_keys,
    ranges,
    run_starts,
    starts_of,
)
from labelscore.labels.block import EMPTY, REVIEWER, Block, Spans
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.options import Options
from labelscore.scoring.axes import Axis
from labelscore.scoring.overlap import Side, pair_overlapping
from labelscore.scoring.pairs import NO_SPAN, SpanPairs
from labelscore.scoring.white_space import SpanTrimmer

REPEATED_SPAN = WarningKind(
    "repeated_span", "Exact repeats of a span, which count once: {count}, in {examples}."
)

_NO_SPANS = Spans([], ints(), ints(), ints(), ints())


class _Unpaired(NamedTuple):
    """One side's spans. A key orders them by compared version, position and class id."""

    key: Ints
    span: Ints

    def without(self, indexes: Ints) -> "_Unpaired":
        keep = np.ones(len(self.key), np.bool_)
        keep[indexes] = False
        rest = keep.nonzero()[0]
        return _Unpaired(self.key[rest], self.span[rest])


class SpanLayout:
    """Which of a block's versions face each other. It is the same for every label set."""

    def __init__(self, block: Block, compared: Ints, reviewer_versions: Ints) -> None:
        self._block = block
        self._compared = compared
        self._reviewers = reviewer_versions[block.version_document[compared]]

    @cached_property
    def _trimmer(self) -> SpanTrimmer:
        return SpanTrimmer(self._block)

    def pair(self, axis: Axis, options: Options, warnings: Warnings) -> SpanPairs:
        spans = self._block.spans.get(axis.id, _NO_SPANS)
        by_reviewer = self._block.version_labeler[spans.version] == REVIEWER
        table, found = axis.classify(spans.values, spans.codes, spans.codes[by_reviewer])
        start, end = self._trimmer.positions(spans, trim=options.trim, warnings=warnings)

        ids = ["", *axis.class_ids, *(spelling.text for spelling in found)]
        ranks, classes = _rank_by_id(table, ids), table[spans.codes]
        versions = len(self._block.version_document)
        position, positions = _number_positions(start, end, versions * len(table))
        stride = positions * len(table)
        label = position * len(table) + ranks[spans.codes]
        truth, predicted = self._sides(spans.version, label, stride, warnings)

        def side(unpaired: _Unpaired) -> Side:
            span = unpaired.span
            return Side(unpaired.key // stride, start[span], end[span], classes[span])

        steps = [
            lambda: _pair_equal(truth.key, predicted.key),
            lambda: _pair_in_order(truth.key // len(table), predicted.key // len(table)),
        ]
        if options.match == "overlap":
            steps.append(lambda: pair_overlapping(side(truth), side(predicted)))
        keys, truth_spans, predicted_spans = [], [], []
        for step in steps:
            left, right = step()  # type: ignore[no-untyped-call]
            keys.append(truth.key[left])
            truth_spans.append(truth.span[left])
            predicted_spans.append(predicted.span[right])
            truth, predicted = truth.without(left), predicted.without(right)

        truth_span = concatenate([*truth_spans, truth.span, np.full(len(predicted.key), NO_SPAN)])
        predicted_span = concatenate(
            [*predicted_spans, np.full(len(truth.key), NO_SPAN), predicted.span]
        )
        # NO_SPAN indexes the last entry.
        classes = np.append(classes, EMPTY)
        version = concatenate([*keys, truth.key, predicted.key]) // stride
        return SpanPairs(
            found, version, classes[truth_span], classes[predicted_span],
            truth_span, predicted_span, start, end,
        )  # fmt: skip

    def _sides(
        self, version: Ints, label: Ints, stride: int, warnings: Warnings
    ) -> tuple[_Unpaired, _Unpaired]:
        """The reviewer's spans once for each compared version, and those versions' own."""
        key = version * stride + label
        order = key.argsort(kind="stable")
        span = order[run_starts(key[order])]
        if len(span) < len(order):
            repeats = self._block.version_document[np.delete(version, span)]
            names = (self._block.documents[index] for index in set(repeats.tolist()))
            warnings.add(REPEATED_SPAN, len(repeats), examples=names)
        counts = np.bincount(version[span], minlength=len(self._block.version_document))
        firsts = starts_of(counts)

        def side(versions: Ints) -> _Unpaired:
            taken = span[ranges(firsts[versions], counts[versions])]
            return _Unpaired(
                (self._compared * stride).repeat(counts[versions]) + label[taken], taken
            )

        return side(self._reviewers), side(self._compared)


def _rank_by_id(table: Ints, ids: list[str]) -> Ints:
    """For each label code, its class's place in order of id, below `len(table)`."""
    classes = table.tolist()
    ordered = sorted(set(classes), key=ids.__getitem__)
    places = {code: place for place, code in enumerate(ordered)}
    return ints(map(places.__getitem__, classes))


def _number_positions(start: Ints, end: Ints, room: int) -> tuple[Ints, int]:
    """Order-keeping numbers for (start, end), and their bound, which times `room` fits 63 bits."""
    width = int(end.max(initial=0)) + 1
    position = start * width + end
    if width * width * room < 2**63:
        return position, width * width
    distinct, position = number_keys(position, width * width)
    return position, len(distinct)


def _pair_equal(truth: Ints, predicted: Ints) -> tuple[Ints, Ints]:
    """Indexes of the equal keys of two ordered sides with no repeats."""
    # A stable sort merges the two runs in one pass, with each truth just before its equal.
    both = concatenate([truth, predicted])
    order = both.argsort(kind="stable")
    merged = both[order]
    equal = (merged[1:] == merged[:-1]).nonzero()[0]
    return order[equal], order[equal + 1] - len(truth)


def _pair_in_order(truth: Ints, predicted: Ints) -> tuple[Ints, Ints]:
    """At each position, pair the first with the first, the second with the second, and so on."""
    firsts = run_starts(truth)
    place = ranges(np.zeros_like(firsts), np.diff(firsts, append=len(truth)))
    partner = predicted.searchsorted(truth) + place
    padded = np.append(predicted, -1)
    met = (padded.take(partner, mode="clip") == truth).nonzero()[0]
    return met, partner[met]
