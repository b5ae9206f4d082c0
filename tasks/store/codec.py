"""Blocks and counts as bytes: a format number, then MessagePack under Zstandard. No pickle."""

from functools import cache
from typing import Any, TypeVar

import numpy as np
import zstandard
from msgspec import Struct, msgpack

from labelscore.errors import InputError
from labelscore.labels.arrays import Ints, narrow

FORMAT = 1
_ARRAY = 1
# Compression does as well as narrowing on an array no longer than this.
_SHORT = 256

T = TypeVar("T", bound=Struct)


def encode(value: Struct) -> bytes:
    return bytes([FORMAT]) + zstandard.compress(msgpack.encode(value, enc_hook=_pack_array), 1)


def decode(data: bytes, kind: type[T]) -> T:
    if data[0] != FORMAT:
        raise InputError(
            f"This data was stored in format {data[0]}, and this labelscore reads format "
            f"{FORMAT}. Upgrade labelscore."
        )
    value: T = _decoder(kind).decode(zstandard.decompress(memoryview(data)[1:]))
    return value


@cache
def _decoder(kind: type[Struct]) -> msgpack.Decoder[Any]:
    return msgpack.Decoder(kind, ext_hook=_unpack_array)


def _pack_array(values: Ints) -> msgpack.Ext:
    """The width in memory, the width here, then little-endian signed integers."""
    small = narrow(values) if len(values) > _SHORT else values
    widths = bytes([values.itemsize, small.itemsize])
    return msgpack.Ext(_ARRAY, widths + small.astype(f"<i{small.itemsize}", copy=False).tobytes())


def _unpack_array(_code: int, data: memoryview) -> Ints:
    return np.frombuffer(data[2:], f"<i{data[1]}").astype(f"i{data[0]}")
