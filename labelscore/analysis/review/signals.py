"""What is known of each row before any review: confidences, disagreement and predicted classes.

Nothing here looks at the ground truth. So `sample` and `estimate` find the same cells in the same
labels, which is why an estimate needs no record of the draw.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.rows import ProjectRows, QuestionRows
from labelscore.labels.arrays import Floats, Ints, run_starts, sum_by_key
from labelscore.labels.block import EMPTY

# The bands of doubt end at these shares of the rows, from the most doubtful on. Errors gather at
# that end, so its bands are narrow. The last band catches them where confidences are reversed.
BAND_ENDS = (0.05, 0.1, 0.15, 0.25, 0.4, 0.85, 1.0)
# Each of so many rare classes is a cell, and all other rare classes are one more.
_RARE_CLASSES_APART = 4
RARE_CELLS = _RARE_CLASSES_APART + 1
CELLS = RARE_CELLS + len(BAND_ENDS)
# A rare class has under this share of the rows, and under half of what a typical class has.
_RARE_SHARE = 0.1
# A review is seldom chosen by one labeler of a crowd, and each signal costs a pass over the rows.
_FEW_LABELERS = 6
_MOST_SIGNALS = 32


class Signal(NamedTuple):
    """Something by which rows may have been chosen for review, with a value for each row."""

    # What people call it, such as "confidence".
    name: str
    values: Floats | Ints
    # Classes have no order, so any group of them may have been chosen.
    is_ordered: bool = True


class Signals(NamedTuple):
    """Each row's doubt and cell, and every signal that a review may have followed."""

    # The share of the rows that are more doubtful, with ties counted half.
    rank: Floats
    band: Ints
    # The rows of a rarely predicted class have a cell below `RARE_CELLS`. The bands follow.
    cell: Ints
    all: list[Signal]
    # These are as in `ProjectRows`.
    key: Ints
    groups: list[Signal]


class _Votes(NamedTuple):
    # The commonest answer on each row, or -1. A tie goes to the rarer class.
    leading: Ints
    # From 0, where all agree, towards 1.
    disagreement: Floats


def find_signals(project: ProjectRows) -> Signals:
    """Order the rows by doubt, over all questions and labelers, and divide them into cells."""
    questions, rows = list(project.questions.values()), len(project.selected)
    votes = [_count_votes(question, rows) for question in questions]
    doubt, asked = np.zeros(rows), np.zeros(rows)
    for question, own in zip(questions, votes, strict=True):
        # Disagreement is the surer sign of an error, so it outweighs any confidence.
        doubt += (2 * own.disagreement + _low_confidence(question, rows)) * (own.leading >= 0)
        asked += own.leading >= 0
    rank = np.ones(rows)
    rank[asked > 0] = 1 - _mid_ranks((doubt / np.maximum(asked, 1))[asked > 0].round(12))
    band = np.searchsorted(BAND_ENDS[:-1], rank)
    cell = _with_rare_classes(RARE_CELLS + band, questions, votes)
    followed = list(islice(_followed(questions, votes), _MOST_SIGNALS))
    names = [
        name for name in ("confidence", "disagreement") if any(s.name == name for s in followed)
    ]
    doubts = [Signal(" and ".join(names), values) for values in (band, rank)] if names else []
    groups = [Signal(name, codes, is_ordered=False) for name, codes in project.groups.items()]
    return Signals(rank, band, cell, [*doubts, *followed], project.key, groups[:_MOST_SIGNALS])


def _mid_ranks(values: Floats) -> Floats:
    """For each value, the share of the values that are lower, with ties counted half."""
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    shares: Floats = ((ties.cumsum() - ties / 2) / max(len(values), 1))[places]
    return shares


