"""The numbers in Thrift's compact protocol, in which Parquet writes its footer and its headers.

Damaged data raises `ValueError`, and data that ends too early `IndexError`.
"""

from typing import Any

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(1, 13)

# Each field is filed under its number and its type, since Thrift skips one of the wrong type.
Struct = dict[tuple[int, int], Any]

_FIXED_BYTES = {TRUE: 1, FALSE: 1, BYTE: 1, DOUBLE: 8}
_LONG_LIST = 15


def read_struct(data: bytes, at: int = 0) -> tuple[Struct, int]:
    """The struct that starts at this position, and where it ends. Texts are read as None."""
    fields: Struct = {}
    number = 0
    while tag := data[at]:
        type_, at = tag & 15, at + 1
        if tag >> 4:
            number += tag >> 4
        else:
            number, at = _read_value(data, at, I16)
        if not 0 < number < 2**15:
            raise ValueError(f"a field has the number {number}")
        # Most fields are numbers of one byte, and a file may have millions, so these take no call.
        if I16 <= type_ <= I64 and (byte := data[at]) < 128:
            fields[number, type_], at = (byte >> 1) ^ -(byte & 1), at + 1
        # A field that is true or false has its value in its type.
        elif type_ > FALSE:
            fields[number, type_], at = _read_value(data, at, type_)
    return fields, at + 1


def _read_value(data: bytes, at: int, type_: int) -> tuple[Any, int]:
    if I16 <= type_ <= I64:
        number, at = _read_unsigned(data, at)
        return (number >> 1) ^ -(number & 1), at
    if type_ == STRUCT:
        return read_struct(data, at)
    if type_ == BINARY:
        length, at = _read_unsigned(data, at)
        return None, at + length
    if type_ in (LIST, SET):
        return _read_list(data, at)
    if type_ in _FIXED_BYTES:
        return None, at + _FIXED_BYTES[type_]
    raise ValueError(f"a field has the type {type_}, which Parquet does not use")


def _read_list(data: bytes, at: int) -> tuple[list[Any], int]:
    count, type_, at = data[at] >> 4, data[at] & 15, at + 1
    if count == _LONG_LIST:
        count, at = _read_unsigned(data, at)
    if count > len(data) - at:
        raise IndexError("a list is cut short")
    items = []
    for _ in range(count):
        item, at = _read_value(data, at, type_)
        items.append(item)
    return items, at


def _read_unsigned(data: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while (byte := data[at]) >= 128:
        number, shift, at = number | (byte & 127) << shift, shift + 7, at + 1
        if shift > 63:
            raise ValueError("a number is too long")
    return number | byte << shift, at + 1
