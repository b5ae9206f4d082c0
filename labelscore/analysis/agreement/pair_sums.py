"""For each pair of labelers, the sums over their common rows that their scores are made from."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from labelscore.labels.arrays import (
    Floats,
    Ints,
    count_codes,
    fits_dense,
    look_up,
    number_keys,
    sum_by_slot,
)

# From one answer in this many cells on, a table of labelers by items is the quicker way to count.
CELLS_PER_ANSWER = 10
# Classes are taken in groups, whose counts for all the pairs fill about this many cells.
_CELLS_AT_A_TIME = 1 << 20
# This many ratings stay in the processor's cache while every pair is compared on them.
_RATINGS_AT_A_TIME = 1 << 17


class PairSums(NamedTuple):
    """An entry for each pair of labelers with a row in common. A's code is the lower."""

    a: Ints
    b: Ints
    shared: Floats
    equal: Floats
    # Over the classes, how often A gave each times how often B did.
    equal_by_chance: Floats
    # The rest is zero unless the answers are ratings.
    distance: Floats
    squared_distance: Floats
    # The squared distance of each of A's ratings from each of B's.
    squared_by_chance: Floats


def sum_pairs(
    item: Ints, labeler: Ints, classes: Ints, shape: tuple[int, int, int], scale: Floats | None
) -> PairSums:
    """Add up each pair's answers, where no labeler answers an item twice.

    `shape` bounds the three columns. For ratings, `scale` has the number of each class.
    """
    items, labelers, size = shape
    numbers = np.zeros(size)
    if scale is not None:
        # Measured from the commonest rating, large numbers lose no digits when they are squared.
        numbers = np.nan_to_num(scale - scale[count_codes(classes, size).argmax()])
    is_active = count_codes(labeler, labelers) > 0
    active = is_active.nonzero()[0]
    if size > items or not 0 < len(active) * items <= CELLS_PER_ANSWER * len(item):
        return _sum_crowd(item, labeler, classes, shape, numbers)
    # The code after the last class stands for an item that the labeler was not given.
    table = np.full((len(active), items), size, np.min_scalar_type(-size - 1))
    table[look_up(is_active.cumsum() - 1, labeler), item] = classes
    sums = _sum_table(table, numbers)
    return sums._replace(a=active[sums.a], b=active[sums.b])


def count_together(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Any:
    """Build a sparse matrix that counts how often each row and column come together."""
    places = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), np.int32), places), shape)


def _sum_crowd(
    item: Ints, labeler: Ints, classes: Ints, shape: tuple[int, int, int], numbers: Floats
) -> PairSums:
    """Add up the cells of every pair's confusion matrix. Labelers who never meet cost nothing."""
    items, labelers, size = shape
    # A column is one labeler giving one class, so one product holds all the cells.
    column = labeler.astype(np.int64) * size + classes
    if fits_dense(labelers * size, len(column)):
        meaning = np.arange(labelers * size)
    else:
        meaning, column = number_keys(column, labelers * size)
    gave = count_together(item, column, (items, len(meaning)))
    cells = sparse.triu(gave.T @ gave, 1).tocoo()
    (a, a_class), (b, b_class) = (np.divmod(meaning[side], size) for side in cells.coords)
    keys, pair = number_keys(a * labelers + b, labelers * labelers)
    count = cells.data.astype(np.float64)

    a_uses, b_uses = (
        sparse.csr_array((count, (pair, class_)), (len(keys), size))
        for class_ in (a_class, b_class)
    )
    shared = sum_by_slot(pair, count, len(keys))
    distance = np.abs(numbers[a_class] - numbers[b_class])
    squares = a_uses @ numbers**2 + b_uses @ numbers**2
    return PairSums(
        a=keys // labelers,
        b=keys % labelers,
        shared=shared,
        equal=sum_by_slot(pair, count * (a_class == b_class), len(keys)),
        equal_by_chance=a_uses.multiply(b_uses).sum(axis=1),
        distance=sum_by_slot(pair, count * distance, len(keys)),
        squared_distance=sum_by_slot(pair, count * distance**2, len(keys)),
        squared_by_chance=shared * squares - 2 * (a_uses @ numbers) * (b_uses @ numbers),
    )


