"""The arithmetic of agreement, on sparse labels: alpha, and each pair's kappa or F1."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from labelscore.analysis.agreement.pair_sums import (
    CELLS_PER_ANSWER,
    PairSums,
    add_pair_sums,
    count_together,
    sum_by_chance,
    sum_pairs,
)
from labelscore.errors import InputError
from labelscore.labels.arrays import Floats, Ints, count_codes, ints, sum_by_key, sum_by_slot

# These bound the work and the result. A meeting is a pair of labels on the same item.
MOST_MEETINGS = 2_000_000_000
MOST_PAIRS = 1_000_000
# With fewer labelers on a span or a document, a sparse product is as quick as a dense one.
_FEWEST_IN_FULL_ROW = 20
_FULL_ROWS_AT_A_TIME = 4096


class AnswerPairs(NamedTuple):
    """The pairs of labelers with a row in common. A's code is the lower."""

    a: Ints
    b: Ints
    items: Ints
    agreement: Floats
    # NaN where chance alone gives full agreement.
    kappa: Floats
    # NaN unless the answers are ratings.
    mae: Floats
    quadratic_kappa: Floats


class SpanPairs(NamedTuple):
    """The pairs of labelers with a document in common, and their spans in those."""

    a: Ints
    b: Ints
    documents: Ints
    matched: Ints
    spans: Ints


class ItemAgreement:
    """Krippendorff's alpha, from sums to which some items at a time are added.

    Only items that at least two labelers had are counted.
    """

    def __init__(self, size: int, scale: Floats | None) -> None:
        """There are `size` classes. For ratings, `scale` has the number of each."""
        self._size, self._scale = size, scale
        self.items = 0
        # For each class code: its labels, and how many of them another labeler matched on average.
        self.labels: Floats = np.zeros(size)
        self.matched: Floats = np.zeros(size)
        # Over the labels, the disagreement of their items.
        self._observed = 0.0

    def add(self, item: Ints, classes: Ints, items: int) -> Floats:
        """Add all the labels of some items. Give each one's disagreement, which is 0 if none."""
        size = self._size
        # Going by class keeps the order of an item's labels from changing how it is rounded.
        keys, times = sum_by_key(item.astype(np.int64) * size + classes, items * size)
        item = keys // size
        classes, labelers = keys - item * size, np.bincount(item, times, items)
        others = labelers[item] - 1
        times = times * (others > 0)
        self.items += int((labelers > 1).sum())
        self.labels += sum_by_slot(classes, times, size)
        disagreement: Floats
        if self._scale is None:
            matches = times * (times - 1) / np.maximum(others, 1)
            self.matched += sum_by_slot(classes, matches, size)
            disagreement = sum_by_slot(item, times - matches, items) / np.maximum(labelers, 1)
        else:
            ratings = self._scale[classes]
            means = sum_by_slot(item, times * ratings, items) / np.maximum(labelers, 1)
            # Rounding keeps the mean of equal ratings from looking like a disagreement.
            squares = sum_by_slot(item, times * (ratings - means[item]) ** 2, items).round(20)
            disagreement = squares / np.maximum(labelers - 1, 1)
        self._observed += float((disagreement * labelers).sum())
        return disagreement

    def alpha(self) -> float | None:
        """Compute alpha, for nominal data or by squared differences. None if all labels agree."""
        labels, total = self.labels, self.labels.sum()
        if np.count_nonzero(labels) < 2:
            return None
        if self._scale is None:
            expected = (total * total - labels @ labels) / (total - 1)
        else:
            ratings, labels = self._scale[labels > 0], labels[labels > 0]
            expected = total * (labels @ (ratings - labels @ ratings / total) ** 2) / (total - 1)
        return float(1 - self._observed / expected) if expected else None


