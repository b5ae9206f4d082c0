"""Matching a labeler's spans with the reviewer's, one to one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from labelscore.labels.arrays import Ints, concatenate, number_keys, ranges, run_starts, starts_of
from labelscore.labels.block import Spans
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.options import Match
from labelscore.scoring.layout import BlockLayout
from labelscore.scoring.overlap import Side, pair_overlapping
from labelscore.scoring.pairs import NO_SPAN

REPEATED_SPAN = WarningKind(
    "repeated_span", "Exact repeats of a span, which count once: {count}, in {examples}."
)


class SpanMatches(NamedTuple):
    """Each side's span, or `NO_SPAN`, and the labeler's version as a place in `compared`."""

    compared: Ints
    truth_span: Ints
    predicted_span: Ints


class _Unpaired(NamedTuple):
    """One side's spans. A key orders them by compared version, position and class id."""

    key: Ints
    span: Ints

    def without(self, indexes: Ints) -> "_Unpaired":
        keep = np.ones(len(self.key), np.bool_)
        keep[indexes] = False
        rest = keep.nonzero()[0]
        return _Unpaired(self.key[rest], self.span[rest])


def match_spans(
    layout: BlockLayout,
    spans: Spans,
    ranks: Ints,
    match: Match,
    warnings: Warnings,
    most_overlaps: int | None,
) -> SpanMatches:
    """Pair spans one to one: equal ones, then those at one position, then those that overlap.

    `ranks` has, for each label code, the place of its class in order of id.
    """
    classes, versions = len(ranks), len(layout.block.version_document)
    position, positions = _number_positions(spans.start, spans.end, versions * classes)
    stride = positions * classes
    label = position * classes + ranks[spans.codes]
    truth, predicted = _sides(layout, spans.version, label, stride, warnings)

    def side(unpaired: _Unpaired) -> Side:
        key, span = unpaired
        return Side(key // stride, spans.start[span], spans.end[span], key % classes)

    steps: list[Callable[[], tuple[Ints, Ints]]] = [
        lambda: _pair_equal(truth.key, predicted.key),
        lambda: _pair_in_order(truth.key // classes, predicted.key // classes),
    ]
    if match == "overlap":
        steps.append(lambda: pair_overlapping(side(truth), side(predicted), most_overlaps))
    keys, truth_spans, predicted_spans = [], [], []
    for step in steps:
        left, right = step()
        keys.append(truth.key[left])
        truth_spans.append(truth.span[left])
        predicted_spans.append(predicted.span[right])
        truth, predicted = truth.without(left), predicted.without(right)
    return SpanMatches(
        concatenate([*keys, truth.key, predicted.key]) // stride,
        concatenate([*truth_spans, truth.span, np.full(len(predicted.key), NO_SPAN)]),
        concatenate([*predicted_spans, np.full(len(truth.key), NO_SPAN), predicted.span]),
    )


def _sides(
    layout: BlockLayout, version: Ints, label: Ints, stride: int, warnings: Warnings
) -> tuple[_Unpaired, _Unpaired]:
    """Line up each labeler's spans against a copy of the reviewer's. Repeats count once."""
    block = layout.block
    key = version.astype(np.int64, copy=False) * stride + label
    order = key.argsort(kind="stable")
    span = order[run_starts(key[order])]
    if len(span) < len(order):
        repeats = block.version_document[np.delete(version, span)]
        names = (block.documents[index] for index in set(repeats.tolist()))
        warnings.add(REPEATED_SPAN, len(repeats), examples=names)
    counts = np.bincount(version[span], minlength=len(block.version_document))
    firsts, first_keys = starts_of(counts), np.arange(len(layout.compared)) * stride

    def side(versions: Ints) -> _Unpaired:
        taken = span[ranges(firsts[versions], counts[versions])]
        return _Unpaired(first_keys.repeat(counts[versions]) + label[taken], taken)

    return side(layout.reviewers), side(layout.compared)


def _number_positions(start: Ints, end: Ints, room: int) -> tuple[Ints, int]:
    """Give each (start, end) a number that keeps their order, and give the numbers' bound.

    The bound times `room` fits in 63 bits, so that the caller can pack more into the same key.
    """
    width = int(end.max(initial=0)) + 1
    position = start.astype(np.int64, copy=False) * width + end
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