def _sum_table(table: Ints, numbers: Floats) -> PairSums:
    """Add up the same from a table of labelers by items, with no confusion matrix for each pair."""
    shared, equal_by_chance, total, squares = _sum_classes(table, numbers)
    equal = _count_equal(table, len(numbers))
    distance, squared_distance = _sum_distances(table, numbers)
    squared_by_chance = shared * (squares + squares.T) - 2 * total * total.T
    a, b = np.triu(shared, 1).nonzero()
    sums = (shared, equal, equal_by_chance, distance, squared_distance, squared_by_chance)
    return PairSums(a, b, *(one[a, b] for one in sums))


def _sum_classes(table: Ints, numbers: Floats) -> Floats:
    """Compute the sums that depend only on how often each labeler gave each class.

    They are matrices of A by B: the shared rows, `equal_by_chance`, and over those rows the sum of
    A's numbers and of their squares.
    """
    (labelers, items), size = table.shape, len(numbers)
    gave = np.stack([count_codes(row, size + 1)[:size] for row in table], axis=1, dtype=np.float64)
    # From those counts come off the rows that B lacks. Most tables have few of them, or none.
    incomplete = table[:, (table == size).any(axis=0)]
    narrowest = np.min_scalar_type(-items - 1)
    lacks = (incomplete == size).T.astype(narrowest, order="C")
    labeler, item = (incomplete < size).nonzero()
    answer = incomplete[labeler, item].astype(np.int64) * labelers + labeler
    answers = count_together(answer, item, (size * labelers, len(lacks))).astype(narrowest)

    sums = np.zeros((4, labelers, labelers))
    step = max(_CELLS_AT_A_TIME // labelers**2, 1)
    for first in range(0, size, step):
        some = slice(first, first + step)
        unshared = answers[some.start * labelers : some.stop * labelers] @ lacks
        # How often A gave a class on the rows shared with B, by class, A and B.
        uses = gave[some, :, None] - unshared.reshape(-1, labelers, labelers)
        sums[0] += uses.sum(axis=0)
        sums[1] += np.einsum("cab,cba->ab", uses, uses)
        sums[2:] += np.tensordot([numbers[some], numbers[some] ** 2], uses, 1)
    return sums


def _count_equal(table: Ints, not_given: int) -> Floats:
    """Count the equal answers, as a matrix of A by each later B."""
    equal = np.zeros((len(table), len(table)))
    for a, row in enumerate(table):
        # Two labelers who both lack a row do not agree on it.
        is_equal = table[a + 1 :] == np.where(row == not_given, -1, row)
        equal[a, a + 1 :] = np.bitwise_count(np.packbits(is_equal, axis=1)).sum(axis=1)
    return equal


def _sum_distances(table: Ints, numbers: Floats) -> Floats:
    """Add up the distances between ratings, and their squares, as matrices of A by each later B."""
    labelers, items = table.shape
    sums = np.zeros((2, labelers, labelers))
    if not numbers.any():
        return sums
    step = max(_RATINGS_AT_A_TIME // labelers, 1)
    # Single precision is twice as fast, and exact for whole numbers below 2 to the 24th.
    is_exact = not (numbers % 1).any() and step * np.ptp(numbers) ** 2 < 2**24
    by_code = np.append(numbers, np.nan).astype(np.float32 if is_exact else np.float64)
    for first in range(0, items, step):
        ratings = by_code[table[:, first : first + step]]
        ones = np.ones_like(ratings[0])
        for a, own in enumerate(ratings):
            distance = ratings[a + 1 :] - own
            # The maximum turns the NaN of a row that either lacks into 0.
            np.fmax(np.abs(distance, out=distance), 0, out=distance)
            sums[:, a, a + 1 :] += distance @ ones, np.vecdot(distance, distance)
    return sums
