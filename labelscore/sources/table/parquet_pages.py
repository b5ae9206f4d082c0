"""The headers of a Parquet file's pages, which pyarrow does not show.

Arrow allocates what a page's own header declares, whatever the file's footer says. So only the
headers can tell, before anything is unpacked, how large the file will be.
"""

import os
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

# These are page types, encodings and field numbers of parquet.thrift.
_DATA, _DICTIONARY, _DATA_V2 = 0, 2, 3
# For each type of page: the field with its own header, and the field of the encoding in that.
_FIELDS = {_DATA: (5, 2), _DICTIONARY: (7, 2), _DATA_V2: (8, 4)}
_DICTIONARY_ENCODINGS = (2, 8)
_DELTA_LENGTH_BYTE_ARRAY, _DELTA_BYTE_ARRAY = 6, 7

# These are the types of Thrift's compact protocol that a page's header has.
_TRUE, _FALSE, _I16, _I32, _I64, _BINARY, _STRUCT = 1, 2, 4, 5, 6, 8, 12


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


class PageReader:
    """Reads one file's headers. It raises `ValueError` where they are damaged."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._unread = os.fstat(file.fileno()).st_size

    def pages(self, chunk: Any) -> Iterator[Page]:
        """The pages that Arrow would read for a column chunk, given as its metadata."""
        start, values = chunk.data_page_offset, chunk.num_values
        if chunk.has_dictionary_page and 0 < chunk.dictionary_page_offset < start:
            start = chunk.dictionary_page_offset
        while values > 0:
            self._file.seek(start)
            header = self._struct()
            type_, unpacked, packed = (_count(header, field) for field in (1, 2, 3))
            length = self._file.tell() - start + packed
            start += length
            self._unread -= length
            if self._unread < 0:
                raise ValueError("its pages overlap, or pass its end")
            if type_ in _FIELDS:
                own_field, encoding_field = _FIELDS[type_]
                own = header.get((own_field, _STRUCT), {})
                encoding = None if type_ == _DICTIONARY else _count(own, encoding_field)
                page = Page(_count(own, 1), unpacked, encoding)
                values -= 0 if encoding is None else page.values
                yield page

    def _struct(self) -> dict[tuple[int, int], Any]:
        """A struct's numbers and inner structs, by the number and the type of their field."""
        fields, number = {}, 0
        while tag := self._byte():
            number = number + (tag >> 4) if tag >> 4 else self._signed()
            if not 0 < number < 2**15:
                raise ValueError("a page's header is damaged")
            # A field that is true or false has its value in its type.
            if (type_ := tag & 15) not in (_TRUE, _FALSE):
                fields[number, type_] = self._value(type_)
        return fields

    def _value(self, type_: int) -> Any:
        if type_ in (_I16, _I32, _I64):
            return self._signed()
        if type_ == _STRUCT:
            return self._struct()
        if type_ == _BINARY:
            return self._file.seek(self._unsigned(), os.SEEK_CUR)
        raise ValueError("a page's header is damaged")

    def _signed(self) -> int:
        number = self._unsigned()
        return (number >> 1) ^ -(number & 1)

    def _unsigned(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            byte = self._byte()
            number |= (byte & 127) << shift
            if byte < 128:
                return number
        raise ValueError("a page's header is damaged")

    def _byte(self) -> int:
        if not (byte := self._file.read(1)):
            raise ValueError("a page's header is cut short")
        return byte[0]


def _count(fields: dict[tuple[int, int], Any], number: int) -> int:
    count: int = fields.get((number, _I32), -1)
    if not 0 <= count < 2**31:
        raise ValueError("a page's header is damaged")
    return count
