"""Estimates and 95% intervals for ratios of weighted counts, and for means of such ratios.

Accuracy and a class's precision, recall and F1 are ratios, and a macro score is a mean of them.
The variance is the stratified one, by linearisation, plus that of half an error among
the unreviewed answers, so that seeing no error never means that there is none. Each bound then
solves Wilson's equation, in which the variance grows with the errors that the bound supposes.
On a simple random sample, that is nearly Wilson's interval.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.design import Design, Terms, divide
from labelscore.labels.arrays import Floats, Ints, sum_by_slot

Z_95 = 1.959964
# So many errors that the review did not meet are supposed for each ratio, and as many hits.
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


class Mean:
    """Scores that are each a weighted sum of ratios, with coefficients that add up to 1 or 0."""

    def __init__(
        self, design: Design, ratios: Ratios, score: Ints, coefficient: Floats, scores: int
    ) -> None:
        self._design, self._ratios = design, ratios
        self._score, self._coefficient, self._scores = score, coefficient, scores
        self._top, self._bottom = self._totals(design.weight[ratios.answer])
        self._share = divide(self._top, self._bottom)
        self._residual = ratios.numerator - self._share[ratios.ratio] * ratios.denominator

    @classmethod
    def of_each(cls, design: Design, ratios: Ratios) -> "Mean":
        """Each ratio as a score of its own."""
        count = len(ratios.hits.answers)
        return cls(design, ratios, np.arange(count), np.ones(count), count)

    def intervals(self) -> Intervals:
        """Estimate each score on all the answers, reviewed or not."""
        ratios, share = self._ratios, self._share
        plain = np.clip(self._sum(share), 0, 1)
        bias = self._bias()
        # With a few rows for each class the correction falls short, so a bound allows for twice it.
        value, further = np.clip([plain - bias, plain - 2 * bias], 0, 1)
        variance, skew = self._design.moments(self._influences, self._scores)
        if_wrong = self._steps(ratios.misses, share * ratios.miss_size, 1)
        if_right = self._steps(ratios.hits, 1 - share, ratios.hit_size)
        low = self._lower_bound(np.minimum(value, further), variance, -skew, *if_wrong)
        high = 1 - self._lower_bound(1 - np.maximum(value, further), variance, skew, *if_right)

        # A stratum with no review could hold anything.
        unknown = ratios.misses.unknown, ratios.hits.unknown
        worst, best = self._extremes(self._top, self._bottom, *unknown)
        low, high = low * divide(worst, plain), 1 - (1 - high) * divide(1 - best, 1 - plain)

        # What was reviewed is certain.
        known = self._totals(np.ones(len(ratios.answer)))
        least, most = self._extremes(*known, ratios.misses.answers, ratios.hits.answers)
        value, low, high = (np.clip(one, least, most) for one in (value, low, high))
        is_seen = self._sum(self._bottom) > 0
        return Intervals(
            np.where(is_seen, value, np.nan),
            np.where(is_seen, np.minimum(low, value), 0),
            np.where(is_seen, np.maximum(high, value), 1),
        )

    def correlations(self, other: int) -> Floats:
        """How closely each score's error of sampling follows that of another score."""
        return self._design.correlations(self._influences, self._scores, other)

    @cached_property
    def _influences(self) -> Terms:
        """How far each reviewed answer moves each score."""
        ratio = self._ratios.ratio
        influence = self._residual * divide(self._coefficient, self._bottom)[ratio]
        return self._design.terms(self._ratios.answer, self._score[ratio], influence, self._scores)

    def _bias(self) -> Floats:
        """Beale's estimate of the ratios' bias, which adds up over many classes with few rows."""
        ratios, count = self._ratios, len(self._score)
        is_averaged = self._coefficient < 1
        if not is_averaged.any():
            return np.zeros(self._scores)

        def variance(values: Floats) -> Floats:
            terms = self._design.terms(ratios.answer, ratios.ratio, values, count)
            return self._design.moments(terms, count)[0]

        of_bottom = variance(ratios.denominator)
        of_both = variance(self._residual + ratios.denominator)
        covariance = (of_both - of_bottom - variance(self._residual)) / 2
        return -self._sum(is_averaged * divide(covariance, self._bottom**2 + of_bottom))

    def _steps(self, others: Unreviewed, room: Floats, size: float) -> tuple[Floats, Floats]:
        """How far one more answer like `others` would move each score, and its variance."""
        weight = divide(others.weights, others.answers - others.unknown)
        step = self._coefficient * room * divide(size * weight, self._bottom + size * weight)
        return step, step**2 * divide(weight - 1, weight)

    def _lower_bound(
        self, share: Floats, variance: Floats, skew: Floats, step: Floats, of_step: Floats
    ) -> Floats:
        """Solve (share - x)² = z² (x / share) (variance + slope (share - x)) for x below `share`.

        The slope says how the variance grows with the errors that x supposes. In a simple random
        sample of n it is share / n, and the right side is Wilson's z² x (1 - x) / n.
        """
        unseen, unseen_skew = (
            _UNSEEN_ANSWERS * sum_by_slot(self._score, one, self._scores)
            for one in (of_step, of_step * step)
        )
        variance = variance + unseen
        slope = np.maximum(divide(skew + unseen_skew, variance) + divide(variance, share), 0)
        scale = divide(np.full(len(share), Z_95**2), share)
        a, b, c = 1 + scale * slope, scale * (slope * share - variance), scale * share * variance
        return np.maximum(share - (b + np.sqrt(b * b + 4 * a * c)) / (2 * a), 0)

    def _totals(self, weight: Floats) -> tuple[Floats, Floats]:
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
        worst, best = divide(top, bottom + misses), divide(top + gained, bottom + gained)
        return np.clip(self._sum(worst), 0, 1), np.clip(self._sum(best), 0, 1)

    def _sum(self, values: Floats) -> Floats:
        return sum_by_slot(self._score, self._coefficient * values, self._scores)
