"""Moving values between Arrow, NumPy and Python.

pyarrow's own conversions import pandas wherever it is installed, which takes as long as reading a
million rows. These go by the arrays' buffers.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelscore.labels.answer_sets import SEPARATOR
from labelscore.labels.arrays import Ints, ints, starts_of
from labelscore.models.header import as_text
from labelscore.sources.in_memory.sequences import is_missing, with_bins_as_text
from labelscore.sources.unpacking import raise_if_out_of_memory

# An Arrow array, whole or in chunks. pyarrow has no type annotations.
Array: TypeAlias = Any

_FIRST_CELLS = 200
# Arrow gives every object a slot for each field that any of them has. With no more fields than
# this, the slots stay in proportion to the objects' JSON.
FEW_FIELDS = 64


def open_input(data: Path | bytes) -> Any:
    """Open a file or bytes so that Arrow's threads can read them without calling into Python."""
    return pa.OSFile(os.fsencode(data)) if isinstance(data, Path) else pa.BufferReader(data)


def release_memory() -> None:
    """Hand back what Arrow has freed. It would keep it for itself, beside NumPy's arrays."""
    pa.default_memory_pool().release_unused()


def from_numpy(numbers: Ints) -> Array:
    buffer = pa.py_buffer(np.ascontiguousarray(numbers))
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, buffer])


def to_numpy(array: Array) -> Any:
    """Convert an array of numbers or booleans that has no nulls."""
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8())).view(np.bool_)
    return np.from_dlpack(array)


def chunks_of(cells: Array) -> list[Array]:
    """List the chunks of an array. A whole array is its own only chunk."""
    return cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]


def take_in_order(cells: Array, rows: Ints) -> Array:
    """Pick ascending rows from each chunk in turn. Arrow would first copy all chunks into one."""
    starts = starts_of(ints(map(len, cells.chunks)))
    by_chunk = zip(cells.chunks, starts, np.split(rows, rows.searchsorted(starts[1:])), strict=True)
    picked = [chunk.take(from_numpy(own - start)) for chunk, start, own in by_chunk]
    return pa.chunked_array(picked, cells.type)


def from_texts(texts: Iterable[str]) -> Array:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.concatenate([[0], ints(map(len, encoded)).cumsum()])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def from_python(cells: Sequence[Any]) -> Array:
    """Convert any Python values. Where they are of mixed types, each becomes its text."""
    try:
        if not _has_many_fields(cells):
            return pa.array(with_bins_as_text(cells), from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError) as error:
        raise_if_out_of_memory(error)
    return from_texts(map(_cell_text, cells))


def count_fields(type_: Any) -> int:
    """Count the fields of a type's objects, at every depth."""
    inner = (type_.field(place).type for place in range(type_.num_fields))
    return sum(1 + count_fields(one) for one in inner)


def _has_many_fields(cells: Sequence[Any]) -> bool:
    if not isinstance(cells, list):
        return False
    first = next((cell for cell in cells if not is_missing(cell)), None)
    is_nested = isinstance(first, dict | list)
    return is_nested and count_fields(pa.infer_type(cells, from_pandas=True)) > FEW_FIELDS


def compact(cells: Array) -> Array:
    """Put a frame's column in its simplest form, such as repeating texts in a dictionary."""
    if is_list_of_answers(cells.type) and pa.types.is_string_view(cells.type.value_type):
        return cells.cast(pa.large_list(pa.large_string()))
    if pa.types.is_timestamp(cells.type):
        # These read as a CSV file has them: dates with no midnight, and seconds with no fraction.
        for coarser in (pa.date32(), pa.timestamp("s", cells.type.tz)):
            if (cut := cells.cast(coarser, safe=False)).cast(cells.type, safe=False).equals(cells):
                return cut
    is_text = cells.type in (pa.string(), pa.large_string(), pa.string_view())
    if is_text and 0 < len(set(cells[:_FIRST_CELLS].to_pylist())) <= _FIRST_CELLS // 2:
        return cells.dictionary_encode()
    return cells


def text_buffers(texts: Array) -> tuple[memoryview, Ints]:
    """Give the UTF-8 bytes of an array from `to_texts`, and the offset at which each text ends."""
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(texts) + 1, texts.offset * 8)
    return memoryview(data or b"")[bounds[0] : bounds[-1]], bounds[1:] - bounds[0]


def to_texts(array: Array) -> Array:
    """Convert each cell to text. A missing value is blank, and a list of answers is one text.

    An empty list is an answer, which is `[]` as in a CSV file.
    """
    if pa.types.is_dictionary(array.type):
        texts = to_texts(array.dictionary).take(array.indices)
    elif is_list_of_answers(array.type):
        lists, (separator, empty) = to_text_lists(array), from_texts([SEPARATOR, "[]"])
        has_answers = lists.value_lengths().cast(pa.bool_())
        texts = pc.if_else(has_answers, pc.binary_join(lists, separator), empty)
    else:
        texts = _cast_to_text(array)
    return pc.coalesce(texts, from_texts([""])[0]) if texts.null_count else texts


def spelled_out_bytes(coded: Array) -> int:
    """Count the bytes that a dictionary array would take as plain texts, without decoding it."""
    lengths = np.diff(text_buffers(to_texts(coded.dictionary))[1], prepend=0)
    indices = coded.indices.drop_null() if coded.null_count else coded.indices
    return int(lengths.take(to_numpy(indices)).sum())


def to_text_lists(array: Array) -> Array:
    """Convert lists of answers of any type to lists of texts."""
    lengths = pc.coalesce(array.value_lengths().cast(pa.int64()), from_numpy(ints([0]))[0])
    offsets = np.concatenate([[0], to_numpy(lengths).cumsum()])
    return pa.LargeListArray.from_arrays(
        from_numpy(offsets), to_texts(array.flatten()), mask=array.is_null()
    )


def is_list_of_answers(type_: Any) -> bool:
    is_list = isinstance(type_, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    return is_list and not pa.types.is_nested(type_.value_type)


def _cast_to_text(array: Array) -> Array:
    try:
        if pa.types.is_floating(array.type):
            array = pc.if_else(pc.is_nan(array), pa.nulls(1, array.type)[0], array)
            # One gap makes pandas keep ids as floats, and large ones would get an exponent.
            with suppress(pa.ArrowInvalid):
                array = array.cast(pa.int64())
        return array.cast(pa.large_string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return from_texts(map(_cell_text, array.to_pylist()))


def _cell_text(cell: Any) -> str:
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    if isinstance(cell, list | tuple | set | dict):
        return msgspec.json.encode(cell, enc_hook=_cell_text).decode()
    # These are the missing values of Python, NumPy and pandas.
    is_blank = not isinstance(cell, str) and str(cell) in ("None", "nan", "<NA>", "NaT")
    return "" if is_blank else str(as_text(cell))
