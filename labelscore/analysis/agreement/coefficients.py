"""The arithmetic of agreement, on sparse labels: alpha, and each pair's kappa or F1."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from labelscore.analysis.agreement.pair_sums import CELLS_PER_ANSWER, count_together, sum_pairs
from labelscore.errors import InputError
from labelscore.labels.arrays import Floats, Ints, count_codes, sum_by_key, sum_by_slot

# These bound the work and the result. A meeting is a pair of labels on the same item.
MOST_MEETINGS = 2_000_000_000
MOST_PAIRS = 1_000_000
# With fewer labelers on a span or a document, a sparse product is as quick as a dense one.
_FEWEST_IN_FULL_ROW = 20
_FULL_ROWS_AT_A_TIME = 4096


class ItemAgreement(NamedTuple):
    """Agreement item by item. Only items that at least two labelers had are counted."""

    alpha: float | None
    items: int
    # For each item, from 0 where all agree. It is larger the more they differ.
    disagreement: Floats
    # For each class code: its labels, and how many of them another labeler matched on average.
    labels: Floats
    matched: Floats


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


def nominal_agreement(item: Ints, classes: Ints, items: int, size: int) -> ItemAgreement:
    """Compute Krippendorff's alpha for nominal data with `size` classes."""
    keys, times = sum_by_key(item.astype(np.int64) * size + classes, items * size)
    item = keys // size
    classes, labelers = keys - item * size, np.bincount(item, times, items)
    others = labelers[item] - 1
    times = times * (others > 0)
    matches = times * (times - 1) / np.maximum(others, 1)
    labels, matched = sum_by_slot(classes, times, size), sum_by_slot(classes, matches, size)
    total = labels.sum()
    expected = (total * total - labels @ labels) / max(total - 1, 1)
    unmatched = np.bincount(item, times - matches, items)
    return ItemAgreement(
        alpha=float(1 - unmatched.sum() / expected) if expected else None,
        items=int((labelers > 1).sum()),
        disagreement=unmatched / np.maximum(labelers, 1),
        labels=labels,
        matched=matched,
    )


def interval_agreement(item: Ints, ratings: Floats, items: int) -> ItemAgreement:
    """Compute Krippendorff's alpha for numbers, where a difference counts by its square."""
    labelers = np.bincount(item, minlength=items)
    shared = labelers[item] > 1
    item, ratings = item[shared], ratings[shared]
    means = np.bincount(item, ratings, items) / np.maximum(labelers, 1)
    # Rounding keeps the mean of equal ratings from looking like a disagreement.
    squares = np.bincount(item, (ratings - means[item]) ** 2, items).round(20)
    variance = squares / np.maximum(labelers - 1, 1)
    alpha = None
    if len(ratings) and ratings.min() < ratings.max():
        alpha = float(1 - (variance @ labelers) / len(ratings) / ratings.var(ddof=1))
    return ItemAgreement(alpha, int((labelers > 1).sum()), variance, np.zeros(0), np.zeros(0))


def answer_pairs(
    item: Ints,
    labeler: Ints,
    classes: Ints,
    shape: tuple[int, int, int],
    scale: Floats | None = None,
) -> AnswerPairs:
    """Compute each pair of labelers' share of equal answers and Cohen's kappa.

    `shape` bounds the three columns. For ratings, `scale` has the number of each class.
    """
    _refuse_too_many(count_codes(item, shape[0]), labeler)
    sums = sum_pairs(item, labeler, classes, shape, scale)
    shared, chance = sums.shared, sums.equal_by_chance
    beyond = shared * shared - chance
    kappa = (shared * sums.equal - chance) / np.where(beyond > 0, beyond, np.nan)
    mae = quadratic_kappa = np.full(len(shared), np.nan)
    if scale is not None:
        mae = sums.distance / shared
        varies = (beyond > 0) & (sums.squared_by_chance > 0)
        by_chance = np.where(varies, sums.squared_by_chance, np.nan)
        quadratic_kappa = 1 - shared * sums.squared_distance / by_chance
    agreement = sums.equal / shared
    return AnswerPairs(
        sums.a, sums.b, shared.astype(np.int64), agreement, kappa, mae, quadratic_kappa
    )


def span_pairs(
    span: Ints, labeler: Ints, document: Ints, versions: tuple[Ints, Ints], labelers: int
) -> SpanPairs:
    """Count each pair's common spans. Equal spans have one number, and no labeler repeats one."""
    _refuse_too_many(np.bincount(versions[0]), versions[1])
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


def _refuse_too_many(labelers_by_item: Ints, labeler: Ints) -> None:
    meetings = int(labelers_by_item @ (labelers_by_item - 1)) // 2
    labelers = int(np.count_nonzero(np.bincount(labeler)))
    if meetings > MOST_MEETINGS or min(meetings, labelers * (labelers - 1) // 2) > MOST_PAIRS:
        raise InputError(
            f"{labelers:,} labelers meet {meetings:,} times on these items, past the limit "
            f"of {MOST_PAIRS:,} pairs or {MOST_MEETINGS:,} meetings. Select fewer labelers."
        )
