"""The counts that are resampled, by class or by cell, and their scoring in batches."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from labelscore.analysis.bootstrap.buckets import RESAMPLES
from labelscore.analysis.bootstrap.resampling import BucketTable, Resamples
from labelscore.analysis.bootstrap.samples import Sample, Sampler
from labelscore.labels.arrays import Floats, Ints, Mask, concatenate, ints, run_starts
from labelscore.labels.block import EMPTY
from labelscore.models.metrics import POSITIVE_METRICS
from labelscore.scoring.scores import Cells, Tallies, mean_or_nan, ratio
from labelscore.scoring.targets import Target

# Classes times resamples: few enough to be scored within the processor's cache.
_TALLIES_AT_ONCE = 32_000
# How many cells are multiplied by the weights at once.
_CELLS_WEIGHED = 64
# Cells times resamples: how many are held in memory, and how many are scored at once.
_CELLS_HELD = 16_000_000
_CELLS_SCORED = 100_000
# Scoring by cell takes time for each cell in each resample, so many cells get fewer resamples.
_MOST_SCORED = 4_000_000
_FEWEST_RESAMPLES = 200

_FORMULAS = {"precision": Tallies.precision, "recall": Tallies.recall, "f1": Tallies.f1}


class CellCounters:
    """A counter for each cell of one question, which its own kind of label scores."""

    def __init__(self, sampler: Sampler) -> None:
        (self._target,), (self._found,) = sampler.targets, sampler.found
        self._classes = len(sampler.matrix_of)
        # Counters are numbered below this.
        self.bound = self._classes**2

    def count(self, sample: Sample) -> tuple[Ints, Ints]:
        """Pair each entry of the sample with the counter that it adds its number to."""
        cell = sample.truth.astype(np.int64) * self._classes + sample.predicted
        return np.arange(len(cell)), cell

    def resamples_for(self, table: BucketTable) -> int:
        """Choose how many resamples of this table are worth their time."""
        affordable = _MOST_SCORED // max(len(table.counters()), 1)
        return min(max(affordable, _FEWEST_RESAMPLES), RESAMPLES)

    def score(self, resamples: Resamples, metrics: Sequence[str]) -> dict[str, Floats]:
        """Compute these metrics in each resample. They may include `total` and `correct`."""
        cells = resamples.counters()
        batches = resamples.batches(max(_CELLS_HELD // max(len(cells), 1), 1))
        parts = [part for batch in batches for part in self._score_batch(cells, batch)]
        return {name: np.concatenate([part[name] for part in parts]) for name in metrics}

    def _score_batch(self, cells: Ints, batch: Resamples) -> Iterator[dict[str, Floats]]:
        values = np.empty((batch.size, len(cells)), np.int32)
        for first in range(0, len(cells), _CELLS_WEIGHED):
            some = slice(first, first + _CELLS_WEIGHED)
            values[:, some] = batch.values(cells[some]).T
        truth, predicted = np.divmod(cells, self._classes)
        step = max(_CELLS_SCORED // max(len(cells), 1), 1)
        for numbers in np.split(values, range(step, batch.size, step)):
            group, cell = numbers.nonzero()
            drawn = Cells(
                group, truth[cell], predicted[cell], numbers[group, cell].astype(np.int64)
            )
            yield self._target.score(self._found, drawn, len(numbers))


class ClassCounters:
    """Three counters for each class: how often it was right, the reviewer's and the labeler's."""

    def __init__(self, sampler: Sampler) -> None:
        self._matrix_of = sampler.matrix_of
        self.bound = 3 * len(self._matrix_of)
        averaged = map(Target.averaged, sampler.targets, sampler.found)
        self.is_class = np.concatenate([*averaged, np.zeros(0, np.bool_)])
        # Every code is an answer, right or wrong, except the empty label of spans.
        self._is_answer = np.ones_like(self.is_class)
        self._is_answer[sampler.first_classes + EMPTY] = [
            one.counts_empty for one in sampler.targets
        ]
        positives = map(Target.positive, sampler.targets, sampler.found)
        self._positives = [
            first + code
            for first, code in zip(sampler.first_classes.tolist(), positives, strict=True)
            if code is not None
        ]

    def count(self, sample: Sample) -> tuple[Ints, Ints]:
        """Pair each entry of the sample with the counters that it adds its number to."""
        every = np.arange(len(sample.truth))
        right = every[sample.truth == sample.predicted]
        truth, predicted = (3 * side.astype(np.int64) for side in (sample.truth, sample.predicted))
        counter = concatenate([truth[right], truth + 1, predicted + 2])
        return concatenate([right, every, every]), counter

    def resamples_for(self, table: BucketTable) -> int:
        """Return the full number of resamples, which is always quick by class."""
        return RESAMPLES

    def tallies(self, resamples: Resamples, classes: Ints) -> Tallies:
        """Compute tallies with a row for each class and a column for each resample."""
        values = resamples.values((3 * classes[:, None] + np.arange(3)).ravel())
        return Tallies(classes, classes, values[0::3], values[1::3], values[2::3])

    def score(self, resamples: Resamples, metrics: Sequence[str]) -> dict[str, Floats]:
        """Compute these metrics in each resample. They may include `total` and `correct`."""
        scores: dict[str, Floats] = {}
        if any(name in POSITIVE_METRICS for name in metrics):
            scores |= self._positive_scores(resamples)
        if others := [name for name in metrics if name not in POSITIVE_METRICS]:
            scores |= self._averages(resamples, others)
        return {name: scores[name] for name in metrics}

    def _positive_scores(self, resamples: Resamples) -> dict[str, Floats]:
        """Average the positive classes' scores. One that a resample lacks stays out of it."""
        sums, used = np.zeros((len(_FORMULAS), resamples.size)), np.zeros(resamples.size)
        for code in self._positives:
            tallies = self.tallies(resamples, ints([code]))
            sums += [formula(tallies)[0] for formula in _FORMULAS.values()]
            used += (tallies.support + tallies.predicted)[0] > 0
        return dict(zip(POSITIVE_METRICS, mean_or_nan(sums, used), strict=True))

    def _averages(self, resamples: Resamples, metrics: Sequence[str]) -> dict[str, Floats]:
        pooled, total = np.zeros((3, resamples.size)), np.zeros(resamples.size)
        averages = _MacroAverages(metrics, resamples.size)
        # A test of one macro score is the common case, and needs no pooled counts.
        is_pooled = any(name.removeprefix("supported_") not in _FORMULAS for name in metrics)
        step = max(_TALLIES_AT_ONCE // resamples.size, 1)
        for classes in self._by_matrix(resamples.counters() // 3):
            if not self._is_answer[classes[0]]:
                if is_pooled:
                    total += self.tallies(resamples, classes[:1]).support[0]
                classes = classes[1:]
            for first in range(0, len(classes), step):
                tallies = self.tallies(resamples, classes[first : first + step])
                if is_pooled:
                    pooled += [counts.sum(axis=0) for counts in tallies[2:]]
                averages.add_classes(tallies, self.is_class[tallies.classes])
            averages.end_matrix()
        micro = Tallies(self._matrix_of[:0], self._matrix_of[:0], *pooled)
        total += micro.support
        scores = {"total": total, "correct": micro.correct, "accuracy": ratio(micro.correct, total)}
        scores |= {f"micro_{name}": formula(micro) for name, formula in _FORMULAS.items()}
        return scores | averages.means()

    def _by_matrix(self, classes: Ints) -> Iterator[Ints]:
        classes = classes[run_starts(classes)]
        firsts = run_starts(self._matrix_of[classes]).tolist()
        return (classes[first:last] for first, last in pairwise([*firsts, len(classes)]))


Counters = CellCounters | ClassCounters


def counters_for(sampler: Sampler) -> Counters:
    """Choose how to count: by class for confusion matrices, which is far quicker, else by cell."""
    by_class = all(target.section == "matrices" for target in sampler.targets)
    return ClassCounters(sampler) if by_class else CellCounters(sampler)


def tabulate(counters: Counters, bucketed: Sample, *, by_labeler: bool = False) -> BucketTable:
    """Add up a sample whose units are buckets. By labeler, each has `bound` counters."""
    entry, counter = counters.count(bucketed)
    if by_labeler:
        counter += bucketed.labeler[entry].astype(np.int64) * counters.bound
    return BucketTable.add_up(
        counter, bucketed.unit[entry], bucketed.number[entry].astype(np.int64)
    )


class _MacroAverages:
    """Means over each matrix's classes, and then over the matrices, for many resamples.

    A class or a matrix that a resample lacks stays out of that resample's mean.
    """

    def __init__(self, metrics: Sequence[str], size: int) -> None:
        self._names = [n for n in _FORMULAS if n in metrics or f"supported_{n}" in metrics]
        self._prefixes = [p for p in ("", "supported_") if {p + n for n in _FORMULAS} & {*metrics}]
        self._sums = np.zeros((len(self._names), size))
        self._classes = np.zeros((len(self._prefixes), size))
        self._means = np.zeros((len(self._prefixes), len(self._names), size))
        self._matrices = np.zeros_like(self._classes)

    def add_classes(self, tallies: Tallies, is_class: Mask) -> None:
        for sums, name in zip(self._sums, self._names, strict=True):
            sums += _FORMULAS[name](tallies).sum(axis=0)
        supported = tallies.support > 0
        for classes, prefix in zip(self._classes, self._prefixes, strict=True):
            counted = (
                supported if prefix else supported | (tallies.predicted > 0) & is_class[:, None]
            )
            classes += counted.view(np.int8).sum(axis=0, dtype=np.int16)

    def end_matrix(self) -> None:
        self._means += ratio(self._sums, self._classes[:, None])
        self._matrices += self._classes > 0
        self._sums[:] = self._classes[:] = 0

    def means(self) -> dict[str, Floats]:
        means = ratio(self._means, self._matrices[:, None])
        return {
            prefix + name: values
            for prefix, by_name in zip(self._prefixes, means, strict=True)
            for name, values in zip(self._names, by_name, strict=True)
        }
