"""For each pair of labelers, the sums over their common rows that their scores are made from."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from labelscore.labels.arrays import (
    Floats,
    Ints,
    concatenate,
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
_ALL = slice(None)


class Uses(NamedTuple):
    """How often A, and B, gave some classes on the rows that they share.

    Both are matrices of pairs by these classes, and can be sparse.
    """

    classes: slice
    by_a: Any
    by_b: Any


class PairSums(NamedTuple):
    """An entry for each pair of labelers with a row in common. A's code is the lower."""

    a: Ints
    b: Ints
    shared: Floats
    equal: Floats
    # These are zero unless the answers are ratings.
    distance: Floats
    squared_distance: Floats
    # All the classes in groups. They may be computed on the way, so they can be read only once.
    uses: Iterable[Uses]


def sum_pairs(
    item: Ints, labeler: Ints, classes: Ints, shape: tuple[int, int, int], numbers: Floats
) -> PairSums:
    """Add up each pair's answers, where no labeler answers an item twice.

    `shape` bounds the three columns. `numbers` has each class's rating, or else zeros.
    """
    items, labelers, size = shape
    is_active = count_codes(labeler, labelers) > 0
    active = is_active.nonzero()[0]
    if size > items or not 0 < len(active) * items <= CELLS_PER_ANSWER * len(item):
        return _sum_crowd(item, labeler, classes, shape, numbers)
    # The code after the last class stands for an item that the labeler was not given.
    table = np.full((len(active), items), size, np.min_scalar_type(-size - 1))
    table[look_up(is_active.cumsum() - 1, labeler), item] = classes
    sums = _sum_table(table, numbers)
    return sums._replace(a=active[sums.a], b=active[sums.b])


def add_pair_sums(one: PairSums, other: PairSums, labelers: int) -> PairSums:
    """Add up the sums over two different sets of rows."""
    both = concatenate([part.a * labelers + part.b for part in (one, other)])
    keys, pair = number_keys(both, labelers * labelers)
    # Multiplying by this adds the entries of both into the row of their pair.
    adding = count_together(pair, np.arange(len(pair)), (len(keys), len(pair)))
    shared, equal, distance, squared_distance = (
        adding @ np.append(getattr(one, name), getattr(other, name))
        for name in ("shared", "equal", "distance", "squared_distance")
    )
    sides = zip(_of_all_classes(one.uses), _of_all_classes(other.uses), strict=True)
    by_a, by_b = (adding @ sparse.vstack(side, "csr") for side in sides)
    a, b = np.divmod(keys, labelers)
    return PairSums(a, b, shared, equal, distance, squared_distance, [Uses(_ALL, by_a, by_b)])


def sum_by_chance(sums: PairSums, numbers: Floats) -> tuple[Floats, Floats]:
    """Hold each of A's answers against each of B's: count the equal, and add up the squares."""
    equal, of_a, of_b, squares = np.zeros((4, len(sums.a)))
    for classes, by_a, by_b in sums.uses:
        equal += (by_a * by_b).sum(axis=1)
        if (own := numbers[classes]).any():
            of_a += by_a @ own
            of_b += by_b @ own
            squares += by_a @ own**2 + by_b @ own**2
    return equal, sums.shared * squares - 2 * of_a * of_b


def _of_all_classes(uses: Iterable[Uses]) -> list[Any]:
    """Join the groups of classes into one sparse matrix for A, and one for B."""
    groups = [(sparse.csr_array(one.by_a), sparse.csr_array(one.by_b)) for one in uses]
    return [sparse.hstack(side, "csr") for side in zip(*groups, strict=True)]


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
    distance = np.abs(numbers[a_class] - numbers[b_class])
    return PairSums(
        a=keys // labelers,
        b=keys % labelers,
        shared=sum_by_slot(pair, count, len(keys)),
        equal=sum_by_slot(pair, count * (a_class == b_class), len(keys)),
        distance=sum_by_slot(pair, count * distance, len(keys)),
        squared_distance=sum_by_slot(pair, count * distance**2, len(keys)),
        uses=[Uses(_ALL, a_uses, b_uses)],
    )


def _sum_table(table: Ints, numbers: Floats) -> PairSums:
    """Add up the same from a table of labelers by items, with no confusion matrix for each pair."""
    shared = _count_shared(table, len(numbers))
    a, b = shared.nonzero()
    sums = (shared, _count_equal(table, len(numbers)), *_sum_distances(table, numbers))
    shared, equal, distance, squared_distance = (one[a, b] for one in sums)
    uses = _count_uses(table, len(numbers), a, b)
    return PairSums(a, b, shared, equal, distance, squared_distance, uses)


def _count_shared(table: Ints, not_given: int) -> Floats:
    """Count the rows that both were given, as a matrix of A by each later B."""
    is_given = np.packbits(table != not_given, axis=1)
    shared = np.zeros((len(table), len(table)))
    for a, row in enumerate(is_given):
        shared[a, a + 1 :] = np.bitwise_count(is_given[a + 1 :] & row).sum(axis=1)
    return shared


def _count_uses(table: Ints, size: int, a: Ints, b: Ints) -> Iterator[Uses]:
    """Count how often each side of these pairs gave each class, for a few classes at a time."""
    labelers, items = table.shape
    gave = np.stack([count_codes(row, size + 1)[:size] for row in table], axis=1, dtype=np.float64)
    # From those counts come off the rows that B lacks. Most tables have few of them, or none.
    incomplete = table[:, (table == size).any(axis=0)]
    narrowest = np.min_scalar_type(-items - 1)
    lacks = (incomplete == size).T.astype(narrowest, order="C")
    labeler, item = (incomplete < size).nonzero()
    answer = incomplete[labeler, item].astype(np.int64) * labelers + labeler
    answers = count_together(answer, item, (size * labelers, len(lacks))).astype(narrowest)

    step = max(_CELLS_AT_A_TIME // labelers**2, 1)
    for first in range(0, size, step):
        some = slice(first, first + step)
        unshared = answers[some.start * labelers : some.stop * labelers] @ lacks
        # How often A gave a class on the rows shared with B, by class, A and B.
        uses = gave[some, :, None] - unshared.reshape(-1, labelers, labelers)
        by_pair = uses.reshape(len(uses), -1)
        yield Uses(some, by_pair.take(a * labelers + b, 1).T, by_pair.take(b * labelers + a, 1).T)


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
