"""From counts to scores, for many groups at once. A group is a document, a labeler or the whole."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from labelscore.labels.arrays import (
    Floats,
    Ints,
    Mask,
    concatenate,
    fits_dense,
    ints,
    number_keys,
    sum_by_key,
    sum_by_slot,
)
from labelscore.labels.block import EMPTY
from labelscore.models.metrics import Metric


def ratio(part: Ints | Floats, whole: Ints | Floats) -> Floats:
    """Divide by a count, with 0/0 as 0. Every score of classes uses this rule."""
    quotient: Floats = part / np.maximum(whole, 1)
    return quotient


def mean_or_nan(total: Floats, count: Floats) -> Floats:
    """Divide a sum by the number of its terms. The mean of nothing is NaN."""
    return np.where(count > 0, ratio(total, count), np.nan)


class Cells(NamedTuple):
    """Counts in one matrix. The same cell of the same group may come more than once."""

    group: Ints
    truth: Ints
    predicted: Ints
    number: Ints

    def take(self, cells: Ints | Mask) -> "Cells":
        """Only these cells."""
        group, truth, predicted, number = self
        return Cells(group[cells], truth[cells], predicted[cells], number[cells])

    def regrouped(self, group: Ints) -> "Cells":
        """The same cells, each in the group that is given for it."""
        return Cells(group, self.truth, self.predicted, self.number)

    def pooled(self) -> "Cells":
        """The same cells as one group."""
        return self.regrouped(np.zeros_like(self.group))

    def after_pool(self) -> "Cells":
        """Prepend the pooled cells as group 0, and move each other group up by one."""
        return join_cells([self.pooled(), self.regrouped(self.group + 1)])

    def recoded(self, table: Ints) -> "Cells":
        """The cells with each class code replaced by its entry in the table."""
        return self._replace(truth=table[self.truth], predicted=table[self.predicted])

    def added_up(self, groups: int, classes: int) -> "Cells":
        """Merge the repeats of each cell, and sort the cells."""
        keys = (self.group * classes + self.truth) * classes + self.predicted
        return _cells_of(*sum_by_key(keys, groups * classes * classes, self.number), classes)

    def sum_by_group(self, values: Any, groups: int) -> Floats:
        """Add up a value for each cell by group, weighted by the cell's count."""
        return sum_by_slot(self.group, self.number * values, groups)


def join_cells(parts: Sequence[Cells]) -> Cells:
    """The cells of all these parts, not yet added up. There may be no parts."""
    if len(parts) == 1:
        return parts[0]
    if not parts:
        return Cells(ints(), ints(), ints(), ints())
    return Cells(*map(np.concatenate, zip(*parts, strict=True)))


def count_cells(
    group: Ints | None, truth: Ints, predicted: Ints, groups: int, classes: range
) -> Cells:
    """Count pairs into cells. With no `group`, they are all in group 0.

    The keys are as narrow as can be, since pairs come in millions.
    """
    size, lowest = len(classes), classes.start
    space = groups * size * size
    # A key may wrap around on the way, and still ends at its right value.
    dtype = np.min_scalar_type(-max(space, size * size, 1))
    if group is None:
        keys = truth.astype(dtype)
    else:
        keys = group.astype(dtype)
        keys *= size
        keys += truth
    keys *= size
    keys += predicted
    keys -= lowest * (size + 1)
    cells = _cells_of(*sum_by_key(keys, space), size)
    return Cells(cells.group, cells.truth + lowest, cells.predicted + lowest, cells.number)


def _cells_of(keys: Ints, number: Ints, classes: int) -> Cells:
    row = keys // classes
    group = row // classes
    return Cells(group, row - group * classes, keys - row * classes, number)


class Tallies(NamedTuple):
    """The TP, TP + FN and TP + FP of each class that was used, by group and then by class."""

    group: Ints
    classes: Ints
    correct: Floats
    # TP + FN, and TP + FP.
    support: Floats
    predicted: Floats

    def take(self, tallies: Ints | Mask) -> "Tallies":
        """Only these entries."""
        return Tallies._make([column[tallies] for column in self])

    def regrouped(self, group: Ints) -> "Tallies":
        """The same entries, each in the group that is given for it."""
        return Tallies(group, *self[1:])

    def after_pools(self, pool: Ints, pools: int, classes: int) -> "Tallies":
        """Prepend some groups that each add up others, and move the others up to make room.

        `pool` says for each present group which of the new ones it is a part of.
        """
        keys, slot = number_keys(pool[self.group] * classes + self.classes, pools * classes)
        counts = (self.correct, self.support, self.predicted)
        group, codes = np.divmod(keys, classes)
        pooled = Tallies(group, codes, *(sum_by_slot(slot, one, len(keys)) for one in counts))
        return pooled.followed_by(self, pools)

    def followed_by(self, other: "Tallies", groups: int) -> "Tallies":
        """Append other entries, whose groups are numbered on from these `groups`."""
        moved = other.regrouped(other.group + groups)
        return Tallies._make(map(np.concatenate, zip(self, moved, strict=True)))

    def precision(self) -> Floats:
        """TP / (TP + FP) of each entry."""
        return ratio(self.correct, self.predicted)

    def recall(self) -> Floats:
        """TP / (TP + FN) of each entry."""
        return ratio(self.correct, self.support)

    def f1(self) -> Floats:
        """2TP / (2TP + FP + FN) of each entry."""
        return ratio(2 * self.correct, self.support + self.predicted)


