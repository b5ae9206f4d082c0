"""The labelers' vote on spans, which stands in for ground truth where a document is unreviewed."""

from typing import NamedTuple

import numpy as np

from labelscore.labels.arrays import Floats, Ints, Mask, run_starts
from labelscore.labels.joining.placement import NOWHERE


class SpanVotes(NamedTuple):
    """The distinct spans that got a vote, by document and position."""

    # For each, the index of a span that was given so, and its share of the document's voters.
    span: Ints
    share: Floats
    # For each document.
    voters: Ints

    @property
    def is_agreed(self) -> Mask:
        """For each distinct span, whether more than half of the voters gave it."""
        return self.share > 0.5


def vote_on_spans(
    spans: tuple[Ints, Ints, Ints, Ints],
    is_models: Mask,
    had_document: Ints,
    had_by_model: Mask,
    documents: int,
) -> SpanVotes:
    """Count the votes of each document's people, or of its models where no person had it.

    Args:
        spans: The document, start, end and class of each span that a labeler gave.
        is_models: For each of those, whether a model gave it.
        had_document: An entry for each labeler who had a document, even if they gave no span.
        had_by_model: For each of those, whether the labeler is a model.
        documents: How many documents there are.
    """
    document, start, *_ = spans
    people = np.bincount(had_document[~had_by_model], minlength=documents)
    voters = np.where(people > 0, people, np.bincount(had_document, minlength=documents))
    # A quote that is not in its text has no position.
    votes = ((~is_models | (people[document] == 0)) & (start < NOWHERE)).nonzero()[0]
    firsts, times = distinct_spans(*(column[votes] for column in spans))
    return SpanVotes(votes[firsts], times / voters[document[votes[firsts]]].clip(1), voters)


def distinct_spans(document: Ints, start: Ints, end: Ints, classes: Ints) -> tuple[Ints, Ints]:
    """Find the first of each set of equal spans, in order of position, and the size of the set."""
    keys = np.stack([classes, end, start, document]).astype(np.int64)
    order = np.lexsort(keys)
    firsts = run_starts(np.diff(keys[:, order], prepend=-1).any(axis=0).cumsum())
    return order[firsts], np.diff(firsts, append=len(order))
