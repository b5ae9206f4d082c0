"""Ids that are written in digits, as numbers. Those compare far quicker than texts are hashed."""

import numpy as np
import pyarrow as pa

from labelscore.labels.arrays import Ints, narrow
from labelscore.sources.table import arrow
from labelscore.sources.table.arrow import Array
from labelscore.sources.table.threads import map_on_threads

# No more digits than these fit in 64 bits.
_MOST_DIGITS = 19
# For each length, how many texts of digits are shorter: 0, 1, 11, 111 and so on.
_SHORTER = np.array([10**length // 9 for length in range(_MOST_DIGITS + 1)], np.uint64)


def number_digits(texts: Array) -> Ints | None:
    """Give each text a number that only equal texts share, or None unless all are only digits.

    It is the text's place in the series "", "0" to "9", "00" to "99" and so on. So `7` and `007`
    stay apart, and ids that count up get numbers that rise.

    >>> number_digits(arrow.from_texts(["0", "7", "07", "7"])).tolist()
    [1, 8, 18, 8]
    """
    chunks = [chunk for chunk in arrow.chunks_of(texts) if len(chunk)]
    # The first text rules out most other columns, before any of them is converted.
    if not chunks or not (chunks[0][0].as_py() or "").isdigit():
        return None
    numbered = [own for own in map_on_threads(_number_chunk, chunks) if own is not None]
    return np.concatenate(numbered) if len(numbered) == len(chunks) else None


def _number_chunk(chunk: Array) -> Ints | None:
    texts = arrow.to_texts(chunk)
    data, ends = arrow.text_buffers(texts)
    characters, lengths = np.frombuffer(data, np.uint8), np.diff(ends, prepend=0)
    if lengths.min() == 0 or lengths.max() > _MOST_DIGITS:
        return None
    if characters.min() < ord("0") or characters.max() > ord("9"):
        return None
    numbers = _SHORTER.take(lengths)
    numbers += arrow.to_numpy(texts.cast(pa.uint64()))
    # The longest numbers may turn negative here, and still differ from all the others.
    signed = numbers.view(np.int64)
    return signed if lengths.max() == _MOST_DIGITS else narrow(signed)
