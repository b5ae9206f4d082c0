"""Scoring many resamples at once.

Units are dealt at random into a fixed number of lots, and lots are resampled. Sums of independent
units are independent, so the spread is the same, while the work no longer grows with resamples
times units. With few units, each is a lot of its own and this is the plain bootstrap.

A resample is a column of weights, one for each lot, so its tallies are a product of matrices.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from labelscore.analysis.samples import Hashes, Sample, count_units
from labelscore.labels.arrays import Floats, Ints, concatenate, narrow
from labelscore.models.results import MatrixKind
from labelscore.scoring.scores import (
    Cells,
    Tallies,
    add_classes,
    average_classes,
    no_sums,
    sums_of,
    tally,
)

RESAMPLES = 2000
LEVEL = 0.95
# With fewer, a bootstrap interval is far too narrow.
FEWEST_UNITS = 20
_LOTS = 1000
_SEED = 0
# Large products are the quickest, and scoring is quickest within the processor's cache.
_CLASSES_AT_ONCE = 256
_SCORED_AT_ONCE = 8


class Lots(NamedTuple):
    # How many there are of each kind of unit. Rows and documents are resampled apart.
    sizes: tuple[int, ...]
    # Samples whose units are lots.
    samples: list[Sample]


def is_enough(samples: list[Sample]) -> bool:
    return min(count_units(samples).values(), default=0) >= FEWEST_UNITS


def deal(samples: list[Sample]) -> Lots:
    """Units are first sorted by what they hold, so the order of the input changes nothing."""
    sizes: list[int] = []
    lots: dict[MatrixKind, Ints] = {}
    for kind in sorted({sample.kind for sample in samples}):
        alike = [sample for sample in samples if sample.kind == kind]
        contents = np.zeros(max(int(one.unit.max(initial=0)) for one in alike) + 1, np.uint64)
        used = np.zeros(len(contents), np.bool_)
        for sample in alike:
            np.add.at(contents, sample.unit, _hash(sample))
            used[sample.unit] = True
        units = used.nonzero()[0]
        size = min(len(units), _LOTS)
        dealt = np.random.default_rng(_SEED).permutation(len(units)) % _LOTS
        lots[kind] = np.zeros(len(contents), np.int16)
        lots[kind][units[contents[units].argsort()]] = sum(sizes) + dealt
        sizes.append(size)
    return Lots(tuple(sizes), [replace(one, unit=lots[one.kind][one.unit]) for one in samples])


def _hash(sample: Sample) -> Hashes:
    hashes = sample.class_hashes[sample.truth] << 32 | sample.class_hashes[sample.predicted]
    for column in (sample.labeler, sample.number):
        # The finisher of SplitMix64, so that sums of hashes do not collide.
        hashes += column.astype(np.uint64)
        hashes = (hashes ^ hashes >> 30) * 0xBF58476D1CE4E5B9
        hashes = (hashes ^ hashes >> 27) * 0x94D049BB133111EB
    return (hashes ^ hashes >> 31).astype(np.uint64, copy=False)


@lru_cache(maxsize=1)
def draws(sizes: tuple[int, ...]) -> Floats:
    """How often each lot is drawn, with replacement, in each resample. A row for each lot."""
    random = np.random.default_rng(_SEED)
    weights = []
    for size in filter(None, sizes):
        drawn = random.integers(size, size=(size, RESAMPLES)) * RESAMPLES + np.arange(RESAMPLES)
        weights.append(np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape))
    return np.concatenate(weights, dtype=np.float32)


@lru_cache(maxsize=1)
def coin_tosses() -> Floats:
    """0 or 1 for each lot that there can be, in each resample."""
    random = np.random.default_rng(_SEED)
    return random.integers(2, size=(2 * _LOTS, RESAMPLES), dtype=np.int8).astype(np.float32)


def tallies_of(sample: Sample, *, by_unit: bool = False) -> Tallies:
    unit = sample.unit.astype(np.int64)
    group = unit if by_unit else np.zeros_like(unit)
    cells = Cells(group, sample.truth, sample.predicted, sample.number)
    return tally(cells, int(group.max(initial=0)) + 1, len(sample.class_hashes))


def observed(samples: list[Sample]) -> Floats:
    """The sums that `scores.metrics_of` takes, as one group."""
    return sum((sums_of(tallies_of(one), 1, one.kind) for one in samples), no_sums(1))


def resampled(samples: list[Sample], weights: Floats) -> Floats:
    """The sums with each resample as a group."""
    sums = no_sums(RESAMPLES)
    for sample in samples:
        added = no_sums(RESAMPLES)
        for classes, tables in tabulate([sample]):
            added += add_resamples(classes, weigh(tables[0], weights), sample.kind)
        sums += average_classes(added)
    return sums


def tabulate(samples: list[Sample]) -> Iterator[tuple[Ints, Floats]]:
    """Some classes of one matrix at a time, so that memory does not grow with the classes.

    With them comes each sample's table: correct, support and predicted, by class and lot.
    """
    by_lot = [tallies_of(sample, by_unit=True) for sample in samples]
    lots = 1 + max(int(tallies.group.max(initial=0)) for tallies in by_lot)
    used = np.bincount(concatenate([tallies.classes for tallies in by_lot])).nonzero()[0]
    firsts = used[::_CLASSES_AT_ONCE]
    parts = []
    for tallies in by_lot:
        order = narrow(tallies.classes).argsort(kind="stable")
        parts.append(np.split(order, tallies.classes[order].searchsorted(firsts[1:])))
    for index in range(len(firsts)):
        classes = used[index * _CLASSES_AT_ONCE :][:_CLASSES_AT_ONCE]
        tables = np.zeros((len(samples), 3, len(classes), lots), np.float32)
        for table, tallies, part in zip(tables, by_lot, parts, strict=True):
            lot, class_, *columns = _take(tallies, part[index])
            table[:, classes.searchsorted(class_), lot] = columns
        yield classes, tables


def weigh(table: Floats, weights: Floats) -> Floats:
    """From a table by lot to one by resample."""
    _, classes, lots = table.shape
    weighed: Floats = table.reshape(-1, lots) @ weights[:lots]
    return weighed.reshape(3, classes, RESAMPLES)


def add_resamples(classes: Ints, weighed: Floats, kind: MatrixKind) -> Floats:
    """`scores.add_classes` of a table by resample. A class that a resample lacks stays out."""
    sums = no_sums(RESAMPLES)
    for first in range(0, len(classes), _SCORED_AT_ONCE):
        some = slice(first, first + _SCORED_AT_ONCE)
        columns = weighed[:, some].transpose(0, 2, 1).astype(np.float64, order="C").reshape(3, -1)
        group = np.arange(RESAMPLES).repeat(len(classes[some]))
        tallies = Tallies(group, np.tile(classes[some], RESAMPLES), *columns)
        if not (used := tallies.support + tallies.predicted > 0).all():
            tallies = _take(tallies, used.nonzero()[0])
        sums += add_classes(tallies, RESAMPLES, kind)
    return sums


def _take(tallies: Tallies, at: Ints) -> Tallies:
    return Tallies._make(column[at] for column in tallies)


def bounds(estimate: float, values: Floats, least: float) -> tuple[float, float]:
    """The percentile interval, moved so that the resamples' mean falls on the estimate.

    A resample loses rare classes, which drags a macro score away from the estimate. Unmoved, the
    interval would often not even hold it. For the other scores the move is next to nothing.
    """
    ends = np.quantile(values, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]) + estimate - values.mean()
    low, high = ends.clip(least, 1).tolist()
    return min(low, estimate), max(high, estimate)