class PairAgreement:
    """Each pair of labelers' scores, from sums to which some items at a time are added."""

    def __init__(self, labelers: int, size: int, scale: Floats | None) -> None:
        """There are `size` classes. For ratings, `scale` has the number of each."""
        self._labelers, self._size, self._scale = labelers, size, scale
        self._meetings = 0
        self._by_labeler, self._by_class = np.zeros(labelers, np.int64), np.zeros(size, np.int64)
        self._sums: PairSums | None = None

    def add(self, item: Ints, labeler: Ints, classes: Ints, items: int) -> None:
        """Add all the labels of some items."""
        self._meetings += _count_meetings(count_codes(item, items))
        self._by_labeler += count_codes(labeler, self._labelers)
        # Past the limit only these two go on, for the refusal to give the whole run's figures.
        if _are_too_many(self._meetings, self._by_labeler):
            return
        self._by_class += count_codes(classes, self._size)
        shape = items, self._labelers, self._size
        sums = sum_pairs(item, labeler, classes, shape, self._numbers())
        self._sums = add_pair_sums(self._sums, sums, self._labelers) if self._sums else sums

    def pairs(self) -> AnswerPairs:
        """Compute each pair's share of equal answers and Cohen's kappa. It can be called once."""
        _refuse_too_many(self._meetings, self._by_labeler)
        shape = 0, self._labelers, self._size
        sums = self._sums or sum_pairs(ints(), ints(), ints(), shape, self._numbers())
        shared, (chance, squared_by_chance) = sums.shared, sum_by_chance(sums, self._numbers())
        beyond = shared * shared - chance
        kappa = (shared * sums.equal - chance) / np.where(beyond > 0, beyond, np.nan)
        mae = quadratic_kappa = np.full(len(shared), np.nan)
        if self._scale is not None:
            mae = sums.distance / shared
            varies = (beyond > 0) & (squared_by_chance > 0)
            by_chance = np.where(varies, squared_by_chance, np.nan)
            quadratic_kappa = 1 - shared * sums.squared_distance / by_chance
        agreement = sums.equal / shared
        return AnswerPairs(
            sums.a, sums.b, shared.astype(np.int64), agreement, kappa, mae, quadratic_kappa
        )

    def _numbers(self) -> Floats:
        if self._scale is None:
            return np.zeros(self._size)
        # Measured from the commonest rating, large numbers lose no digits when they are squared.
        numbers: Floats = np.nan_to_num(self._scale - self._scale[self._by_class.argmax()])
        return numbers


def span_pairs(
    span: Ints, labeler: Ints, document: Ints, versions: tuple[Ints, Ints], labelers: int
) -> SpanPairs:
    """Count each pair's common spans. Equal spans have one number, and no labeler repeats one."""
    _refuse_too_many(_count_meetings(np.bincount(versions[0])), np.bincount(versions[1]))
    shape = int(versions[0].max(initial=0)) + 1, labelers
    given, spans_in = count_together(*versions, shape), count_together(document, labeler, shape)
    marked = count_together(span, labeler, (int(span.max(initial=0)) + 1, labelers))
    shared = sparse.triu(_sum_over_rows(given, given), 1).tocsr().sorted_indices().tocoo()
    a, b = shared.coords
    if not len(a):
        return SpanPairs(a, b, a, a, a)
    spans, matched = _sum_over_rows(spans_in, given), _sum_over_rows(marked, marked)
    return SpanPairs(a, b, shared.data, matched[a, b], spans[a, b] + spans[b, a])


def _sum_over_rows(left: Any, right: Any) -> Any:
    """Compute `left.T @ right` for two sparse matrices with a column for each labeler.

    A row costs the square of its entries, so those that many labelers share are made dense.
    """
    entries = np.diff(right.indptr)
    is_full = (entries >= _FEWEST_IN_FULL_ROW) & (CELLS_PER_ANSWER * entries >= right.shape[1])
    total, full = (left[~is_full].T @ right[~is_full]).tocsr(), is_full.nonzero()[0]
    for first in range(0, len(full), _FULL_ROWS_AT_A_TIME):
        rows = full[first : first + _FULL_ROWS_AT_A_TIME]
        dense_left, dense_right = (one[rows].astype(np.float64).toarray() for one in (left, right))
        total += sparse.csr_array(dense_left.T @ dense_right, dtype=np.int64)
    return total


def _count_meetings(labelers_by_item: Ints) -> int:
    return int(labelers_by_item @ (labelers_by_item - 1)) // 2


def _are_too_many(meetings: int, by_labeler: Ints) -> bool:
    labelers = int(np.count_nonzero(by_labeler))
    return meetings > MOST_MEETINGS or min(meetings, labelers * (labelers - 1) // 2) > MOST_PAIRS


def _refuse_too_many(meetings: int, by_labeler: Ints) -> None:
    if _are_too_many(meetings, by_labeler):
        labelers = np.count_nonzero(by_labeler)
        raise InputError(
            f"{labelers:,} labelers meet {meetings:,} times on these items, past the limit "
            f"of {MOST_PAIRS:,} pairs or {MOST_MEETINGS:,} meetings. Select fewer labelers."
        )
