"""The final spans of a label set: the reviewer's, or else those that most labelers marked."""

from typing import NamedTuple

import numpy as np

from labelscore.analysis.consensus.decided import Outcome, counted_answers, outcomes, written_names
from labelscore.analysis.consensus.project_labels import Given, TargetLabels
from labelscore.labels.arrays import Floats, Ints, Mask, run_starts
from labelscore.labels.block import REVIEWER
from labelscore.labels.joining.placement import NOWHERE


class FinalSpans(NamedTuple):
    """One label set's spans, by document and position, and what became of each document."""

    names: list[str]
    # For each span. The confidence is NaN where there is none.
    document: Ints
    start: Ints
    end: Ints
    classes: Ints
    origin: Ints
    confidence: Floats
    # For each document. Its confidence is that of its closest decision.
    outcome: Ints
    document_confidence: Floats


def decide_spans(labels: TargetLabels) -> FinalSpans:
    """Keep the spans that more than half of a document's labelers gave, with edges and class."""
    is_reviewers = labels.had_by == REVIEWER
    is_reviewed = np.bincount(labels.had_item[is_reviewers], minlength=labels.items) > 0
    document, labeler = labels.had_item[~is_reviewers], labels.had_by[~is_reviewers]
    votes = counted_answers(labels, document, labeler)
    voters = np.bincount(document[votes], minlength=labels.items)
    has_person = np.bincount(document[~labels.is_model[labeler]], minlength=labels.items) > 0

    given = labels.labelers
    is_vote = ~(labels.is_model[given.labeler] & has_person[given.item]) & ~is_reviewed[given.item]
    # A quote that is not in its text has no position to export.
    marked, times = _distinct(given.take(is_vote & (given.start < NOWHERE)))
    share, is_lone = times / voters[marked.item].clip(1), voters[marked.item] == 1
    closest = np.where(voters > 1, 1.0, np.nan)
    np.fmin.at(
        closest, marked.item, np.where(is_lone, marked.confidence, np.fmax(share, 1 - share))
    )
    won = marked._replace(confidence=np.where(is_lone, marked.confidence, share)).take(share > 0.5)

    # Where a tie leaves no span, nobody has said that the document has none.
    is_tie = _has(marked.item[share == 0.5], labels.items) & ~_has(won.item, labels.items)
    outcome = outcomes(labels, is_reviewed, (voters > 0) & ~is_tie, is_tie)
    truth = labels.reviewer.take(labels.reviewer.start < NOWHERE)
    truth = truth._replace(confidence=np.full(len(truth.item), np.nan))
    spans, _ = _distinct(Given.joined([truth, won]))
    by_reviewer = np.where(spans.is_corrected, Outcome.CORRECTION, Outcome.REVIEWER)
    return FinalSpans(
        names=written_names(labels.target, *labels.target.classes(labels.found)),
        document=spans.item.astype(np.int64),
        start=spans.start.astype(np.int64),
        end=spans.end.astype(np.int64),
        classes=spans.classes,
        origin=np.where(is_reviewed[spans.item], by_reviewer, Outcome.CONSENSUS),
        confidence=spans.confidence,
        outcome=outcome,
        document_confidence=closest,
    )


def _distinct(spans: Given) -> tuple[Given, Ints]:
    """Sort spans by position, and give each distinct one with the number of times it comes."""
    keys = np.stack([spans.classes, spans.end, spans.start, spans.item]).astype(np.int64)
    order = np.lexsort(keys)
    firsts = run_starts(np.diff(keys[:, order], prepend=-1).any(axis=0).cumsum())
    return spans.take(order[firsts]), np.diff(firsts, append=len(order))


def _has(items: Ints, size: int) -> Mask:
    return np.bincount(items, minlength=size) > 0
