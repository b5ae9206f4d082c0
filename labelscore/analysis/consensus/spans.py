"""The final spans of a label set: the reviewer's, or else those that most labelers marked."""

from typing import NamedTuple

import numpy as np

from labelscore.analysis.consensus.decided import Outcome, outcomes, written_names
from labelscore.analysis.consensus.project_labels import Given, TargetLabels
from labelscore.labels.arrays import Floats, Ints, Mask
from labelscore.labels.block import REVIEWER
from labelscore.labels.joining.placement import NOWHERE
from labelscore.scoring.span_votes import distinct_spans, vote_on_spans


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
    given = labels.labelers.take(~is_reviewed[labels.labelers.item])
    had = labels.had_item[~is_reviewers], labels.is_model[labels.had_by[~is_reviewers]]
    votes = vote_on_spans(_columns(given), labels.is_model[given.labeler], *had, labels.items)
    marked, share, voters = given.take(votes.span), votes.share, votes.voters
    is_lone = voters[marked.item] == 1
    closest = np.where(voters > 1, 1.0, np.nan)
    np.fmin.at(
        closest, marked.item, np.where(is_lone, marked.confidence, np.fmax(share, 1 - share))
    )
    won = marked._replace(confidence=np.where(is_lone, marked.confidence, share))
    won = won.take(votes.is_agreed)

    # Where a tie leaves no span, nobody has said that the document has none.
    is_tie = _has(marked.item[share == 0.5], labels.items) & ~_has(won.item, labels.items)
    outcome = outcomes(labels, is_reviewed, (voters > 0) & ~is_tie, is_tie)
    truth = labels.reviewer.take(labels.reviewer.start < NOWHERE)
    truth = truth._replace(confidence=np.full(len(truth.item), np.nan))
    spans = Given.joined([truth, won])
    spans = spans.take(distinct_spans(*_columns(spans))[0])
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


def _columns(spans: Given) -> tuple[Ints, Ints, Ints, Ints]:
    return spans.item, spans.start, spans.end, spans.classes


def _has(items: Ints, size: int) -> Mask:
    return np.bincount(items, minlength=size) > 0
