"""Two labelers on the items that both had, and whether chance explains their difference."""

from functools import cached_property

import numpy as np

from labelscore.analysis import resampling
from labelscore.analysis.resampling import LEVEL, RESAMPLES, observed, resampled
from labelscore.analysis.samples import Sample
from labelscore.labels.arrays import Floats
from labelscore.models.findings import Outcome
from labelscore.models.metrics import Metric
from labelscore.scoring.counts import Counts
from labelscore.scoring.scores import average_classes, metrics_of, no_sums

# Equal differences can be computed a bit apart.
_ROUNDING = 1e-12


class Paired:
    def __init__(self, counts: Counts, samples: list[Sample], a: int, b: int) -> None:
        # A document that both were given is shared even if one of them has nothing counted in it.
        documents = np.intersect1d(
            *(counts.version_document[counts.version_labeler == code] for code in (a, b))
        )
        self.a: list[Sample] = []
        self.b: list[Sample] = []
        for sample in samples:
            first, second = sample.of(a), sample.of(b)
            for own, other, kept in ((first, second, self.a), (second, first, self.b)):
                shared = other.unit if sample.kind == "question" else documents
                kept.append(own.take(np.isin(own.unit, shared)))
        self.sums = observed(self.a), observed(self.b)
        self.differences = {
            metric: float(values[0]) for metric, values in _subtract(*self.sums).items()
        }
        self.is_enough = resampling.is_enough(self.a + self.b)

    @cached_property
    def _lots(self) -> resampling.Lots:
        """A's samples, then B's."""
        return resampling.deal(self.a + self.b)

    @cached_property
    def _dealt(self) -> tuple[list[Sample], list[Sample]]:
        return self._lots.samples[: len(self.a)], self._lots.samples[len(self.a) :]

    def intervals(self) -> dict[Metric, tuple[float, float]]:
        """Both labelers are scored on the same resamples."""
        weights = resampling.draws(self._lots.sizes)
        sums = (resampled(side, weights) for side in self._dealt)
        return {
            metric: resampling.bounds(self.differences[metric], values, -1)
            for metric, values in _subtract(*sums).items()
        }

    @cached_property
    def p_values(self) -> dict[Metric, float]:
        """A two-sided permutation test: a coin decides for each lot whether A and B swap labels."""
        swapped = no_sums(RESAMPLES), no_sums(RESAMPLES)
        for a, b in zip(*self._dealt, strict=True):
            for sums, added in zip(swapped, _swap(a, b), strict=True):
                sums += added
        return {
            metric: (1 + int((abs(values) >= abs(self.differences[metric]) - _ROUNDING).sum()))
            / (1 + RESAMPLES)
            for metric, values in _subtract(*swapped).items()
        }

    def outcome(self, metric: Metric) -> Outcome:
        if not self.is_enough:
            return "too_little_data"
        if self.p_values[metric] >= 1 - LEVEL:
            return "not_distinguishable"
        return "a_better" if self.differences[metric] > 0 else "b_better"


def _swap(a: Sample, b: Sample) -> list[Floats]:
    """A's sums in each resample, then B's. What one gains by the swaps, the other loses."""
    sums = [no_sums(RESAMPLES), no_sums(RESAMPLES)]
    for classes, tables in resampling.tabulate([a, b]):
        gained = resampling.weigh(tables[1] - tables[0], resampling.coin_tosses())
        for added, table, change in zip(sums, tables, (gained, -gained), strict=True):
            weighed = table.sum(axis=-1, keepdims=True) + change
            added += resampling.add_resamples(classes, weighed, a.kind)
    return list(map(average_classes, sums))


def _subtract(a: Floats, b: Floats) -> dict[Metric, Floats]:
    subtracted = metrics_of(b)
    return {metric: values - subtracted[metric] for metric, values in metrics_of(a).items()}
