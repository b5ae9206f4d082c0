"""Random buckets of units, and the random weights of the buckets in each resample.

Units are put at random into a fixed number of buckets, which are resampled. Sums of independent
units are independent, so the spread is the same, while the work no longer grows with resamples
times units. With few units, each is a bucket of its own and this is the plain bootstrap.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from labelscore.analysis.bootstrap.samples import Sample, Sampler, Units
from labelscore.labels.arrays import Floats, Ints, number_keys, ranges, run_starts, starts_of

RESAMPLES = 2000
_BUCKETS_PER_STRATUM = 1000
# Documents and rows are separate strata.
MOST_BUCKETS = 2 * _BUCKETS_PER_STRATUM
_SEED = 0
# Fewer units than this are not worth counting by content yet.
_FEWEST_MERGED = 100_000

Hashes = np.ndarray[Any, np.dtype[np.uint64]]


class _Stratum:
    """The documents, or the rows, as how many units have each content."""

    def __init__(self) -> None:
        # The hashes of the contents, in order, and how many units have each.
        self._hashes: Hashes = np.zeros(0, np.uint64)
        self._counts: Ints = np.zeros(0, np.int64)
        self._unmerged: list[Hashes] = []
        self.units = 0

    def add(self, hashes: Hashes) -> None:
        """Count some more units, given as the hashes of their contents."""
        # A view, even an empty one, would keep all of its block's hashes in memory.
        self._unmerged.append(hashes.copy())
        self.units += len(hashes)
        # Merging whenever the rest outgrows the first keeps both the time and the memory small.
        if sum(map(len, self._unmerged)) > max(len(self._hashes), _FEWEST_MERGED):
            self._merge()

    def assigner(self) -> Callable[[Hashes], Ints]:
        """Make a function that takes the same units again, some at a time, and gives their buckets.

        Sorted by content, the units have ranks, and the buckets are shuffled over those.
        """
        self._merge()
        next_ranks = starts_of(self._counts)
        by_rank = np.resize(np.arange(_BUCKETS_PER_STRATUM, dtype=np.int16), self.units)
        np.random.default_rng(_SEED).shuffle(by_rank)

        def assign(hashes: Hashes) -> Ints:
            order = hashes.argsort()
            distinct, counts = _runs(hashes[order])
            content = self._hashes.searchsorted(distinct)
            buckets = np.empty(len(hashes), np.int16)
            buckets[order] = by_rank[ranges(next_ranks[content], counts)]
            next_ranks[content] += counts
            return buckets

        return assign

    def _merge(self) -> None:
        if not self._unmerged:
            return
        added, times = _runs(np.sort(np.concatenate(self._unmerged)))
        self._unmerged = []
        hashes, _ = _runs(np.sort(np.concatenate([self._hashes, added])))
        counts = np.zeros(len(hashes), np.int64)
        counts[hashes.searchsorted(self._hashes)] = self._counts
        counts[hashes.searchsorted(added)] += times
        self._hashes, self._counts = hashes, counts


class Buckets:
    """Puts each unit in a bucket. Units are sorted by content, so their order changes nothing."""

    def __init__(self, sampler: Sampler, blocks: Iterable[Sample]) -> None:
        """Read the blocks once. Each unit must be whole in one of them."""
        self._sampler = sampler
        self._strata = _Stratum(), _Stratum()
        for block in blocks:
            for stratum, hashes in zip(self._strata, self._contents(block)[1], strict=True):
                stratum.add(hashes)
        self.units = Units(*(stratum.units for stratum in self._strata))

    def assign(self, blocks: Iterable[Sample]) -> Iterator[tuple[Sample, Ints]]:
        """Read the same blocks again, and yield each with the bucket of each of its entries."""
        assign_documents, assign_rows = (stratum.assigner() for stratum in self._strata)
        first_of_rows = min(self.units.documents, _BUCKETS_PER_STRATUM)
        for block in blocks:
            unit, (documents, rows) = self._contents(block)
            buckets = np.append(assign_documents(documents), assign_rows(rows) + first_of_rows)
            yield block, buckets[unit]

    def draws(self) -> Floats:
        """Draw buckets with replacement, and count each one (a row) in each resample (a column)."""
        return _draws(tuple(min(units, _BUCKETS_PER_STRATUM) for units in self.units))

    def _contents(self, block: Sample) -> tuple[Ints, tuple[Hashes, Hashes]]:
        """Number each entry's unit. Also hash the content of each document, and of each row."""
        numbers = block.unit.astype(np.int64)
        # Counting from a block's first unit keeps the numbering quick far into a large table.
        first = int(numbers.min()) if len(numbers) else 0
        units, unit = number_keys(numbers - first, int(numbers.max(initial=0)) - first + 1)
        hashes = np.zeros(len(units), np.uint64)
        np.add.at(hashes, unit, _hash(self._sampler, block))
        documents = units.searchsorted(self._sampler.first_row - first)
        return unit, (hashes[:documents], hashes[documents:])


@lru_cache(maxsize=1)
def coin_tosses() -> Floats:
    """Draw 0 or 1 for each possible bucket (a row) in each resample (a column)."""
    random = np.random.default_rng(_SEED)
    return random.integers(2, size=(MOST_BUCKETS, RESAMPLES), dtype=np.int8).astype(np.float32)


@lru_cache(maxsize=1)
def _draws(sizes: tuple[int, ...]) -> Floats:
    random = np.random.default_rng(_SEED)
    weights = []
    for size in filter(None, sizes):
        drawn = random.integers(size, size=(size, RESAMPLES)) * RESAMPLES + np.arange(RESAMPLES)
        weights.append(np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape))
    return np.concatenate(weights, dtype=np.float32)


def _runs(ordered: Hashes) -> tuple[Hashes, Ints]:
    """Give the distinct values of some sorted hashes, and how often each occurs."""
    firsts = run_starts(ordered.view(np.int64))
    return ordered[firsts], np.diff(firsts, append=len(ordered))


def _hash(sampler: Sampler, sample: Sample) -> Hashes:
    hashes = sampler.class_hashes[sample.truth] << 32 | sampler.class_hashes[sample.predicted]
    for column in (sample.labeler, sample.number):
        # This is the finisher of SplitMix64, which keeps sums of hashes from colliding.
        hashes += column.astype(np.uint64)
        hashes = (hashes ^ hashes >> 30) * 0xBF58476D1CE4E5B9
        hashes = (hashes ^ hashes >> 27) * 0x94D049BB133111EB
    return (hashes ^ hashes >> 31).astype(np.uint64, copy=False)
