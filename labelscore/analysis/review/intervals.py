"""Estimates and 95% intervals for ratios of weighted counts, and for means of such ratios.

Accuracy and a class's precision, recall and F1 are ratios, and a macro score is a mean of them.
The variance is the stratified one, by linearisation (Cochran, 1977), plus that of half an error
among the unreviewed answers, so that seeing no error never means that there is none. Each bound
then solves Wilson's equation, in which the variance grows with the errors that the bound supposes.
On a simple random sample, that is nearly Wilson's interval.
"""

from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.weights import Weighted
from labelscore.labels.arrays import Floats, Ints, number_keys, sum_by_slot

Z_95 = 1.959964
_UNSEEN_ANSWERS = 0.5


class Unreviewed(NamedTuple):
    """For each ratio, the unreviewed answers that could turn out one way: right, or wrong."""

    answers: Floats
    # Those of them in strata with no review.
    unknown: Floats
    # The sum of the others' weights.
    weights: Floats

    def minus(self, other: "Unreviewed") -> "Unreviewed":
        """These answers without some of them."""
        return Unreviewed._make(np.maximum(a - b, 0) for a, b in zip(self, other, strict=True))

    def take(self, ratios: Ints) -> "Unreviewed":
        """Those of these ratios."""
        return Unreviewed._make(column[ratios] for column in self)


class Ratios(NamedTuple):
    """Many ratios from 0 to 1. Each entry adds a reviewed answer's terms to one of them."""

    answer: Ints
    ratio: Ints
    numerator: Floats
    denominator: Floats
    hits: Unreviewed
    misses: Unreviewed
    # A hit adds this to both terms, and a miss adds 1 to the denominator.
    hit_size: float = 1
    # The share of its credit that a further miss is expected to lose. A rating can miss narrowly.
    miss_size: float = 1


class Intervals(NamedTuple):
    """Some scores with their bounds. A score that no reviewed answer bears on is NaN."""

    value: Floats
    low: Floats
    high: Floats


