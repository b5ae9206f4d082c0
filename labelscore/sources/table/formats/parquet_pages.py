"""The headers of a Parquet file's pages, which pyarrow does not show.

Arrow allocates what a page's own header declares, whatever the file's footer says. So only the
headers can tell, before anything is unpacked, how large the file will be. The footer is
read here too, since pyarrow ends the process when it is asked about a damaged column chunk.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from thrift.protocol.TBase import TBase
from thrift.protocol.TCompactProtocol import TCompactProtocolAccelerated
from thrift.Thrift import TException, TType
from thrift.transport.TTransport import TMemoryBuffer

# The numbers of these encodings in parquet.thrift.
DICTIONARY_CODES, DELTA_LENGTH_BYTE_ARRAY, DELTA_BYTE_ARRAY = (2, 8), 6, 7
# Most headers fit the first size. Arrow reads none that is longer than the last.
_HEADER_BYTES = (1 << 10, 1 << 15, 1 << 20, 1 << 24)


def _struct(**fields: tuple[int, int, Any]) -> list[Any]:
    """Describe a struct to Thrift, by the number, type and contents of each field to be read."""
    known = {
        number: (number, type_, name, of, None) for name, (number, type_, of) in fields.items()
    }
    spec = tuple(map(known.get, range(max(known) + 1)))
    return [type("Struct", (TBase,), dict.fromkeys(fields) | {"thrift_spec": spec}), spec]


# These are the parts of parquet.thrift that say where the pages are, and how large.
_COLUMN = _struct(
    values=(5, TType.I64, None), data_at=(9, TType.I64, None), dictionary_at=(11, TType.I64, None)
)
_CHUNK = _struct(column=(3, TType.STRUCT, _COLUMN))
_ROW_GROUP = _struct(
    chunks=(1, TType.LIST, (TType.STRUCT, _CHUNK, False)), rows=(3, TType.I64, None)
)
_FOOTER = _struct(row_groups=(4, TType.LIST, (TType.STRUCT, _ROW_GROUP, False)))
_VALUES = (1, TType.I32, None)
_HEADER = _struct(
    type=(1, TType.I32, None),
    unpacked=(2, TType.I32, None),
    packed=(3, TType.I32, None),
    data=(5, TType.STRUCT, _struct(values=_VALUES, encoding=(2, TType.I32, None))),
    dictionary=(7, TType.STRUCT, _struct(values=_VALUES)),
    data_v2=(8, TType.STRUCT, _struct(values=_VALUES, encoding=(4, TType.I32, None))),
)
# For each type of page, the field that describes its values.
_PAGE_TYPES = {0: "data", 2: "dictionary", 3: "data_v2"}


class Page(NamedTuple):
    """What a page's header declares."""

    values: int
    unpacked_bytes: int
    # It is None for the page that holds a dictionary.
    encoding: int | None


class RowGroup(NamedTuple):
    """Some of the file's rows."""

    number: int
    rows: int
    # For each of Parquet's columns, the pages that Arrow would read.
    pages: list[list[Page]]


def read_chunks(file: Any) -> list[Any]:
    """Read where each row group's columns are in an Arrow file. Damage raises `ValueError`."""
    with _damage():
        # The file ends with the footer, its length and "PAR1".
        length = int.from_bytes(file.read_at(4, file.size() - 8), "little")
        footer, _ = _decode(_FOOTER, file.read_at(length, file.size() - 8 - length))
        return list(footer.row_groups)


def read_row_groups(file: Any, chunks: list[Any], numbers: range, columns: int) -> list[RowGroup]:
    """Read every header of some row groups that have so many columns. See `read_chunks`."""
    unread = file.size()

    def pages(column: Any) -> Iterator[Page]:
        nonlocal unread
        start, values = column.data_at, column.values
        if 0 < (column.dictionary_at or 0) < start:
            start = column.dictionary_at
        while values > 0:
            header, header_bytes = _read_header(file, start)
            start += header_bytes + header.packed
            unread -= header_bytes + header.packed
            if min(unread, header.packed, header.unpacked) < 0:
                raise ValueError("its pages overlap, or pass its end")
            if name := _PAGE_TYPES.get(int(header.type)):
                own = getattr(header, name)
                if own.values < 0:
                    raise ValueError("a page's header is damaged")
                is_data = name != "dictionary"
                values -= own.values if is_data else 0
                yield Page(own.values, header.unpacked, int(own.encoding) if is_data else None)

    with _damage():
        return [
            RowGroup(
                number,
                int(chunks[number].rows),
                [list(pages(chunks[number].chunks[index].column)) for index in range(columns)],
            )
            for number in numbers
        ]


@contextmanager
def _damage() -> Iterator[None]:
    try:
        yield
    except (TException, AttributeError, EOFError, LookupError, TypeError):
        # A field that is missing is None.
        raise ValueError("its footer, or a page's header, is damaged") from None


def _read_header(file: Any, start: int) -> tuple[Any, int]:
    for size in _HEADER_BYTES:
        with suppress(EOFError):
            return _decode(_HEADER, file.read_at(size, start))
    raise ValueError("a page's header is cut short")


def _decode(struct: list[Any], data: bytes) -> tuple[Any, int]:
    """Decode the struct that the data starts with, and count its bytes."""
    decoded, buffer = struct[0](), TMemoryBuffer(data)
    # Thrift makes room for as many items as a list declares.
    decoded.read(TCompactProtocolAccelerated(buffer, container_length_limit=len(data)))
    return decoded, buffer.cstringio_buf.tell()
