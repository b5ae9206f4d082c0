"""Hashing ids, a million at a time and the same in every process."""

import numpy as np

from labelscore.labels.arrays import Ints, mix_bits
from labelscore.labels.joining.lookup import TextColumn
from labelscore.labels.texts import as_texts

_WORD = 8
# For each number of bytes up to a word's, a mask of so many.
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_WORD + 1)], np.uint64)


def hash_texts(texts: TextColumn, seeds: Ints | None = None) -> Ints:
    """Give each text 63 bits as good as random. Equal texts with equal seeds share them."""
    texts = as_texts(texts)
    left = np.diff(texts.ends, prepend=0).astype(np.int64)
    at = texts.ends - left
    # These words overlap, so that one begins at every byte.
    words = np.ndarray(len(texts.data) + 1, "<u8", texts.data + bytes(_WORD), strides=(1,))
    hashes = mix_bits(left.astype(np.uint64)) + (0 if seeds is None else seeds.astype(np.uint64))
    rows: Ints | slice = slice(None)
    while len(at):
        hashes[rows] = mix_bits(hashes[rows] ^ (words[at] & _MASKS[np.minimum(left, _WORD)]))
        longer = (left > _WORD).nonzero()[0]
        rows = longer if isinstance(rows, slice) else rows[longer]
        at, left = at[longer] + _WORD, left[longer] - _WORD
    halved: Ints = (hashes >> np.uint64(1)).view(np.int64)
    return halved
