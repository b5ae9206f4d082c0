"""The arithmetic of agreement, on sparse labels: alpha, and each pair's kappa or F1."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from labelscore.errors import InputError
from labelscore.labels.arrays import Floats, Ints, fits_dense, number_keys, sum_by_key, sum_by_slot

# These bound the work and the result. A meeting is a pair of labels on the same item.
MOST_MEETINGS = 2_000_000_000
MOST_PAIRS = 1_000_000
# With fewer items, going through the pairs one by one costs more than it saves.
_FEWEST_FULL_ITEMS = 1000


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
    items, labelers, size = shape
    _refuse_too_many(np.bincount(item), labeler)
    is_full = labelers * items <= 2 * len(item) and max(size * size, _FEWEST_FULL_ITEMS) <= items
    count_cells = _cells_of_full_table if is_full else _cells_of_crowd
    a, a_class, b, b_class, times = count_cells(item, labeler, classes, shape)
    keys, pair = number_keys(a * labelers + b, labelers * labelers)
    count = times.astype(np.float64)

    shared = np.bincount(pair, count)
    equal = np.bincount(pair, count * (a_class == b_class))
    a_uses, b_uses = (
        sparse.csr_array((count, (pair, class_)), (len(keys), size))
        for class_ in (a_class, b_class)
    )
    chance = a_uses.multiply(b_uses).sum(axis=1)
    beyond = shared * shared - chance
    kappa = (shared * equal - chance) / np.where(beyond > 0, beyond, np.nan)
    mae = quadratic_kappa = np.full(len(keys), np.nan)
    if scale is not None:
        mae, quadratic_kappa = _rating_scores(pair, count, scale[a_class], scale[b_class])
    a, b = np.divmod(keys, labelers)
    return AnswerPairs(a, b, shared.astype(np.int64), equal / shared, kappa, mae, quadratic_kappa)


def _cells_of_crowd(
    item: Ints, labeler: Ints, classes: Ints, shape: tuple[int, int, int]
) -> tuple[Ints, ...]:
    """Count every pair's confusion matrix, as columns of A, A's class, B, B's class and count."""
    items, labelers, size = shape
    # A column is one labeler giving one class, so one product holds all the cells.
    column = labeler.astype(np.int64) * size + classes
    if fits_dense(labelers * size, len(column)):
        meaning = np.arange(labelers * size)
    else:
        meaning, column = number_keys(column, labelers * size)
    gave = _ones(item, column, (items, len(meaning)))
    cells = sparse.triu(gave.T @ gave, 1).tocoo()
    a, b = (np.divmod(meaning[side], size) for side in cells.coords)
    return *a, *b, cells.data


def _cells_of_full_table(
    item: Ints, labeler: Ints, classes: Ints, shape: tuple[int, int, int]
) -> tuple[Ints, ...]:
    """Count the same cells, several times quicker where most labelers had most of many items."""
    items, labelers, size = shape
    # The code after the last class stands for an item that the labeler was not given.
    table = np.full((labelers, items), size, np.int32)
    table[labeler, item] = classes
    cells = [np.zeros((5, 0), np.int64)]
    for a, b in combinations(np.flatnonzero(table.min(axis=1) < size), 2):
        counts = np.bincount(table[a] * (size + 1) + table[b], minlength=(size + 1) ** 2)
        matrix = counts.reshape(size + 1, size + 1)[:size, :size]
        a_class, b_class = matrix.nonzero()
        cells.append(
            np.stack(np.broadcast_arrays(a, a_class, b, b_class, matrix[a_class, b_class]))
        )
    return tuple(np.hstack(cells))


def _rating_scores(pair: Ints, count: Floats, a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Compute each pair's mean distance and quadratic kappa from their counts of ratings."""

    def mean(values: Floats) -> Floats:
        return np.bincount(pair, count * values) / np.bincount(pair, count)

    a_mean, b_mean = mean(a), mean(b)
    by_chance = mean((a - a_mean[pair]) ** 2 + (b - b_mean[pair]) ** 2) + (a_mean - b_mean) ** 2
    by_chance[by_chance.round(20) == 0] = np.nan
    return mean(np.abs(a - b)), 1 - mean((a - b) ** 2) / by_chance


def span_pairs(
    span: Ints, labeler: Ints, document: Ints, versions: tuple[Ints, Ints], labelers: int
) -> SpanPairs:
    """Count each pair's common spans. Equal spans have one number, and no labeler repeats one."""
    _refuse_too_many(np.bincount(versions[0]), versions[1])
    shape = int(versions[0].max(initial=0)) + 1, labelers
    given, spans_in = _ones(*versions, shape), _ones(document, labeler, shape)
    marked = _ones(span, labeler, (int(span.max(initial=0)) + 1, labelers))
    shared = sparse.triu(given.T @ given, 1).tocsr().sorted_indices().tocoo()
    a, b = shared.coords
    if not len(a):
        return SpanPairs(a, b, a, a, a)
    spans = (spans_in.T @ given).tocsr()
    return SpanPairs(
        a, b, shared.data, (marked.T @ marked).tocsr()[a, b], spans[a, b] + spans[b, a]
    )


def _ones(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Any:
    """Build a sparse matrix that counts how often each row and column come together."""
    places = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), np.int32), places), shape)


def _refuse_too_many(labelers_by_item: Ints, labeler: Ints) -> None:
    meetings = int(labelers_by_item @ (labelers_by_item - 1)) // 2
    labelers = int(np.count_nonzero(np.bincount(labeler)))
    if meetings > MOST_MEETINGS or min(meetings, labelers * (labelers - 1) // 2) > MOST_PAIRS:
        raise InputError(
            f"{labelers:,} labelers meet {meetings:,} times on these items, past the limit "
            f"of {MOST_PAIRS:,} pairs or {MOST_MEETINGS:,} meetings. Select fewer labelers."
        )
