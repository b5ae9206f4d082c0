"""What is known of each row before any review: confidences, disagreement and predicted classes.

Nothing here looks at the ground truth. So `sample` and `estimate` find the same cells in the same
labels, which is why an estimate needs no record of the draw.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.rows import ProjectRows, QuestionRows
from labelscore.labels.arrays import Floats, Ints, ints, run_starts, sum_by_key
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


@dataclass
class _QuestionNorms:
    """What is usual in the answers to one question."""

    # How often each class is given, and the labelers who give any.
    class_sizes: Ints
    labelers: Ints
    # By labeler, their confidences in rising order.
    confidences: dict[int, Floats]
    # For ratings, the highest less the lowest.
    span: float
    # How many rows each class leads on, and whether the labelers ever differ.
    leading_sizes: Ints = field(default_factory=ints)
    has_disagreement: bool = False


@dataclass
class Norms:
    """What is usual in a project, against which each row is measured. It starts empty."""

    questions: list[_QuestionNorms] = field(default_factory=list)
    # The rows' doubts in rising order.
    doubts: Floats | None = None


def find_signals(project: ProjectRows, norms: Norms | None = None) -> Signals:
    """Order the rows by doubt, over all questions and labelers, and divide them into cells.

    Empty `norms` are filled in from these rows. Given again, they make the signals of any other
    row depend on that row alone, so that a large table can be gone through piece by piece.
    """
    questions, rows = list(project.questions.values()), len(project.selected)
    norms = norms or Norms()
    if is_first := norms.doubts is None:
        norms.questions = list(map(_norms_of, questions))
    votes, doubt, asked = list[_Votes](), np.zeros(rows), np.zeros(rows)
    for question, usual in zip(questions, norms.questions, strict=True):
        votes.append(own := _count_votes(question, usual, rows))
        if is_first:
            usual.leading_sizes = np.bincount(own.leading[own.leading >= 0])
            usual.has_disagreement = bool(own.disagreement.any())
        # Disagreement is the surer sign of an error, so it outweighs any confidence.
        unsure = _low_confidence(question, usual, rows)
        doubt += (2 * own.disagreement + unsure) * (own.leading >= 0)
        asked += own.leading >= 0
    doubt = (doubt / np.maximum(asked, 1))[asked > 0].round(12)
    if norms.doubts is None:
        norms.doubts = np.sort(doubt)
    rank = np.ones(rows)
    rank[asked > 0] = 1 - _mid_ranks(doubt, norms.doubts)
    band = np.searchsorted(BAND_ENDS[:-1], rank)
    voted = list(zip(questions, norms.questions, votes, strict=True))
    cell = _with_rare_classes(RARE_CELLS + band, voted)
    followed = list(islice(_followed(voted), _MOST_SIGNALS))
    names = [
        name for name in ("confidence", "disagreement") if any(s.name == name for s in followed)
    ]
    doubts = [Signal(" and ".join(names), values) for values in (band, rank)] if names else []
    groups = [Signal(name, codes, is_ordered=False) for name, codes in project.groups.items()]
    return Signals(rank, band, cell, [*doubts, *followed], project.key, groups[:_MOST_SIGNALS])


# A question's answers, what is usual in them, and their votes.
_Voted = Sequence[tuple[QuestionRows, _QuestionNorms, _Votes]]


def _norms_of(question: QuestionRows) -> _QuestionNorms:
    sizes, span = np.bincount(question.predicted), 0.0
    if question.numbers is not None and len(sizes):
        span = float(np.ptp(question.numbers[sizes.nonzero()[0]]))
    confidences = {labeler: np.sort(own) for labeler, _, own in _confidences(question)}
    return _QuestionNorms(sizes, np.bincount(question.labeler).nonzero()[0], confidences, span)


def _mid_ranks(values: Floats, ordered: Floats) -> Floats:
    """For each value, the share of the ordered ones that are lower, with ties counted half."""
    # Searching is several times quicker for values that are in order too.
    distinct, places = np.unique(values, return_inverse=True)
    lower = (ordered.searchsorted(distinct) + ordered.searchsorted(distinct, "right")) / 2
    shares: Floats = (lower / max(len(ordered), 1))[places]
    return shares


def _count_votes(question: QuestionRows, usual: _QuestionNorms, rows: int) -> _Votes:
    size = max(int(question.predicted.max(initial=0)) + 1, len(usual.class_sizes))
    keys, votes = sum_by_key(question.row * size + question.predicted, rows * size)
    row, classes = np.divmod(keys, size)
    leading, disagreement = np.full(rows, -1), np.zeros(rows)
    if not len(keys):
        return _Votes(leading, disagreement)
    firsts = run_starts(row)
    sizes = np.pad(usual.class_sizes, (0, size - len(usual.class_sizes)))
    by_rarity = np.argsort(-sizes, kind="stable")
    most, best = np.divmod(
        np.maximum.reduceat(votes * size + by_rarity.argsort()[classes], firsts), size
    )
    leading[row[firsts]] = by_rarity[best]
    if question.numbers is None:
        disagreement[row[firsts]] = 1 - most / np.add.reduceat(votes, firsts)
    else:
        ratings = question.numbers[classes]
        spread = np.maximum.reduceat(ratings, firsts) - np.minimum.reduceat(ratings, firsts)
        disagreement[row[firsts]] = spread / (usual.span or 1)
    return _Votes(leading, disagreement)


def _confidences(question: QuestionRows) -> Iterator[tuple[int, Ints, Floats]]:
    """Each labeler with confidences, the rows that have one, and those confidences."""
    if question.confidence is None:
        return
    at = (~np.isnan(question.confidence)).nonzero()[0]
    at = at[question.labeler[at].argsort(kind="stable")]
    for own in np.split(at, run_starts(question.labeler[at])[1:]):
        if len(own):
            yield int(question.labeler[own[0]]), question.row[own], question.confidence[own]


def _low_confidence(question: QuestionRows, usual: _QuestionNorms, rows: int) -> Floats:
    """How unsure the models are of each row, from 0 to 1. Only the order of confidences counts."""
    total, models = np.zeros(rows), np.zeros(rows)
    for labeler, row, confidence in _confidences(question):
        if labeler in usual.confidences:
            total[row] += 1 - _mid_ranks(confidence, usual.confidences[labeler])
            models[row] += 1
    unsure = np.where(models > 0, total / np.maximum(models, 1), 0.5)
    if not question.target.empty_is_class:
        unsure[question.row[question.predicted == EMPTY]] = 1
    return unsure


def _with_rare_classes(cell: Ints, voted: _Voted) -> Ints:
    """Move the rows of rarely predicted classes to cells of their own."""
    rare: list[tuple[int, int, int]] = []
    for index, (question, usual, own) in enumerate(voted):
        if question.target.in_headline and len(sizes := usual.leading_sizes):
            shares = sizes / sizes.sum()
            limit = min(_RARE_SHARE, shares @ shares / 2)
            # A class that the norms never met is rare too.
            unmet = (0, max(int(own.leading.max(initial=0)) + 1 - len(sizes), 0))
            sizes, is_rare = np.pad(sizes, unmet), np.pad(shares, unmet) < limit
            is_rare[EMPTY] &= question.target.empty_is_class
            cell[np.append(is_rare, False)[own.leading]] = 0
            met = (is_rare & (sizes > 0)).nonzero()[0]
            rare += [(int(sizes[code]), index, int(code)) for code in met]
    for place, (_, index, code) in enumerate(sorted(rare, reverse=True)[:_RARE_CLASSES_APART], 1):
        cell[voted[index][2].leading == code] = place
    return cell


def _followed(voted: _Voted) -> Iterator[Signal]:
    """List the signals one by one, those that reviews most often follow first."""
    for question, usual, own in voted:
        for labeler in islice(usual.confidences, _FEW_LABELERS):
            values = np.full(len(own.leading), -np.inf)
            if question.confidence is not None:
                is_own = (question.labeler == labeler) & ~np.isnan(question.confidence)
                values[question.row[is_own]] = question.confidence[is_own]
            yield Signal("confidence", values)
        if usual.has_disagreement:
            yield Signal("disagreement", own.disagreement)
    for question, _, own in voted:
        # The codes of ratings are in order of size.
        yield Signal("predicted class", own.leading + 1, is_ordered=question.numbers is not None)
    for question, usual, own in voted:
        for labeler in usual.labelers if 1 < len(usual.labelers) <= _FEW_LABELERS else ():
            is_own, classes = question.labeler == labeler, np.zeros_like(own.leading)
            classes[question.row[is_own]] = question.predicted[is_own].astype(np.int64) + 1
            yield Signal("predicted class", classes, is_ordered=question.numbers is not None)
            yield Signal("disagreement", (classes != own.leading + 1).astype(np.int8))
