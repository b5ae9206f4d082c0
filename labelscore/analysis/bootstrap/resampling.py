"""Resampling the counts that scores are made from.

A counter is a number that adds up over units, such as how often one class was right. A resample
is a column of weights, one for each bucket, so its counters are a product of matrices.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from labelscore.analysis.bootstrap.buckets import MOST_BUCKETS
from labelscore.labels.arrays import Floats, Ints, concatenate, ints, run_starts, sum_by_key
from labelscore.models.metrics import METRICS
from labelscore.scoring.scores import ratio

LEVEL = 0.95


class BucketTable(NamedTuple):
    """The value of each counter in each bucket, without zeros, in order of counter."""

    counter: Ints
    bucket: Ints
    value: Ints

    @classmethod
    def add_up(cls, counter: Ints, bucket: Ints, value: Ints) -> "BucketTable":
        """Make a table from positive entries that may repeat and come in any order."""
        bound = (int(counter.max(initial=0)) + 1) * MOST_BUCKETS
        keys, sums = sum_by_key(counter * MOST_BUCKETS + bucket, bound, value)
        return cls(*np.divmod(keys, MOST_BUCKETS), sums)

    def counters(self) -> Ints:
        """List the counters that have a value, in order."""
        return self.counter[run_starts(self.counter)]

    def between(self, first: int, last: int) -> "BucketTable":
        """Take the part of the table from counter `first` to `last`, both included."""
        start, end = self.counter.searchsorted((first, last + 1))
        return BucketTable(self.counter[start:end], self.bucket[start:end], self.value[start:end])

    def minus(self, other: "BucketTable") -> "BucketTable":
        """Subtract another table from this one."""
        keys = concatenate([one.counter * MOST_BUCKETS + one.bucket for one in (self, other)])
        order = keys.argsort(kind="stable")
        firsts = run_starts(keys[order])
        values = np.add.reduceat(concatenate([self.value, -other.value])[order], firsts)
        counter, bucket = np.divmod(keys[order[firsts[values != 0]]], MOST_BUCKETS)
        return BucketTable(counter, bucket, values[values != 0])

    def totals(self, counters: Ints) -> Floats:
        """Sum these counters into one column. They must be sorted, and skip no used one."""
        part = self.between(counters[0], counters[-1])
        sums = np.bincount(counters.searchsorted(part.counter), part.value, len(counters))
        return sums.astype(np.float64, copy=False)[:, None]

    def weigh(self, counters: Ints, weights: Floats) -> Floats:
        """Sum these counters as `totals` does, once for each column of weights."""
        part = self.between(counters[0], counters[-1])
        # Only the buckets that these counters touch are multiplied: few, with many classes.
        buckets = np.bincount(part.bucket).nonzero()[0]
        dense = np.zeros((len(counters), len(buckets)), np.float32)
        dense[counters.searchsorted(part.counter), buckets.searchsorted(part.bucket)] = part.value
        is_whole = not len(buckets) or buckets[-1] < len(buckets)
        return dense @ (weights[: len(buckets)] if is_whole else weights[buckets])


EMPTY_TABLE = BucketTable(ints(), ints(), ints())


def add_table(total: list[BucketTable], table: BucketTable) -> None:
    """Add a table to a list of tables that stands for their sum, which `merged` gives."""
    total.append(table)
    # Merging whenever the rest outgrows the first keeps both the time and the memory small.
    if sum(len(one.bucket) for one in total[1:]) > len(total[0].bucket):
        total[:] = [merged(total)]


def merged(tables: list[BucketTable]) -> BucketTable:
    """Add up some tables of positive values. There may be none."""
    if len(tables) == 1:
        return tables[0]
    return BucketTable.add_up(*map(concatenate, zip(EMPTY_TABLE, *tables, strict=True)))


class Resamples(NamedTuple):
    """Counters by resample: those of `fixed`, plus the buckets of `weighted` times their weights.

    A bootstrap weights every bucket. A permutation test weights what a swap would change. With
    neither, there is one resample, which is the data as observed.
    """

    fixed: BucketTable = EMPTY_TABLE
    weighted: BucketTable = EMPTY_TABLE
    # A row for each bucket, and a column for each resample.
    weights: Floats = np.zeros((0, 1))

    @property
    def size(self) -> int:
        """The number of resamples."""
        return len(self.weights.T)

    def counters(self) -> Ints:
        """List the counters that have a value, in order."""
        return np.union1d(self.fixed.counters(), self.weighted.counters())

    def values(self, counters: Ints) -> Floats:
        """Compute a row for each of these sorted counters, with a column for each resample."""
        return self.fixed.totals(counters) + self.weighted.weigh(counters, self.weights)

    def batches(self, most: int) -> Iterator["Resamples"]:
        """Yield the same resamples in order, this many at a time, so that memory stays small."""
        for first in range(0, self.size, most):
            yield self._replace(weights=self.weights[:, first : first + most])


def percentile_intervals(
    estimates: dict[str, float | None],
    resampled: Mapping[str, Floats],
    *,
    of_difference: bool = False,
) -> dict[str, tuple[float, float] | None]:
    """Compute each score's percentile interval, shifted to centre the resamples on the estimate.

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
