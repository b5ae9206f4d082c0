"""Numbering and gathering the ids and texts of several batches, which may be millions."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from labelscore.labels.arrays import Ints, ints
from labelscore.labels.joining.lookup import TextColumn
from labelscore.labels.texts import Texts, as_texts

# Where documents have fewer rows than this on average, lists cost less than buffers.
_ROWS_FOR_A_BUFFER = 1000


def number_texts(columns: Sequence[TextColumn]) -> Ints:
    """A number for each text of these columns, end to end, which is the same for equal texts."""
    if any(isinstance(column, Texts) for column in columns):
        return np.from_dlpack(_as_arrow(columns).dictionary_encode().indices).astype(np.int64)
    numbers: dict[str, int] = {}
    return ints(numbers.setdefault(text, len(numbers)) for text in chain.from_iterable(columns))


def text_lengths(column: TextColumn) -> Ints:
    """The length of each text, in bytes."""
    return np.diff(as_texts(column).ends, prepend=0).astype(np.int64)


def by_document(columns: Sequence[TextColumn], taken: Ints, rows: Ints) -> list[Any]:
    """Take some texts of these columns, end to end, and divide them into documents of `rows`."""
    texts = _as_arrow(columns).take(_int64_array(taken))
    bounds = pairwise([0, *rows.cumsum().tolist()])
    if len(taken) < _ROWS_FOR_A_BUFFER * len(rows):
        listed = [str(text, "utf-8", "surrogatepass") for text in texts.to_pylist()]
        return [listed[start:end] for start, end in bounds]
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets, np.int64)
    return [
        Texts(data[ends[start] : ends[end]].to_pybytes(), ends[start + 1 : end + 1] - ends[start])
        for start, end in bounds
    ]


def _as_arrow(columns: Sequence[TextColumn]) -> Any:
    import pyarrow as pa

    return pa.concat_arrays([as_texts(column).to_arrow() for column in columns])


def _int64_array(values: Ints) -> Any:
    import pyarrow as pa

    buffer = pa.py_buffer(np.ascontiguousarray(values, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(values), [None, buffer])
