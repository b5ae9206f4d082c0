"""From counts to scores, for many groups at once. A group is a document, a labeler or the whole."""

from typing import Any, NamedTuple

import numpy as np

from labelscore.labels.arrays import Floats, Ints, concatenate, fits_dense, number_keys, sum_by_slot
from labelscore.labels.block import EMPTY
from labelscore.models.metrics import Metric
from labelscore.models.results import MatrixKind


def ratio(part: Ints | Floats, whole: Ints | Floats) -> Floats:
    """The one rule for division, where `whole` is a count: 0/0 is 0."""
    quotient: Floats = part / np.maximum(whole, 1)
    return quotient


class Cells(NamedTuple):
    """Counts in one matrix. The same cell of the same group may come more than once."""

    group: Ints
    truth: Ints
    predicted: Ints
    number: Ints


class Tallies(NamedTuple):
    """One entry for each class that either side used in each group, in order of both."""

    group: Ints
    classes: Ints
    correct: Floats
    # TP + FN, and TP + FP.
    support: Floats
    predicted: Floats

    def precision(self) -> Floats:
        return ratio(self.correct, self.predicted)

    def recall(self) -> Floats:
        return ratio(self.correct, self.support)

    def f1(self) -> Floats:
        return ratio(2 * self.correct, self.support + self.predicted)


def tally(cells: Cells, groups: int, classes: int) -> Tallies:
    """Each class's counts, the empty one's too."""
    base = cells.group * classes
    truth, predicted = base + cells.truth, base + cells.predicted
    slots, keys = groups * classes, None
    if not fits_dense(slots, len(base)):
        keys, slot = number_keys(concatenate([truth, predicted]), slots)
        slots, truth, predicted = len(keys), slot[: len(base)], slot[len(base) :]
    count = cells.number.astype(np.float64)
    correct = sum_by_slot(truth, count * (cells.truth == cells.predicted), slots)
    support, chosen = sum_by_slot(truth, count, slots), sum_by_slot(predicted, count, slots)
    used = (support + chosen > 0).nonzero()[0]
    key = used if keys is None else keys[used]
    group = key // classes
    return Tallies(group, key - group * classes, correct[used], support[used], chosen[used])


def scored_classes(tallies: Tallies, kind: MatrixKind) -> Tallies:
    """The empty answer is a class like any other. The empty span label is not a class."""
    if kind == "question":
        return tallies
    keep = (tallies.classes != EMPTY).nonzero()[0]
    return Tallies(*(column[keep] for column in tallies))


# The rows of `sums`: four counts, and then what each of the two macro averages needs.
_TOTAL, _CORRECT, _SUPPORT, _PREDICTED = range(4)
_CLASSES, _PRECISION, _RECALL, _F1 = range(4, 8)
_SUPPORTED_CLASSES = 8
# A class that the reviewer never used scores 0, so both averages divide the same three sums.
_MACRO, _SUPPORTED = slice(5, 8), slice(9, 12)
_ROWS = 12


def no_sums(groups: int) -> Floats:
    return np.zeros((_ROWS, groups))


def sums_of(tallies: Tallies, groups: int, kind: MatrixKind) -> Floats:
    """A column for each group, of all that adds up over matrices."""
    return average_classes(add_classes(tallies, groups, kind))


def add_classes(tallies: Tallies, groups: int, kind: MatrixKind) -> Floats:
    """The first step of `sums_of`. It adds up over parts of one matrix's classes."""
    sums = no_sums(groups)
    sums[_TOTAL] = np.bincount(tallies.group, tallies.support, groups)
    scored = scored_classes(tallies, kind)
    rows = {
        _CORRECT: scored.correct,
        _SUPPORT: scored.support,
        _PREDICTED: scored.predicted,
        _PRECISION: scored.precision(),
        _RECALL: scored.recall(),
        _F1: scored.f1(),
    }
    for row, values in rows.items():
        sums[row] = np.bincount(scored.group, values, groups)
    sums[_CLASSES] = np.bincount(scored.group, minlength=groups)
    sums[_SUPPORTED_CLASSES] = np.bincount(scored.group, scored.support > 0, groups)
    return sums


def average_classes(sums: Floats) -> Floats:
    """The second step of `sums_of`, in place."""
    sums[_SUPPORTED] = ratio(sums[_MACRO], sums[_SUPPORTED_CLASSES])
    sums[_MACRO] = ratio(sums[_MACRO], sums[_CLASSES])
    # From here on these rows count the matrices that have such classes.
    for row in (_CLASSES, _SUPPORTED_CLASSES):
        sums[row] = sums[row] > 0
    return sums


def metrics_of(sums: Floats) -> dict[Metric, Floats]:
    """Each score of each group. A group with nothing counted has zeros."""
    correct = sums[_CORRECT]
    precision, recall, f1 = ratio(sums[_MACRO], sums[_CLASSES])
    supported = ratio(sums[_SUPPORTED], sums[_SUPPORTED_CLASSES])
    return {
        "accuracy": ratio(correct, sums[_TOTAL]),
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "micro_precision": ratio(correct, sums[_PREDICTED]),
        "micro_recall": ratio(correct, sums[_SUPPORT]),
        "micro_f1": ratio(2 * correct, sums[_SUPPORT] + sums[_PREDICTED]),
        "supported_precision": supported[0],
        "supported_recall": supported[1],
        "supported_f1": supported[2],
    }


def totals_of(sums: Floats) -> Ints:
    totals: Ints = sums[_TOTAL].astype(np.int64)
    return totals


def scores_of(sums: Floats) -> list[dict[str, Any]]:
    """The fields of `Scores` for each group."""
    metrics = metrics_of(sums)
    nothing: dict[str, Any] = {"total": 0, "correct": 0} | dict.fromkeys(map(str, metrics))
    columns = [totals_of(sums), sums[_CORRECT].astype(np.int64), *metrics.values()]
    return [
        dict(zip(nothing, row, strict=True)) if row[0] else nothing
        for row in zip(*(column.tolist() for column in columns), strict=True)
    ]
