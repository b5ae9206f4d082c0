"""The moments of sums over a stratified sample."""

from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.weights import Weighted
from labelscore.labels.arrays import Floats, Ints, number_keys, sum_by_slot


def divide(part: Floats, whole: Floats) -> Floats:
    """Divide, with 0 wherever the divisor is 0."""
    quotient: Floats = np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)
    return quotient


class Terms(NamedTuple):
    """What each unit adds to each of many weighted sums. A unit with no entry adds 0."""

    unit: Ints
    sum: Ints
    weighted: Floats
    # The same, scaled down by the share of its stratum that was reviewed, which is certain.
    uncertain: Floats


class Design:
    """The reviewed answers as units of sampling. A labeler's answers on one row are one unit."""

    def __init__(self, reviewed: Weighted) -> None:
        rows = int(reviewed.row.max(initial=0)) + 1
        space = rows * (int(reviewed.labeler.max(initial=0)) + 1)
        keys, self._unit = number_keys(reviewed.labeler * rows + reviewed.row, space)
        self.weight, self._units, self._row = reviewed.weight, max(len(keys), 1), keys % rows
        # A unit's stratum is that of its first question.
        self._stratum = np.full(len(keys), np.iinfo(np.int64).max)
        np.minimum.at(self._stratum, self._unit, reviewed.stratum)
        self._sizes = np.bincount(self._stratum, minlength=1)

    def terms(self, answer: Ints, sum_: Ints, values: Floats, sums: int) -> Terms:
        """Weigh some values of answers, each of which goes into one of several sums."""
        weight = self.weight[answer]
        keys, at = number_keys(sum_ * self._units + self._unit[answer], sums * self._units)
        weighted, uncertain = (
            sum_by_slot(at, values * scale, len(keys))
            for scale in (weight, np.sqrt(weight * (weight - 1)))
        )
        return Terms(keys % self._units, keys // self._units, weighted, uncertain)

    def moments(self, terms: Terms, sums: int) -> tuple[Floats, Floats]:
        """Each sum's variance and third cumulant, from the spread within strata."""
        strata = len(self._sizes)
        keys, cell = number_keys(terms.sum * strata + self._stratum[terms.unit], sums * strata)
        sizes, value = self._sizes[keys % strata], terms.uncertain
        first, second, third, whole = (
            sum_by_slot(cell, one, len(keys))
            for one in (value, value * value, value * value * value, terms.weighted**2)
        )
        # A lone unit is measured from 0, which overstates its variance.
        mean = (sizes > 1) * first / sizes
        spread = (second - mean * first) * sizes / np.maximum(sizes - 1, 1)
        # One more error counts in full, however little of its stratum is left to review.
        skew = (third - 3 * mean * second + 2 * mean**2 * first) * np.sqrt(divide(whole, second))
        variance, cumulant = (sum_by_slot(keys // strata, one, sums) for one in (spread, skew))
        return np.maximum(variance, 0), cumulant

    def correlations(self, terms: Terms, sums: int, other: int) -> Floats:
        """How closely each sum moves with another that rests on the same rows, from -1 to 1.

        Half an unseen disagreement is allowed for, so two that agreed throughout may yet differ.
        """
        stratum, row = self._stratum[terms.unit], self._row[terms.unit]
        sizes, is_other = self._sizes[stratum], terms.sum == other
        totals = sum_by_slot(stratum, terms.uncertain, len(self._sizes))
        centred = terms.uncertain - (sizes > 1) * totals[stratum] / sizes
        by_row = sum_by_slot(row[is_other], centred[is_other], int(row.max(initial=0)) + 1)
        squares, fourths = (sum_by_slot(terms.sum, centred**power, sums) for power in (2, 4))
        squares = squares + divide(fourths, squares) / 4
        products = sum_by_slot(terms.sum, centred * by_row[row], sums)
        return divide(products, np.sqrt(squares * squares[other]))
