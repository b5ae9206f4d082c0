"""The headers of a Parquet file's pages, which pyarrow does not show.

Arrow allocates what a page's own header declares, whatever the file's footer says. So only the
headers can tell, before anything is unpacked, how large the file will be. The footer is
read here too, since pyarrow ends the process when it is asked about a damaged column chunk.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from labelscore.sources.table.thrift import I32, I64, LIST, STRUCT, Struct, read_struct

# These are page types, encodings and field numbers of parquet.thrift.
_DATA, _DICTIONARY, _DATA_V2 = 0, 2, 3
# For each type of page: the field with its own header, and the field of the encoding in that.
_FIELDS = {_DATA: (5, 2), _DICTIONARY: (7, 2), _DATA_V2: (8, 4)}
_DICTIONARY_ENCODINGS = (2, 8)
_DELTA_LENGTH_BYTE_ARRAY, _DELTA_BYTE_ARRAY = 6, 7
_ROW_GROUPS, _COLUMNS, _ROWS, _META_DATA = (4, LIST), (1, LIST), (3, I64), (3, STRUCT)
_VALUES, _DATA_OFFSET, _DICTIONARY_OFFSET = (5, I64), (9, I64), (11, I64)

# Most headers fit the first size. Arrow reads none that is longer than the last.
_HEADER_BYTES = (1 << 10, 1 << 15, 1 << 20, 1 << 24)


class Page(NamedTuple):
    """What a page's header declares."""

    values: int
    unpacked_bytes: int
    # It is None for the page that holds a dictionary.
    encoding: int | None

    @property
    def has_codes(self) -> bool:
        """Whether its values are numbers that stand for the entries of a dictionary."""
        return self.encoding in _DICTIONARY_ENCODINGS

    @property
    def shares_prefixes(self) -> bool:
        """Whether each text may repeat the start of the one before it."""
        return self.encoding == _DELTA_BYTE_ARRAY

    @property
    def is_delta(self) -> bool:
        """Whether its texts are in an encoding that Arrow cannot read into a dictionary."""
        return self.encoding in (_DELTA_LENGTH_BYTE_ARRAY, _DELTA_BYTE_ARRAY)


class RowGroup(NamedTuple):
    """Some of the file's rows."""

    rows: int
    # For each of Parquet's columns, the pages that Arrow would read.
    pages: list[list[Page]]


def read_row_groups(file: BinaryIO, columns: int) -> list[RowGroup]:
    """Every header of a file that has so many columns. Damage raises `ValueError`."""
    reader = _Reader(file)
    try:
        return [
            RowGroup(
                group[_ROWS],
                [
                    list(reader.pages(group[_COLUMNS][index][_META_DATA]))
                    for index in range(columns)
                ],
            )
            for group in reader.footer()[_ROW_GROUPS]
        ]
    except (LookupError, TypeError):
        raise ValueError("its footer, or a page's header, is damaged") from None


class _Reader:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._unread = file.seek(0, os.SEEK_END)

    def footer(self) -> Struct:
        # The file ends with the footer, its length and "PAR1".
        self._file.seek(-8, os.SEEK_END)
        length = int.from_bytes(self._file.read(4), "little")
        self._file.seek(-8 - length, os.SEEK_END)
        return read_struct(self._file.read(length))[0]

    def pages(self, chunk: Struct) -> Iterator[Page]:
        start, values = chunk[_DATA_OFFSET], chunk[_VALUES]
        if 0 < chunk.get(_DICTIONARY_OFFSET, 0) < start:
            start = chunk[_DICTIONARY_OFFSET]
        while values > 0:
            header, header_bytes = self._header(start)
            type_, unpacked, packed = _count(header, 1), _count(header, 2), _count(header, 3)
            start += header_bytes + packed
            self._unread -= header_bytes + packed
            if self._unread < 0:
                raise ValueError("its pages overlap, or pass its end")
            if type_ in _FIELDS:
                own_field, encoding_field = _FIELDS[type_]
                own = header[own_field, STRUCT]
                encoding = None if type_ == _DICTIONARY else _count(own, encoding_field)
                page = Page(_count(own, 1), unpacked, encoding)
                values -= 0 if encoding is None else page.values
                yield page

    def _header(self, start: int) -> tuple[Struct, int]:
        for size in _HEADER_BYTES:
            self._file.seek(start)
            with suppress(IndexError):
                return read_struct(self._file.read(size))
        raise ValueError("a page's header is cut short")


def _count(fields: Struct, number: int) -> int:
    count: int = fields[number, I32]
    if not 0 <= count < 2**31:
        raise ValueError("a page's header is damaged")
    return count
