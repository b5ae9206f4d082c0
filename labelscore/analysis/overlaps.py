"""Which spans overlap, and which have the same edges."""

from typing import NamedTuple

import numpy as np

from labelscore.labels.arrays import Ints, Mask
from labelscore.models.options import Options
from labelscore.scoring.pairs import NO_SPAN, SpanPairs
from labelscore.scoring.scored_run import ScoredRun


def overlap_options(scored_run: ScoredRun) -> Options:
    """Return the run's options with spans matched by overlap, so a wrong boundary is one pair."""
    return scored_run.run.options.model_copy(update={"match": "overlap"})


def same_edges(pairs: SpanPairs) -> Mask:
    """Mark the pairs whose two spans have the same start and the same end."""
    truth, predicted = pairs.truth_span, pairs.predicted_span
    same: Mask = (
        (truth != NO_SPAN)
        & (predicted != NO_SPAN)
        & (pairs.start[truth] == pairs.start[predicted])
        & (pairs.end[truth] == pairs.end[predicted])
    )
    return same


class SpanRanges(NamedTuple):
    """Spans with their groups laid end to end on one line, so that two groups never overlap."""

    start: Ints
    end: Ints

    @classmethod
    def of(cls, pairs: SpanPairs, spans: Ints, group: Ints) -> "SpanRanges":
        """Lay out these spans, each in its group, such as its document."""
        offset = group.astype(np.int64) * (int(pairs.end.max(initial=0)) + 1)
        return cls(offset + pairs.start[spans], offset + pairs.end[spans])

    def find_overlapping(self, others: "SpanRanges") -> Ints:
        """Find, for each range, the index of one of `others` that overlaps it, or NO_SPAN."""
        if not len(others.start):
            return np.full(len(self.start), NO_SPAN)
        # Of those that start before a range ends, the one that reaches furthest decides.
        order = np.lexsort((others.end, others.start))
        ends = others.end[order]
        reach = np.maximum.accumulate(ends)
        furthest = np.maximum.accumulate(np.where(ends == reach, np.arange(len(ends)), 0))
        last = others.start[order].searchsorted(self.end) - 1
        return np.where((last >= 0) & (reach[last] > self.start), order[furthest[last]], NO_SPAN)

    def clusters(self) -> Ints:
        """Number the ranges so that those which overlap share a number."""
        order = self.start.argsort()
        reach = np.maximum.accumulate(self.end[order])
        numbers = np.zeros(len(order), np.int64)
        numbers[order[1:]] = (self.start[order[1:]] >= reach[:-1]).cumsum()
        return numbers
