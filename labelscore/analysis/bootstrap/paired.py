"""Two labelers on the items that both had, and whether chance explains their difference."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from math import isnan

import numpy as np

from labelscore.analysis.bootstrap.buckets import Buckets, coin_tosses
from labelscore.analysis.bootstrap.counters import counters_for, tabulate
from labelscore.analysis.bootstrap.resampling import (
    LEVEL,
    BucketTable,
    Resamples,
    add_table,
    merged,
    percentile_intervals,
)
from labelscore.analysis.bootstrap.samples import FEWEST_UNITS, Sample, Sampler, Units
from labelscore.labels.arrays import Floats, Ints
from labelscore.models.findings import Outcome
from labelscore.models.metrics import METRICS

# Equal differences can be computed a bit apart.
_ROUNDING = 1e-12
# If so few or so many of the first swaps reach the difference, the rest would change the outcome
# less than once in 10,000 times.
_FIRST_SWAPS = 250
_UNSETTLED = range(2, 30)
# A large table is read twice for each pair, to save memory. With more labelers than this, ranking
# them would take too many passes, so their labels are held.
_MOST_READ_AGAIN = 12


class Pairing:
    """Pairs any two labelers of a selection, which it reads once unless it is a large table's."""

    def __init__(self, sampler: Sampler, metrics: Sequence[str]) -> None:
        self.sampler, self.metrics = sampler, metrics
        self.counters = counters_for(sampler)
        reads_again = sampler.is_in_pieces and sampler.selected_labelers <= _MOST_READ_AGAIN
        self._samples = None if reads_again else sampler.by_labeler()
        counts = sampler.counts
        order = counts.version_labeler.argsort(kind="stable")
        sizes = np.bincount(counts.version_labeler, minlength=len(counts.labelers))
        self._documents = np.split(counts.version_document[order], sizes.cumsum()[:-1])

    def pair(self, a: int, b: int) -> "Paired":
        """Pair the labelers with these codes on the items that both had."""
        if self._samples is not None:
            both = [self._both(self._samples[a], self._samples[b], a, b)]
            return Paired(self, a, lambda: both)

        def read() -> Iterable[Sample]:
            for block in self.sampler.blocks():
                of_a, of_b = (block.take(block.labeler == code) for code in (a, b))
                yield self._both(of_a, of_b, a, b)

        return Paired(self, a, read)

    def _both(self, of_a: Sample, of_b: Sample, a: int, b: int) -> Sample:
        return Sample.join([self._shared(of_a, of_b, b), self._shared(of_b, of_a, a)])

    def _shared(self, own: Sample, of_other: Sample, other: int) -> Sample:
        rows = np.isin(self._items(own), self._items(of_other))
        # A document that both were given is shared even if one of them has nothing counted in it.
        is_document = own.unit < self.sampler.first_row
        if is_document.any():
            rows[is_document] = np.isin(own.unit[is_document], self._documents[other])
        return own.take(rows)

    def _items(self, sample: Sample) -> Ints:
        matrix: Ints = self.sampler.matrix_of[sample.truth]
        return sample.unit.astype(np.int64) * len(self.sampler.matrices) + matrix