class Design:
    """The reviewed answers as units of sampling. A labeler's answers on one row are one unit."""

    def __init__(self, reviewed: Weighted) -> None:
        rows = int(reviewed.row.max(initial=0)) + 1
        space = rows * (int(reviewed.labeler.max(initial=0)) + 1)
        keys, self.unit = number_keys(reviewed.labeler * rows + reviewed.row, space)
        self.weight, self.units, self.row = reviewed.weight, len(keys), keys % rows
        # A unit's stratum is that of its first question.
        self.stratum = np.full(self.units, np.iinfo(np.int64).max)
        np.minimum.at(self.stratum, self.unit, reviewed.stratum)
        self.sizes = np.bincount(self.stratum, minlength=1)

    def variance(self, unit: Ints, score: Ints, terms: Floats, scores: int) -> Floats:
        """Add up the variance within strata. A unit with no term for a score has 0 there."""
        strata = len(self.sizes)
        keys, cell = number_keys(score * strata + self.stratum[unit], scores * strata)
        sizes = self.sizes[keys % strata]
        squares, sums = (sum_by_slot(cell, one, len(keys)) for one in (terms * terms, terms))
        # A lone unit is measured from the overall score, which overstates its variance.
        spread = (sizes * squares - (sizes > 1) * sums * sums) / np.maximum(sizes - 1, 1)
        return np.maximum(sum_by_slot(keys // strata, spread, scores), 0)


class Mean:
    """Scores that are each a weighted sum of ratios, with coefficients that add up to 1 or 0."""

    def __init__(
        self, design: Design, ratios: Ratios, score: Ints, coefficient: Floats, scores: int
    ) -> None:
        self._design, self._ratios = design, ratios
        self._score, self._coefficient, self._scores = score, coefficient, scores
        self._weight = design.weight[ratios.answer]
        self._top, self._bottom = self._terms(self._weight)
        self._share = _divide(self._top, self._bottom)

    @classmethod
    def of_each(cls, design: Design, ratios: Ratios) -> "Mean":
        """Each ratio as a score of its own."""
        count = len(ratios.hits.answers)
        return cls(design, ratios, np.arange(count), np.ones(count), count)

    def intervals(self) -> Intervals:
        """Estimate each score on all the answers, reviewed or not."""
        ratios, share = self._ratios, self._share
        value = np.clip(self._sum(share), 0, 1)
        unit, score, terms, steps = self._influences()
        variance = self._design.variance(unit, score, terms, self._scores)

        def bound(
            start: Floats, room: Floats, others: Unreviewed, size: float, sign: int
        ) -> Floats:
            """Go from `start` towards 0, by supposing more answers like `others`."""
            covered = others.answers - others.unknown
            weight = _divide(others.weights, covered)
            step = room * _divide(size * weight, self._bottom + size * weight)
            # One more such answer has this variance, less the share of its stratum that was seen.
            unseen = _UNSEEN_ANSWERS * step**2 * _divide(weight - 1, weight)
            seen = terms**2 * (sign * terms > 0)
            second, third = (
                sum_by_slot(score, seen * np.abs(steps) ** power, self._scores)
                + self._sum(unseen * step**power * self._coefficient ** (1 + power))
                for power in (0, 1)
            )
            widened = variance + self._sum(unseen * self._coefficient)
            return _wilson(start, widened, _divide(third, second))

        low = bound(value, share * ratios.miss_size, ratios.misses, 1, -1)
        high = 1 - bound(1 - value, 1 - share, ratios.hits, ratios.hit_size, 1)
        # A stratum with no review could hold anything.
        worst, best = self._extremes(
            self._top, self._bottom, ratios.misses.unknown, ratios.hits.unknown
        )
        low, high = low * _divide(worst, value), 1 - (1 - high) * _divide(1 - best, 1 - value)
        # What was reviewed is certain.
        known = self._terms(np.ones_like(self._weight))
        least, most = self._extremes(*known, ratios.misses.answers, ratios.hits.answers)
        value, low, high = (np.clip(one, least, most) for one in (value, low, high))
        is_known = self._sum(self._bottom) > 0
        return Intervals(
            np.where(is_known, value, np.nan),
            np.where(is_known, np.minimum(low, value), 0),
            np.where(is_known, np.maximum(high, value), 1),
        )

    def correlations(self, other: int) -> Floats:
        """How closely each score's error of sampling follows that of another score, from -1 to 1.

        Half an unseen disagreement is allowed for, so two that agreed throughout may yet differ.
        """
        unit, score, terms, _ = self._influences()
        design, is_other = self._design, score == other
        stratum, row = design.stratum[unit], design.row[unit]
        sizes = design.sizes[stratum]
        centred = (
            terms - (sizes > 1) * sum_by_slot(stratum, terms, len(design.sizes))[stratum] / sizes
        )
        by_row = sum_by_slot(row[is_other], centred[is_other], int(row.max(initial=0)) + 1)
        squares, fourths = (sum_by_slot(score, centred**power, self._scores) for power in (2, 4))
        squares = squares + _UNSEEN_ANSWERS * _divide(fourths, squares)
        products = sum_by_slot(score, centred * by_row[row], self._scores)
        return _divide(products, np.sqrt(squares * squares[other]))

    def _influences(self) -> tuple[Ints, Ints, Floats, Floats]:
        """For each unit and score: the two, its term of the variance, and how far it moves it."""
        ratios, weight, units = self._ratios, self._weight, self._design.units
        residual = ratios.numerator - self._share[ratios.ratio] * ratios.denominator
        influence = residual * _divide(self._coefficient, self._bottom)[ratios.ratio]
        pairs = self._score[ratios.ratio] * units + self._design.unit[ratios.answer]
        keys, at = number_keys(pairs, self._scores * units)
        score, unit = np.divmod(keys, max(units, 1))
        terms = sum_by_slot(at, influence * np.sqrt(weight * (weight - 1)), len(keys))
        return unit, score, terms, sum_by_slot(at, influence * weight, len(keys))

    def _terms(self, weight: Floats) -> tuple[Floats, Floats]:
        ratios, count = self._ratios, len(self._score)
        return (
            sum_by_slot(ratios.ratio, weight * ratios.numerator, count),
            sum_by_slot(ratios.ratio, weight * ratios.denominator, count),
        )

    def _extremes(
        self, top: Floats, bottom: Floats, misses: Floats, hits: Floats
    ) -> tuple[Floats, Floats]:
        """The scores if so many more answers were all wrong, and if they were all right."""
        gained = hits * self._ratios.hit_size
        worst, best = _divide(top, bottom + misses), _divide(top + gained, bottom + gained)
        return np.clip(self._sum(worst), 0, 1), np.clip(self._sum(best), 0, 1)

    def _sum(self, values: Floats) -> Floats:
        return sum_by_slot(self._score, self._coefficient * values, self._scores)


def _wilson(share: Floats, variance: Floats, step: Floats) -> Floats:
    """Solve (share - x)² = z² (x / share) (variance + step (share - x)) for the x below `share`.

    `step` is how far one more error moves the share. In a simple random sample of n it is
    share / n, and the right side is z² x (1 - x) / n.
    """
    scale = _divide(np.full(len(share), Z_95**2), share)
    a, b, c = 1 + scale * step, scale * (step * share - variance), scale * share * variance
    return np.maximum(share - (b + np.sqrt(b * b + 4 * a * c)) / (2 * a), 0)


def _divide(part: Floats, whole: Floats) -> Floats:
    quotient: Floats = np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)
    return quotient
