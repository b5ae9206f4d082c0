"""How many of a labeler's answers each of their reviewed answers stands for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.rows import QuestionRows
from labelscore.analysis.review.strata import Strata
from labelscore.labels.arrays import Floats, Ints, Mask, number_keys


class Weighted(NamedTuple):
    """The selected answers to one or more questions, reviewed or not."""

    labeler: Ints
    row: Ints
    # The question's place among those that are estimated together.
    question: Ints
    truth: Ints
    predicted: Ints
    is_reviewed: Mask
    # The weight of the reviewed answers in this answer's stratum, or 0 if there are none.
    weight: Floats
    # A number for the labeler's stratum, which no other labeler or question has.
    stratum: Ints
    # How many like answers the entry stands for. A reviewed one is always a single answer.
    times: Ints

    def take(self, answers: Mask) -> "Weighted":
        """Only these answers."""
        return Weighted._make(column[answers] for column in self)


class Condensed(NamedTuple):
    """For each row of a question whose like answers share a row, what that row stands for."""

    times: Ints
    # How many other rows each one speaks for if it is reviewed. Only the proportions matter.
    others: Floats


def weigh(
    question: QuestionRows,
    labelers: Mask,
    rows: Ints,
    strata: Strata,
    condensed: Condensed | None = None,
) -> Weighted:
    """Weigh these labelers' answers on these rows, which the strata divide.

    A weight is the labeler's answers in the stratum over those that were reviewed. One who had few
    rows may lack a review in a stratum by chance. Their strata in that part are then pooled, and
    weigh as they do in the whole project.
    """
    place = np.full(len(question.truth), -1)
    place[rows] = np.arange(len(rows))
    kept = (labelers[question.labeler] & (place[question.row] >= 0)).nonzero()[0]
    labeler, row = question.labeler[kept].astype(np.int64), question.row[kept]
    is_reviewed, stratum = question.is_reviewed[row], strata.stratum[place[row]]
    # One whose every answer is reviewed needs no estimate, so they lose no row to the surplus.
    is_estimated = np.bincount(labeler, ~is_reviewed)[labeler] > 0
    is_reviewed &= ~(strata.is_surplus[place[row]] & is_estimated)
    count = len(strata.rows)

    def numbered(codes: Ints) -> Ints:
        return number_keys(labeler * count + codes, len(labelers) * count)[1]

    own, part = numbered(stratum), numbered(strata.part[place[row]])
    has_gap = np.bincount(part, (np.bincount(own, is_reviewed) == 0)[own]) > 0
    pooled = np.where(has_gap[part], part, len(has_gap) + own)
    if condensed:
        times, usual = condensed.times[row], condensed.others[row]
    else:
        times = np.ones(len(row), np.int8)
        usual = (strata.rows / np.maximum(strata.reviewed, 1))[stratum]
    unreviewed, standing_in = (
        np.bincount(pooled, times * ~is_reviewed),
        np.bincount(pooled, usual * is_reviewed),
    )
    is_covered = standing_in[pooled] > 0
    divisor = np.where(is_covered, standing_in[pooled], 1)
    weight = is_covered * (1 + usual * unreviewed[pooled] / divisor)
    columns = (np.zeros_like(row), question.truth[row], question.predicted[kept], is_reviewed)
    return Weighted(labeler, row, *columns, weight, pooled, times)


def together(questions: Sequence[Weighted]) -> Weighted:
    """Join the answers to several questions, and keep their strata apart."""
    parts, first = [], 0
    for place, one in enumerate(questions):
        parts.append(one._replace(question=one.question + place, stratum=one.stratum + first))
        first += int(one.stratum.max(initial=0)) + 1
    if len(parts) == 1:
        return parts[0]
    return Weighted._make(np.concatenate(column) for column in zip(*parts, strict=True))
