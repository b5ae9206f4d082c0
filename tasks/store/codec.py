"""Blocks and counts as bytes: a format number, then MessagePack under Zstandard. No pickle."""

from functools import cache
from typing import Any, TypeVar

import numpy as np
import zstandard
from msgspec import Struct, msgpack

from labelscore.errors import InputError
from labelscore.labels.arrays import Floats, Ints, narrow
from labelscore.labels.sentence_contents import SentenceContents

# Each format adds fields with defaults, and format 2 arrays of floats, so one decoder reads all.
FORMAT = 3
_INTEGERS, _FLOATS = 1, 2
# Compression does as well as narrowing on an array no longer than this.
_SHORT = 256
_LITTLE_ENDIAN = {width: np.dtype(f"<i{width}") for width in (1, 2, 4, 8)}

T = TypeVar("T", bound=Struct)


def encode(value: Struct) -> bytes:
    """Encode a block or counts for storage."""
    return bytes([FORMAT]) + zstandard.compress(msgpack.encode(value, enc_hook=_pack), 1)


def decode(data: bytes, kind: type[T]) -> T:
    """Decode what `encode` wrote, in this release or an earlier one."""
    if not 1 <= data[0] <= FORMAT:
        raise InputError(
            f"This data was stored in format {data[0]}, and this labelscore reads formats up "
            f"to {FORMAT}. Upgrade labelscore."
        )
    value: T = _decoder(kind).decode(zstandard.decompress(memoryview(data)[1:]))
    return value


@cache
def _decoder(kind: type[Struct]) -> msgpack.Decoder[Any]:
    return msgpack.Decoder(kind, ext_hook=_unpack_array)


def _pack(value: Any) -> object:
    return list(value) if isinstance(value, SentenceContents) else _pack_array(value)


def _pack_array(values: Any) -> msgpack.Ext:
    """Little-endian numbers. Integers follow their width in memory and their width here."""
    if values.dtype.kind == "f":
        return msgpack.Ext(_FLOATS, values.astype("<f8", copy=False).tobytes())
    small = narrow(values) if len(values) > _SHORT else values
    widths = bytes([values.itemsize, small.itemsize])
    return msgpack.Ext(
        _INTEGERS, widths + small.astype(_LITTLE_ENDIAN[small.itemsize], copy=False).tobytes()
    )


def _unpack_array(code: int, data: memoryview) -> Ints | Floats:
    if code == _FLOATS:
        return np.frombuffer(data, "<f8").astype(np.float64)
    return np.frombuffer(data[2:], f"<i{data[1]}").astype(f"i{data[0]}")