class Paired:
    """A and B on their shared items.

    If these hold enough rows but too few documents, or the reverse, only the kind that has enough
    is scored and tested.
    """

    def __init__(self, pairing: Pairing, a: int, read: Callable[[], Iterable[Sample]]) -> None:
        """`read` gives both labelers' labels in blocks, and `a` is the first labeler's code."""
        self._sampler, self._metrics = pairing.sampler, pairing.metrics
        self.counters = pairing.counters
        self._a, self._read = a, read
        self._buckets = Buckets(self._sampler, read())
        self.shared = self.tested = self._buckets.units
        if not self.shared.is_enough and max(self.shared) >= FEWEST_UNITS:
            self.tested = Units(*(n if n >= FEWEST_UNITS else 0 for n in self.shared))
            self._buckets = Buckets(self._sampler, self._tested_blocks())

    def _tested_blocks(self) -> Iterable[Sample]:
        if self.tested == self.shared:
            return self._read()
        first_row, keeps_rows = self._sampler.first_row, bool(self.tested.rows)
        return (block.take((block.unit >= first_row) == keeps_rows) for block in self._read())

    @cached_property
    def tables(self) -> list[BucketTable]:
        """A's counters by bucket, then B's."""
        of_a: list[BucketTable] = []
        of_b: list[BucketTable] = []
        for block, bucket in self._buckets.assign(self._tested_blocks()):
            bucketed, is_a = block._replace(unit=bucket), block.labeler == self._a
            add_table(of_a, tabulate(self.counters, bucketed.take(is_a)))
            add_table(of_b, tabulate(self.counters, bucketed.take(~is_a)))
        return [merged(of_a), merged(of_b)]

    @cached_property
    def b_minus_a(self) -> BucketTable:
        """What A would gain in each bucket by taking B's labels."""
        return self.tables[1].minus(self.tables[0])

    def scores(self, names: Sequence[str]) -> list[dict[str, float | None]]:
        """Compute A's scores, then B's. An undefined score is None."""
        return [
            {
                name: float(value) if _is_defined(name, value, table) else None
                for name, (value,) in self.counters.score(Resamples(table), names).items()
            }
            for table in self.tables
        ]

    @cached_property
    def differences(self) -> dict[str, float | None]:
        """A's scores less B's."""
        first, second = self.scores(self._metrics)
        return {
            metric: None if (a := first[metric]) is None or (b := second[metric]) is None else a - b
            for metric in self._metrics
        }

    def intervals(self) -> dict[str, tuple[float, float] | None]:
        """Compute an interval for each difference, by scoring both on the same resamples."""
        if not self.tested.is_enough:
            return dict.fromkeys(self._metrics)
        draws = self._buckets.draws()[:, : self._resamples]
        resampled = self._lead(*(Resamples(weighted=one, weights=draws) for one in self.tables))
        return percentile_intervals(self.differences, resampled, of_difference=True)

    @cached_property
    def by_chance(self) -> dict[str, Floats]:
        """The differences that chance alone gives: those after swapping labels at random."""
        return self._swap(self._resamples)

    def p_value(self, metric: str) -> float | None:
        """Compute the p-value of a two-sided permutation test, or None with too little data."""
        if not self._can_test(metric):
            return None
        return (1 + self._as_large(metric, self.by_chance)) / (1 + self._resamples)

    def outcome(self, metric: str) -> Outcome:
        """Decide who is better. A clear case is settled by the first few swaps, to save time."""
        if not self._can_test(metric):
            return "too_little_data"
        as_large = _UNSETTLED.start
        if "by_chance" not in vars(self) and self._resamples > _FIRST_SWAPS:
            as_large = self._as_large(metric, self._swap(_FIRST_SWAPS))
        if as_large in _UNSETTLED:
            is_real = (self.p_value(metric) or 1) < 1 - LEVEL
        else:
            is_real = as_large < _UNSETTLED.start
        if not is_real:
            return "not_distinguishable"
        is_higher = (self.differences[metric] or 0) > 0
        return "a_better" if is_higher == METRICS[metric].higher_is_better else "b_better"

    def _can_test(self, metric: str) -> bool:
        return self.tested.is_enough and self.differences[metric] is not None

    @cached_property
    def _resamples(self) -> int:
        return min(map(self.counters.resamples_for, self.tables))

    def _swap(self, times: int) -> dict[str, Floats]:
        """Swap A's and B's labels in a random half of the buckets, and score the difference."""
        (a, b), gain, tosses = self.tables, self.b_minus_a, coin_tosses()[:, :times]
        loss = gain._replace(value=-gain.value)
        return self._lead(Resamples(a, gain, tosses), Resamples(b, loss, tosses))

    def _lead(self, of_a: Resamples, of_b: Resamples) -> dict[str, Floats]:
        a, b = (self.counters.score(one, self._metrics) for one in (of_a, of_b))
        return {metric: a[metric] - b[metric] for metric in self._metrics}

    def _as_large(self, metric: str, by_chance: dict[str, Floats]) -> int:
        """Count the swaps that differ as much as A and B do. An undefined one counts too."""
        smaller = abs(by_chance[metric]) < abs(self.differences[metric] or 0) - _ROUNDING
        return int((~smaller).sum())


def _is_defined(name: str, value: float, table: BucketTable) -> bool:
    """Tell whether a value exists. With nothing counted, only the counts do."""
    return name in ("total", "correct") or (len(table.bucket) > 0 and not isnan(value))