def tally(cells: Cells, groups: int, classes: int) -> Tallies:
    """Add up the cells of each class in each group. The empty class is among them."""
    truth = cells.group * classes
    predicted = truth + cells.predicted
    truth += cells.truth
    slots, keys, size = groups * classes, None, len(truth)
    if not fits_dense(slots, size):
        keys, slot = number_keys(concatenate([truth, predicted]), slots)
        slots, truth, predicted = len(keys), slot[:size], slot[size:]
    count = cells.number.astype(np.float64)
    correct = sum_by_slot(truth, count * (cells.truth == cells.predicted), slots)
    support, chosen = sum_by_slot(truth, count, slots), sum_by_slot(predicted, count, slots)
    used = (support + chosen > 0).nonzero()[0]
    key = used if keys is None else keys[used]
    group = key // classes
    return Tallies(group, key - group * classes, correct[used], support[used], chosen[used])


# The rows of `sums`: four counts, then what each of the two macro averages needs, and last the
# positive class's scores with the number of matrices that have them.
_TOTAL, _CORRECT, _SUPPORT, _PREDICTED = range(4)
_CLASSES, _SUPPORTED_CLASSES = 4, 5
_PRECISION, _RECALL, _F1 = range(6, 9)
_MACRO, _SUPPORTED = slice(6, 9), slice(9, 12)
_POSITIVE, _POSITIVE_CLASSES = slice(12, 15), 15
_ROWS = 16


def no_sums(groups: int) -> Floats:
    """The sums of groups with nothing counted."""
    return np.zeros((_ROWS, groups))


def sums_of(
    tallies: Tallies,
    groups: int,
    is_averaged: Mask,
    is_answer: Mask | None = None,
    is_positive: Mask | None = None,
) -> Floats:
    """Compute the sums that one matrix's scores are made from, with a column for each group.

    These add up over matrices. The tallies outside `is_averaged` are in no macro score, and those
    outside `is_answer` count only towards the total. A group has at most one that `is_positive`.
    """
    sums = no_sums(groups)
    sums[_TOTAL] = np.bincount(tallies.group, tallies.support, groups)
    scores = tallies.precision(), tallies.recall(), tallies.f1()
    if is_positive is not None and len(positive := is_positive.nonzero()[0]):
        group = tallies.group[positive]
        sums[_POSITIVE, group] = [score[positive] for score in scores]
        sums[_POSITIVE_CLASSES, group] = 1
    # The tallies that are no answer go to a spare group, which is dropped.
    group = tallies.group if is_answer is None else np.where(is_answer, tallies.group, groups)
    rows: dict[int, Floats | Mask] = {
        _CORRECT: tallies.correct,
        _SUPPORT: tallies.support,
        _PREDICTED: tallies.predicted,
        _CLASSES: is_averaged,
        _SUPPORTED_CLASSES: tallies.support > 0,
        _PRECISION: scores[0],
        _RECALL: scores[1],
        _F1: scores[2],
    }
    for row, values in rows.items():
        sums[row] = np.bincount(group, values, groups)[:groups]
    # A class that the reviewer never used scores 0, so both averages divide the same sums.
    sums[_SUPPORTED] = ratio(sums[_MACRO], sums[_SUPPORTED_CLASSES])
    sums[_MACRO] = ratio(sums[_MACRO], sums[_CLASSES])
    # From here on these rows count the matrices that have such classes.
    for row in (_CLASSES, _SUPPORTED_CLASSES):
        sums[row] = sums[row] > 0
    return sums


def matrix_sums(
    cells: Cells, groups: int, averaged: Mask, *, counts_empty: bool, positive: int | None = None
) -> Floats:
    """The sums of one confusion matrix, from its cells. `averaged` goes by class code."""
    tallies = tally(cells, groups, len(averaged))
    is_answer = None if counts_empty else tallies.classes != EMPTY
    is_positive = None if positive is None else tallies.classes == positive
    return sums_of(tallies, groups, averaged[tallies.classes], is_answer, is_positive)


def metrics_of(sums: Floats) -> dict[Metric, Floats]:
    """Compute every score. An empty group has zeros, and one with no positive class NaN for it."""
    positive = mean_or_nan(sums[_POSITIVE], sums[_POSITIVE_CLASSES])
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
        "positive_precision": positive[0],
        "positive_recall": positive[1],
        "positive_f1": positive[2],
    }


def figures_of(sums: Floats) -> dict[str, Floats]:
    """Each group's `total`, `correct` and scores. A group with nothing counted has NaN scores."""
    figures = {"total": sums[_TOTAL], "correct": sums[_CORRECT]}
    is_counted = sums[_TOTAL] > 0
    all_counted = is_counted.all()
    for name, scores in metrics_of(sums).items():
        figures[name] = scores if all_counted else np.where(is_counted, scores, np.nan)
    return figures


def score_fields(figures: dict[str, Floats]) -> list[dict[str, Any]]:
    """Each group's figures as the fields of a result's `scores`, with None for NaN."""
    table = np.array(list(figures.values()), np.float64)
    undefined = np.isnan(table)
    columns = (np.where(undefined, np.array(None), table) if undefined.any() else table).tolist()
    for place, name in enumerate(figures):
        if name in ("total", "correct"):
            columns[place] = table[place].astype(np.int64).tolist()
    return [dict(zip(figures, row, strict=True)) for row in zip(*columns, strict=True)]


def scores_of(sums: Floats) -> list[dict[str, Any]]:
    """The fields of `Scores` for each group."""
    return score_fields(figures_of(sums))
