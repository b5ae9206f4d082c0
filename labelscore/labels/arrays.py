"""Small operations on arrays of integers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

Ints = np.ndarray[Any, np.dtype[np.signedinteger[Any]]]
Floats = np.ndarray[Any, np.dtype[np.floating[Any]]]
Mask = np.ndarray[Any, np.dtype[np.bool_]]


def ints(values: Iterable[int] = ()) -> Ints:
    return np.fromiter(values, np.int64)


def concatenate(arrays: Sequence[Ints]) -> Ints:
    return np.concatenate(arrays) if arrays else ints()


def narrow(values: Ints) -> Ints:
    """The same values in the smallest signed type. For keeping: arithmetic on it overflows."""
    if values.itemsize == 1:
        return values
    widest = max(-int(values.min(initial=0)), int(values.max(initial=0)))
    return values.astype(np.min_scalar_type(-widest - 1), copy=False)


def starts_of(lengths: Ints) -> Ints:
    """Where each of these runs starts, when they are laid end to end."""
    starts: Ints = lengths.cumsum() - lengths
    return starts


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`range(start, start + length)` for each pair, laid end to end."""
    indexes: Ints = (starts - starts_of(lengths)).repeat(lengths)
    indexes += np.arange(len(indexes))
    return indexes


def run_starts(ordered: Ints) -> Ints:
    """Where each run of equal values starts."""
    changes = np.empty(len(ordered), np.bool_)
    changes[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:])
    return changes.nonzero()[0]


def sum_by_key(keys: Ints, space: int, weights: Ints | None = None) -> tuple[Ints, Ints]:
    """The distinct keys in order, and the positive weights of each added up (or its count).

    Keys lie in `range(space)`. Time and memory follow the keys, however large the space.
    """
    if fits_dense(space, len(keys)):
        sums = np.bincount(keys, weights)
        distinct = (sums > 0).nonzero()[0]
        return distinct, sums[distinct].astype(np.int64, copy=False)
    if weights is None:
        ordered = np.sort(keys)
        firsts = run_starts(ordered)
        return ordered[firsts], np.diff(firsts, append=len(keys))
    ordered, order = _sort_with_order(keys, space)
    firsts = run_starts(ordered)
    return ordered[firsts], np.add.reduceat(weights[order], firsts, dtype=np.int64)


def number_keys(keys: Ints, space: int) -> tuple[Ints, Ints]:
    """The distinct keys in order, and each key's place among them."""
    ordered, order = _sort_with_order(keys, space)
    firsts = run_starts(ordered)
    places = np.empty(len(keys), np.int64)
    places[order] = np.arange(len(firsts)).repeat(np.diff(firsts, append=len(keys)))
    return ordered[firsts], places


def _sort_with_order(keys: Ints, space: int) -> tuple[Ints, Ints]:
    bits = len(keys).bit_length()
    if space << bits > 2**63:
        order = keys.argsort()
        return keys[order], order
    # Sorting values is several times quicker than argsort, so the index rides in the low bits.
    packed = np.sort((keys << bits) | np.arange(len(keys)))
    return packed >> bits, packed & ((1 << bits) - 1)


def sum_by_slot(slots: Ints, weights: Ints | Floats, size: int) -> Floats:
    """The weights added up for each of `range(size)`."""
    return np.bincount(slots, weights, size).astype(np.float64, copy=False)


def fits_dense(space: int, keys: int) -> bool:
    """Whether one slot for each possible key is cheaper than sorting the keys."""
    return space <= 4 * keys + 4096
