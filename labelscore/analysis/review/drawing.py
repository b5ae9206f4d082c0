"""How many rows to draw from each stratum, and drawing them."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from labelscore.analysis.review.lottery import LOTTERIES, tickets
from labelscore.analysis.review.signals import CELLS, RARE_CELLS, Signals
from labelscore.analysis.review.strata import FEWEST_REVIEWED, stratify
from labelscore.labels.arrays import Floats, Ints, Mask, concatenate, number_keys

# The variance of being right in each band of doubt, for a labeler whose confidences are useful.
_TYPICAL_VARIANCES = np.array([0.25, 0.22, 0.15, 0.07, 0.02, 0.003, 0.003])
# Nothing shows beforehand whether confidences are useful. If they are not, unequal chances
# multiply the variance by Kish's design effect, so the draw leans only as far as this allows.
_MOST_DESIGN_EFFECT = 1.14
# Rare classes get this many rows each, for their own scores, within this share of the review.
_ROWS_OF_A_RARE_CLASS = 30
_SHARE_OF_RARE_CLASSES = 0.1
_BISECTIONS = 20


class Frame:
    """The rows that a sample is drawn from, in their strata, and which of them are reviewed."""

    def __init__(self, signals: Signals, rows: Ints, is_reviewed: Mask) -> None:
        self._rows, self._keys, self._is_reviewed = rows, signals.key[rows], is_reviewed
        part = stratify(signals, rows, is_reviewed).part
        cells = part * CELLS + signals.cell[rows]
        keys, self._stratum = number_keys(cells, (int(part.max()) + 1) * CELLS)
        self._cell, self._sizes = keys % CELLS, np.bincount(self._stratum)
        self._reviewed = np.bincount(self._stratum[is_reviewed], minlength=len(keys))
        variances = _TYPICAL_VARIANCES[signals.band[rows]]
        self._variances = np.bincount(self._stratum, variances) / self._sizes

    def draw(self, size: int, seed: int) -> Ints:
        """Draw `size` rows that are not reviewed, or all if there are no more.

        The strata are topped up, so that the earlier review and this one together have the intended
        shares. The rows come in random order, so any first part of them is a sample too.
        """
        free, lottery = (~self._is_reviewed).nonzero()[0], seed % LOTTERIES
        free = free[tickets(self._keys[free], lottery).argsort()]
        if not 0 < size < len(free):
            return self._rows.take(free[:size])
        stratum, wanted = self._stratum[free], self._allocate(size).tolist()
        chosen = [free[stratum == code][:count] for code, count in enumerate(wanted)]
        return self._rows.take(np.random.default_rng(lottery).permutation(concatenate(chosen)))

    def size_to_match(self, random_size: float) -> int:
        """The fewest more rows that are as precise as a simple random sample of an endless project.

        It supposes that the signals say nothing about errors, which is the worst case.
        """

        def is_enough(size: int) -> bool:
            taken = self._reviewed + (self._allocate(size) if size else 0)
            if not taken.all():
                return False
            variance = (self._sizes * (self._sizes / taken - 1)).sum() / len(self._rows) ** 2
            return bool(variance * random_size <= 1)

        free = int(np.count_nonzero(~self._is_reviewed))
        return bisect_left(range(free), True, key=is_enough)

    def _allocate(self, size: int) -> Ints:
        """Share out `size` among the strata, as near to Neyman's allocation as the cap allows.

        The least variance under a cap on the design effect has chances in proportion to the root
        of each stratum's variance plus a constant. That constant is found by bisection.
        """
        sizes, reviewed, variances = self._sizes, self._reviewed, self._variances
        total = size + int(reviewed.sum())
        floors = _floors(sizes, self._cell, total)

        def weights(evenness: float) -> Floats:
            chances: Floats = np.sqrt((1 - evenness) * variances + evenness * variances.max())
            return chances * sizes

        def is_within_cap(evenness: float) -> bool:
            taken = _fill(weights(evenness), floors, sizes, total)
            return bool(total * (sizes**2 / taken).sum() <= _MOST_DESIGN_EFFECT * sizes.sum() ** 2)

        missing = np.maximum(floors - reviewed, 0)
        least = reviewed + missing * min(1, size / max(missing.sum(), 1))
        shares = _fill(weights(_least(is_within_cap, 1)), least, sizes, total)
        return _rounded(shares - reviewed, size)


def _floors(sizes: Ints, cell: Ints, total: int) -> Floats:
    """The least that each stratum gets: a few rows, and more for a rare class."""
    floors = np.full(len(sizes), float(FEWEST_REVIEWED))
    is_rare = cell < RARE_CELLS
    if classes := len(set(cell[is_rare].tolist())):
        each = min(_ROWS_OF_A_RARE_CLASS, _SHARE_OF_RARE_CLASSES * total / classes)
        share = sizes / np.bincount(cell, sizes)[cell]
        floors = np.maximum(floors, is_rare * each * share)
    floors = np.minimum(floors, sizes)
    affordable: Floats = floors * min(1.0, total / float(floors.sum()))
    return affordable


def _fill(weights: Floats, least: Floats, most: Ints, total: int) -> Floats:
    """Share out a total in proportion to the weights, with each share between its bounds."""
    # The sum is a broken line in the common factor, which bends where a share meets a bound.
    bends = np.sort(np.concatenate([least / weights, most / weights]))
    totals = np.clip(bends[:, None] * weights, least, most).sum(axis=1)
    shares: Floats = np.clip(np.interp(total, totals, bends) * weights, least, most)
    return shares


def _least(holds: Callable[[float], bool], high: float) -> float:
    """Find the least number from 0 to `high` for which something holds, or else `high`."""
    low = 0.0
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def _rounded(shares: Floats, total: int) -> Ints:
    """Round down, and give what is left to the largest remainders."""
    whole = np.floor(shares).astype(np.int64)
    whole[np.argsort(whole - shares, kind="stable")[: total - whole.sum()]] += 1
    return whole
