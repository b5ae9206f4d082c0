"""Small operations on arrays of integers."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

Ints = np.ndarray[Any, np.dtype[np.signedinteger[Any]]]
Floats = np.ndarray[Any, np.dtype[np.floating[Any]]]
Mask = np.ndarray[Any, np.dtype[np.bool_]]
AnyArray = TypeVar("AnyArray", Ints, Floats, Mask)

# NumPy widens indexes to 64 bits before it uses them. This many at a time stay in the cache.
_CHUNK = 1 << 16
# From this mean length on, copying stretches of an array is quicker than indexing it.
_LONG_STRETCH = 256


def ints(values: Iterable[int] = ()) -> Ints:
    """An array of 64-bit integers."""
    return np.fromiter(values, np.int64)


def concatenate(arrays: Sequence[Ints]) -> Ints:
    """These arrays laid end to end. There may be none."""
    return np.concatenate(arrays) if arrays else ints()


def narrow(values: Ints) -> Ints:
    """The same values in the smallest signed type. Widen them again before any arithmetic."""
    if values.itemsize == 1:
        return values
    # With no negative value, one pass gives a number with as many bits as the largest has.
    if (widest := int(np.bitwise_or.reduce(values))) < 0:
        widest = max(-int(values.min()), int(values.max()))
    return values.astype(np.min_scalar_type(-widest - 1), copy=False)


def narrow_range(size: int) -> Ints:
    """The numbers below `size`, in the smallest signed type that holds them."""
    return np.arange(size, dtype=np.min_scalar_type(-size - 1))


def look_up(table: Ints, codes: Ints) -> Ints:
    """The table's entry for each code, in no more memory than the result takes."""
    if len(codes) <= _CHUNK:
        return table.take(codes, mode="clip")
    entries = np.empty(len(codes), table.dtype)
    chunks = [slice(first, first + _CHUNK) for first in range(0, len(codes), _CHUNK)]
    if table.itemsize == codes.itemsize == 1:
        # Python translates bytes without widening them first, which saves a third of the time.
        by_byte = table.take(np.arange(256).astype(codes.dtype), mode="clip").tobytes()
        for chunk in chunks:
            entries[chunk] = np.frombuffer(codes[chunk].tobytes().translate(by_byte), table.dtype)
    else:
        for chunk in chunks:
            table.take(codes[chunk], out=entries[chunk], mode="clip")
    return entries


def count_codes(codes: Ints, size: int) -> Ints:
    """How often each number below `size` occurs, without a widened copy of all the codes."""
    if codes.itemsize == 1 and size <= 128 and len(codes) > 4 * _CHUNK:
        return _count_bytes(codes, size)
    step = max(_CHUNK, 4 * size)
    counts = np.bincount(codes[:step], minlength=size)
    for first in range(step, len(codes), step):
        counts += np.bincount(codes[first : first + step], minlength=size)
    return counts


def _count_bytes(codes: Ints, size: int) -> Ints:
    """Count codes of one byte each. Reading every two as one number halves the work."""
    even = len(codes) // 2 * 2
    twos = np.ascontiguousarray(codes[:even]).view(np.int16)
    by_both = count_codes(twos, size * 256).reshape(size, 256)[:, :size]
    counts: Ints = by_both.sum(axis=0) + by_both.sum(axis=1)
    counts[codes[even:]] += 1
    return counts


def codes_among(codes: Ints, wanted: Iterable[int], size: int) -> set[int]:
    """Find which of the wanted numbers occur among the codes, all of which are below `size`.

    It stops once it has seen them all, which is mostly near the start.
    """
    sought, step = ints(wanted), max(_CHUNK, 4 * size)
    is_seen = np.zeros(len(sought), np.bool_)
    for first in range(0, len(codes), step):
        if is_seen.all():
            break
        is_seen |= np.bincount(codes[first : first + step], minlength=size)[sought] > 0
    return set(sought[is_seen].tolist())


