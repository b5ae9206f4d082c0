"""Random buckets of units, and the random weights of the buckets in each resample.

Units are put at random into a fixed number of buckets, which are resampled. Sums of independent
units are independent, so the spread is the same, while the work no longer grows with resamples
times units. With few units, each is a bucket of its own and this is the plain bootstrap.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from labelscore.analysis.bootstrap.samples import Sample, Sampler, Units
from labelscore.labels.arrays import Floats, Ints, number_keys

RESAMPLES = 2000
_BUCKETS_PER_STRATUM = 1000
# Documents and rows are separate strata.
MOST_BUCKETS = 2 * _BUCKETS_PER_STRATUM
_SEED = 0

Hashes = np.ndarray[Any, np.dtype[np.uint64]]


class Buckets(NamedTuple):
    """The bucket of each unit of some blocks."""

    units: Units
    # For each block, the buckets of its units in order.
    by_block: list[Ints]

    def assign(self, index: int, block: Sample) -> Sample:
        """Replace each unit by its bucket, in the block of this index."""
        return block._replace(unit=self.by_block[index][_number_units(block)[1]])

    def draws(self) -> Floats:
        """Draw buckets with replacement, and count each one (a row) in each resample (a column)."""
        return _draws(tuple(min(units, _BUCKETS_PER_STRATUM) for units in self.units))


def make_buckets(sampler: Sampler, blocks: Iterable[Sample]) -> Buckets:
    """Put each unit in a bucket. Units are sorted by content, so their order changes nothing."""
    documents, contents = 0, [np.zeros(0, np.uint64)]
    for block in blocks:
        units, unit = _number_units(block)
        documents += int(units.searchsorted(sampler.first_row))
        contents.append(np.zeros(len(units), np.uint64))
        np.add.at(contents[-1], unit, _hash(sampler, block))
    ends = np.cumsum([len(one) for one in contents])
    hashes = np.concatenate(contents)
    contents.clear()
    buckets, first_bucket = np.zeros(len(hashes), np.int16), 0
    for kind in (slice(documents), slice(documents, None)):
        in_turn = np.resize(np.arange(_BUCKETS_PER_STRATUM, dtype=np.int16), len(buckets[kind]))
        np.random.default_rng(_SEED).shuffle(in_turn)
        buckets[kind][hashes[kind].argsort()] = first_bucket + in_turn
        first_bucket += min(len(in_turn), _BUCKETS_PER_STRATUM)
    return Buckets(Units(documents, len(buckets) - documents), np.split(buckets, ends[1:-1]))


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


def _number_units(block: Sample) -> tuple[Ints, Ints]:
    return number_keys(block.unit.astype(np.int64), int(block.unit.max(initial=0)) + 1)


def _hash(sampler: Sampler, sample: Sample) -> Hashes:
    hashes = sampler.class_hashes[sample.truth] << 32 | sampler.class_hashes[sample.predicted]
    for column in (sample.labeler, sample.number):
        # This is the finisher of SplitMix64, which keeps sums of hashes from colliding.
        hashes += column.astype(np.uint64)
        hashes = (hashes ^ hashes >> 30) * 0xBF58476D1CE4E5B9
        hashes = (hashes ^ hashes >> 27) * 0x94D049BB133111EB
    return (hashes ^ hashes >> 31).astype(np.uint64, copy=False)