def _count_votes(question: QuestionRows, rows: int) -> _Votes:
    size = int(question.predicted.max(initial=0)) + 1
    keys, votes = sum_by_key(question.row * size + question.predicted, rows * size)
    row, classes = np.divmod(keys, size)
    leading, disagreement = np.full(rows, -1), np.zeros(rows)
    if not len(keys):
        return _Votes(leading, disagreement)
    firsts = run_starts(row)
    by_rarity = np.argsort(-np.bincount(question.predicted), kind="stable")
    most, best = np.divmod(
        np.maximum.reduceat(votes * size + by_rarity.argsort()[classes], firsts), size
    )
    leading[row[firsts]] = by_rarity[best]
    if question.numbers is None:
        disagreement[row[firsts]] = 1 - most / np.add.reduceat(votes, firsts)
    else:
        ratings = question.numbers[classes]
        spread = np.maximum.reduceat(ratings, firsts) - np.minimum.reduceat(ratings, firsts)
        disagreement[row[firsts]] = spread / (np.ptp(ratings) or 1)
    return _Votes(leading, disagreement)


def _confidences(question: QuestionRows) -> Iterator[tuple[Ints, Floats]]:
    """Each labeler's rows that have a confidence, and those confidences."""
    if question.confidence is None:
        return
    at = (~np.isnan(question.confidence)).nonzero()[0]
    at = at[question.labeler[at].argsort(kind="stable")]
    for own in np.split(at, run_starts(question.labeler[at])[1:]):
        if len(own):
            yield question.row[own], question.confidence[own]


def _low_confidence(question: QuestionRows, rows: int) -> Floats:
    """How unsure the models are of each row, from 0 to 1. Only the order of confidences counts."""
    total, models = np.zeros(rows), np.zeros(rows)
    for row, confidence in _confidences(question):
        total[row] += 1 - _mid_ranks(confidence)
        models[row] += 1
    unsure = np.where(models > 0, total / np.maximum(models, 1), 0.5)
    if not question.target.empty_is_class:
        unsure[question.row[question.predicted == EMPTY]] = 1
    return unsure


def _with_rare_classes(cell: Ints, questions: Sequence[QuestionRows], votes: list[_Votes]) -> Ints:
    """Move the rows of rarely predicted classes to cells of their own."""
    rare: list[tuple[int, int, int]] = []
    for index, (question, own) in enumerate(zip(questions, votes, strict=True)):
        sizes = np.bincount(own.leading[own.leading >= 0])
        if question.target.in_headline and len(sizes):
            shares = sizes / sizes.sum()
            is_rare = (sizes > 0) & (shares < min(_RARE_SHARE, shares @ shares / 2))
            is_rare[EMPTY] &= question.target.empty_is_class
            cell[np.append(is_rare, False)[own.leading]] = 0
            rare += [(int(sizes[code]), index, int(code)) for code in is_rare.nonzero()[0]]
    for place, (_, index, code) in enumerate(sorted(rare, reverse=True)[:_RARE_CLASSES_APART], 1):
        cell[votes[index].leading == code] = place
    return cell


def _followed(questions: Sequence[QuestionRows], votes: list[_Votes]) -> Iterator[Signal]:
    """List the signals one by one, those that reviews most often follow first."""
    for question, own in zip(questions, votes, strict=True):
        for row, confidence in islice(_confidences(question), _FEW_LABELERS):
            values = np.full(len(own.leading), -np.inf)
            values[row] = confidence
            yield Signal("confidence", values)
        if own.disagreement.any():
            yield Signal("disagreement", own.disagreement)
    for question, own in zip(questions, votes, strict=True):
        # The codes of ratings are in order of size.
        yield Signal("predicted class", own.leading + 1, is_ordered=question.numbers is not None)
    for question, own in zip(questions, votes, strict=True):
        labelers = np.bincount(question.labeler).nonzero()[0]
        for labeler in labelers if 1 < len(labelers) <= _FEW_LABELERS else ():
            is_own, classes = question.labeler == labeler, np.zeros_like(own.leading)
            classes[question.row[is_own]] = question.predicted[is_own].astype(np.int64) + 1
            yield Signal("predicted class", classes, is_ordered=question.numbers is not None)
            yield Signal("disagreement", (classes != own.leading + 1).astype(np.int8))