def mix_bits(bits: np.ndarray) -> np.ndarray:
    """Scramble unsigned 64-bit numbers in place by SplitMix64's last step, and give them back."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits


def starts_of(lengths: Ints) -> Ints:
    """Where each of these runs starts, when they are laid end to end."""
    starts: Ints = lengths.cumsum() - lengths
    return starts


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`range(start, start + length)` for each pair, laid end to end."""
    indexes: Ints = (starts - starts_of(lengths)).repeat(lengths)
    indexes += np.arange(len(indexes))
    return indexes


class Picks:
    """A gather from an array: ranges of it, or some `offsets` from the start of each range."""

    def __init__(self, starts: Ints, lengths: Ints, offsets: Ints | None = None) -> None:
        self._starts, self._lengths, self._offsets = starts, lengths, offsets
        self._are_long = offsets is None and lengths.sum() > _LONG_STRETCH * len(lengths)

    @cached_property
    def indexes(self) -> Ints:
        """The index of each value that is picked."""
        if self._offsets is None:
            return ranges(self._starts, self._lengths)
        return self._starts.repeat(self._lengths) + self._offsets

    def take(self, values: AnyArray) -> AnyArray:
        """A copy of the picked values. Long stretches need no array of indexes."""
        if not self._are_long:
            return values.take(self.indexes)
        return np.concatenate(list(self.stretches(values)))

    def stretches(self, values: AnyArray) -> Iterator[AnyArray]:
        """Each range of the values, without a copy. There must be no offsets."""
        for start, length in zip(self._starts.tolist(), self._lengths.tolist(), strict=True):
            yield values[start : start + length]


def run_starts(ordered: Ints) -> Ints:
    """Find where each run of equal values starts."""
    changes = np.empty(len(ordered), np.bool_)
    changes[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:])
    return changes.nonzero()[0]


def _run_lengths(starts: Ints, total: int) -> Ints:
    """The length of each run. `np.diff` with `append` takes several times as long on few runs."""
    lengths = np.empty_like(starts)
    lengths[:-1], lengths[-1:] = starts[1:], total
    lengths -= starts
    return lengths


def sum_by_key(keys: Ints, space: int, weights: Ints | None = None) -> tuple[Ints, Ints]:
    """Group by key, giving the distinct keys in order and each one's count or sum of weights.

    Keys lie in `range(space)`. Time and memory follow the keys, however large the space.
    """
    if fits_dense(space, len(keys)):
        sums = count_codes(keys, space) if weights is None else np.bincount(keys, weights)
        distinct = (sums > 0).nonzero()[0]
        return distinct, sums[distinct].astype(np.int64, copy=False)
    if weights is None:
        ordered = np.sort(keys)
        firsts = run_starts(ordered)
        return ordered[firsts].astype(np.int64, copy=False), _run_lengths(firsts, len(keys))
    ordered, order = _sort_with_order(keys, space)
    firsts = run_starts(ordered)
    return ordered[firsts], np.add.reduceat(weights[order], firsts, dtype=np.int64)


def number_keys(keys: Ints, space: int) -> tuple[Ints, Ints]:
    """Give the distinct keys in order, and each key's index among them, as `np.unique` does."""
    if fits_dense(space, len(keys)):
        is_used = np.bincount(keys) > 0
        return is_used.nonzero()[0], (is_used.cumsum() - 1).take(keys)
    ordered, order = _sort_with_order(keys, space)
    firsts = run_starts(ordered)
    places = np.empty(len(keys), np.int64)
    places[order] = np.arange(len(firsts)).repeat(_run_lengths(firsts, len(keys)))
    return ordered[firsts], places


def _sort_with_order(keys: Ints, space: int) -> tuple[Ints, Ints]:
    bits = len(keys).bit_length()
    if space << bits > 2**63:
        order = keys.argsort()
        return keys[order], order
    # Sorting values is several times quicker than argsort, so the index rides in the low bits.
    packed = np.sort((keys << bits) | np.arange(len(keys)))
    return packed >> bits, packed & ((1 << bits) - 1)


def sum_by_slot(slots: Ints, weights: Ints | Floats | Mask, size: int) -> Floats:
    """The weights added up for each of `range(size)`."""
    return np.bincount(slots, weights, size).astype(np.float64, copy=False)


def fits_dense(space: int, keys: int) -> bool:
    """Whether one slot for each possible key is cheaper than sorting the keys."""
    return space <= 4 * keys + 4096
