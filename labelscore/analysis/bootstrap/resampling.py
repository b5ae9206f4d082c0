"""Resampling the counts that scores are made from.

A counter is a number that adds up over units, such as how often one class was right. A resample
is a column of weights, one for each lot, so its counters are a product of matrices.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from labelscore.analysis.bootstrap.lots import MOST_LOTS
from labelscore.labels.arrays import Floats, Ints, concatenate, run_starts, sum_by_key
from labelscore.models.metrics import METRICS
from labelscore.scoring.scores import ratio

LEVEL = 0.95


class LotTable(NamedTuple):
    """The value of each counter in each lot, without zeros, in order of counter."""

    counter: Ints
    lot: Ints
    value: Ints

    @classmethod
    def add_up(cls, counter: Ints, lot: Ints, value: Ints) -> "LotTable":
        """Make a table from positive entries that may repeat and come in any order."""
        bound = (int(counter.max(initial=0)) + 1) * MOST_LOTS
        keys, sums = sum_by_key(counter * MOST_LOTS + lot, bound, value)
        return cls(*np.divmod(keys, MOST_LOTS), sums)

    def counters(self) -> Ints:
        """The counters that have a value, in order."""
        return self.counter[run_starts(self.counter)]

    def between(self, first: int, last: int) -> "LotTable":
        """The part of the table from counter `first` to `last`, both included."""
        start, end = self.counter.searchsorted((first, last + 1))
        return LotTable(self.counter[start:end], self.lot[start:end], self.value[start:end])

    def minus(self, other: "LotTable") -> "LotTable":
        """This table less another."""
        keys = concatenate([one.counter * MOST_LOTS + one.lot for one in (self, other)])
        order = keys.argsort(kind="stable")
        firsts = run_starts(keys[order])
        values = np.add.reduceat(concatenate([self.value, -other.value])[order], firsts)
        counter, lot = np.divmod(keys[order[firsts[values != 0]]], MOST_LOTS)
        return LotTable(counter, lot, values[values != 0])

    def totals(self, counters: Ints) -> Floats:
        """A column with these counters' sums. They must be in order and leave none out between."""
        part = self.between(counters[0], counters[-1])
        sums = np.bincount(counters.searchsorted(part.counter), part.value, len(counters))
        return sums.astype(np.float64, copy=False)[:, None]

    def weigh(self, counters: Ints, weights: Floats) -> Floats:
        """Like `totals`, with a column for each column of weights."""
        part = self.between(counters[0], counters[-1])
        # Only the lots that these counters touch are multiplied, which are few with many classes.
        lots = np.bincount(part.lot).nonzero()[0]
        dense = np.zeros((len(counters), len(lots)), np.float32)
        dense[counters.searchsorted(part.counter), lots.searchsorted(part.lot)] = part.value
        is_whole = not len(lots) or lots[-1] < len(lots)
        return dense @ (weights[: len(lots)] if is_whole else weights[lots])


class Resamples(Protocol):
    """Counters by resample, worked out a few at a time so that memory stays small."""

    @property
    def size(self) -> int:
        """How many resamples there are."""

    def counters(self) -> Ints:
        """The counters that have a value, in order."""

    def values(self, counters: Ints) -> Floats:
        """A row for each of these counters, which are in order, and a column for each resample."""

    def batches(self, most: int) -> Iterator["Resamples"]:
        """The same resamples in order, about this many at a time."""


class Observed(NamedTuple):
    """The data as they are. Each table stands for one resample."""

    tables: Sequence[LotTable]

    @property
    def size(self) -> int:
        return len(self.tables)

    def counters(self) -> Ints:
        return np.unique(concatenate([table.counters() for table in self.tables]))

    def values(self, counters: Ints) -> Floats:
        return np.hstack([table.totals(counters) for table in self.tables])

    def batches(self, most: int) -> Iterator[Resamples]:
        yield self


class Bootstrap(NamedTuple):
    """Resamples that draw lots with replacement."""

    table: LotTable
    draws: Floats

    @property
    def size(self) -> int:
        return len(self.draws.T)

    def counters(self) -> Ints:
        return self.table.counters()

    def values(self, counters: Ints) -> Floats:
        return self.table.weigh(counters, self.draws).astype(np.float64)

    def batches(self, most: int) -> Iterator[Resamples]:
        for first in range(0, self.size, most):
            yield self._replace(draws=self.draws[:, first : first + most])


class Swaps(NamedTuple):
    """Resamples in which a coin decides for each lot whether A and B swap their labels.

    The first half are A's and the second half are B's, unless `sides` keeps only one of the two.
    """

    observed: Observed
    b_minus_a: LotTable
    tosses: Floats
    sides: tuple[int, ...] = (0, 1)

    @property
    def size(self) -> int:
        return len(self.sides) * len(self.tosses.T)

    def counters(self) -> Ints:
        return self.observed.counters()

    def values(self, counters: Ints) -> Floats:
        gained = self.b_minus_a.weigh(counters, self.tosses)
        observed = self.observed.values(counters)
        values = np.empty((len(counters), len(self.sides), gained.shape[1]))
        for index, side in enumerate(self.sides):
            # What A gains by a swap, B loses.
            (np.add, np.subtract)[side](observed[:, side, None], gained, out=values[:, index])
        return values.reshape(len(counters), -1)

    def batches(self, most: int) -> Iterator[Resamples]:
        for side in self.sides:
            for first in range(0, len(self.tosses.T), most):
                yield self._replace(tosses=self.tosses[:, first : first + most], sides=(side,))


def percentile_intervals(
    estimates: dict[str, float | None],
    resampled: Mapping[str, Floats],
    *,
    of_difference: bool = False,
) -> dict[str, tuple[float, float] | None]:
    """Each score's percentile interval, moved so that the resamples' mean falls on the estimate.

    A resample loses rare classes, which drags a macro score away from the estimate. Unmoved, the
    interval would often not even hold it. For the other scores the move is next to nothing.
    """
    # A correlation is NaN in a resample of equal ratings. Those sort last, and stay out.
    ordered = np.sort(np.stack(list(resampled.values())))
    is_defined = ~np.isnan(ordered)
    defined = is_defined.sum(axis=1)
    means = ratio(ordered.sum(axis=1, where=is_defined), defined)
    # This is `np.quantile`, which costs more for each call than all the rest.
    below, between = np.divmod(np.outer(defined - 1, [1 - LEVEL, 1 + LEVEL]) / 2, 1)
    low, high = (np.take_along_axis(ordered, below.astype(int) + step, 1) for step in (0, 1))
    ends = (low + between * (high - low) - means[:, None]).tolist()
    is_mostly_defined = (2 * defined >= ordered.shape[1]).tolist()

    intervals: dict[str, tuple[float, float] | None] = dict.fromkeys(resampled)
    for metric, (down, up), is_known in zip(resampled, ends, is_mostly_defined, strict=True):
        if is_known and (estimate := estimates[metric]) is not None:
            least, most = METRICS[metric].limits
            if of_difference:
                least, most = least - most, most - least
            intervals[metric] = (
                max(estimate + min(down, 0), least),
                min(estimate + max(up, 0), most),
            )
    return intervals
