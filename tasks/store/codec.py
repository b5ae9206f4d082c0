"""Blocks and counts as bytes: a format number, then MessagePack under Zstandard. No pickle."""

from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar

import numpy as np
import zstandard
from msgspec import Struct, msgpack

from labelscore.errors import InputError
from labelscore.labels.arrays import Floats, Ints, narrow
from labelscore.labels.sentence_contents import SentenceContents

# Each format adds fields with defaults or kinds of array, so one decoder reads all.
FORMAT = 4
_INTEGERS, _FLOATS, _STEPS = 1, 2, 3
# In place of the format, this marks several encoded values.
_SEVERAL = b"\xff"
# Compression does as well as narrowing on an array no longer than this.
_SHORT = 256
_LITTLE_ENDIAN = {width: np.dtype(f"<i{width}") for width in (1, 2, 4, 8)}

T = TypeVar("T", bound=Struct)


def encode(value: Struct) -> bytes:
    """Encode a block or counts for storage."""
    return bytes([FORMAT]) + zstandard.compress(msgpack.encode(value, enc_hook=_pack), 1)


def decode(data: bytes | memoryview, kind: type[T]) -> T:
    """Decode what `encode` wrote, in this release or an earlier one."""
    if not 1 <= data[0] <= FORMAT:
        raise InputError(
            f"This data was stored in format {data[0]}, and this labelscore reads formats up "
            f"to {FORMAT}. Upgrade labelscore."
        )
    value: T = _decoder(kind).decode(zstandard.decompress(memoryview(data)[1:]))
    return value


def encode_several(values: Iterable[Struct]) -> bytes:
    """Encode values so that each can be decoded alone."""
    return _SEVERAL + msgpack.encode(list(map(encode, values)))


def split(data: bytes) -> list[memoryview] | None:
    """The encoded values that `encode_several` put together, or None if the data is one value."""
    if not data.startswith(_SEVERAL):
        return None
    return msgpack.decode(memoryview(data)[1:], type=list[memoryview])


@cache
def _decoder(kind: type[Struct]) -> msgpack.Decoder[Any]:
    return msgpack.Decoder(kind, ext_hook=_unpack_array)


def _pack(value: Any) -> object:
    return list(value) if isinstance(value, SentenceContents) else _pack_array(value)


def _pack_array(values: Any) -> msgpack.Ext:
    """Little-endian numbers. Integers follow their width in memory and their width here."""
    if values.dtype.kind == "f":
        return msgpack.Ext(_FLOATS, values.astype("<f8", copy=False).tobytes())
    if len(values) <= _SHORT:
        return msgpack.Ext(_INTEGERS, _packed(values, values.itemsize))
    if values.itemsize > 1 and _rise(values):
        # Row numbers and the ends of texts compress far better as the steps between them.
        first = int(values[0]).to_bytes(8, "little")
        return msgpack.Ext(_STEPS, first + _packed(narrow(np.diff(values)), values.itemsize))
    return msgpack.Ext(_INTEGERS, _packed(narrow(values), values.itemsize))


def _rise(values: Ints) -> bool:
    """Whether the values start at 0 or above and never fall. Most that do fall soon show it."""
    stretches = (values[:_SHORT], values)
    return values[0] >= 0 and all((own[1:] >= own[:-1]).all() for own in stretches)


def _packed(values: Ints, width: int) -> bytes:
    little_endian = values.astype(_LITTLE_ENDIAN[values.itemsize], copy=False)
    return bytes([width, values.itemsize]) + little_endian.tobytes()


def _unpack_array(code: int, data: memoryview) -> Ints | Floats:
    if code == _FLOATS:
        return np.frombuffer(data, "<f8").astype(np.float64)
    if code == _STEPS:
        steps: Any = _unpack_array(_INTEGERS, data[8:])
        values: Ints = np.insert(steps, 0, int.from_bytes(data[:8], "little"))
        return values.cumsum(out=values)
    return np.frombuffer(data[2:], f"<i{data[1]}").astype(f"i{data[0]}")
