"""Reading JSON, with errors that say where."""

import re
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.sources.source import read_whole
from labelscore.sources.text import json_as_utf8, open_bytes

T = TypeVar("T")

# Numbers with a point stay as written, since the answer 1.10 is not 1.1.
ANY_JSON: msgspec.json.Decoder[Any] = msgspec.json.Decoder(float_hook=str)

_LIST = msgspec.json.Decoder(list[msgspec.Raw])
_RAW = msgspec.json.Decoder(msgspec.Raw)
# A list on several lines does not have a whole value on its first.
_STARTS_LINES = re.compile(rb"\s*([^\s\[]|\[[^\n]*\][ \t\r]*\n)")
_AT_BYTE = re.compile(r" \(byte (\d+)\)")


def open_json(path: Path) -> BinaryIO:
    """Open a JSON file to read it as UTF-8 with no byte order mark."""
    return open_bytes(json_as_utf8(path))


def read_json(data: Path | bytes) -> bytes:
    """Read a whole JSON file, or its bytes, as UTF-8 with no byte order mark."""
    utf8 = json_as_utf8(data)
    return utf8 if isinstance(utf8, bytes) else read_whole(utf8, limits.WHOLE_FILE_BYTES)


def decode_records(data: bytes) -> list[msgspec.Raw]:
    """Split a JSON list, or JSON Lines, into records that are still to be decoded."""
    try:
        return _LIST.decode(data)
    except (ValueError, RecursionError):
        if not _STARTS_LINES.match(data):
            return decode(_LIST, data)
    records = []
    for number, line in enumerate(data.splitlines(), 1):
        try:
            if line.strip():
                records.append(decode(_RAW, line))
        except InputError as error:
            raise error.within(f"line {number:,}") from None
    return records


def decode(decoder: msgspec.json.Decoder[T], data: bytes | msgspec.Raw) -> T:
    """Decode JSON. A wrong shape stays a `msgspec.ValidationError`, for the reader to explain."""
    try:
        return decoder.decode(data)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError as error:
        raise _malformed(error, bytes(data)) from None
    except UnicodeError as error:
        raise _not_utf8(error) from None
    except RecursionError:
        raise InputError(
            f"the JSON is nested past the limit of {limits.JSON_DEPTH} levels. Flatten it."
        ) from None


def _not_utf8(error: Exception) -> InputError:
    return InputError(f"the text is not UTF-8 ({error}). Save the file as UTF-8.")


def _malformed(error: msgspec.DecodeError, data: bytes) -> InputError:
    if not (at := _AT_BYTE.search(str(error))):
        if "truncated" in str(error):
            return InputError(
                "the JSON ends too early, or holds half of a surrogate pair such as \\ud83d. "
                "Check that the file is whole."
            )
        return _not_utf8(error)
    offset = int(at[1])
    line = data.count(b"\n", 0, offset) + 1
    where = f" on line {line:,}" if b"\n" in data.strip() else ""
    near = data[max(offset - 20, 0) : offset + 20].decode(errors="replace")
    problem = _AT_BYTE.sub("", str(error))
    # Python writes a missing value of pandas so.
    is_nan = data.startswith(b"NaN", offset)
    advice = "Write null in place of NaN" if is_nan else "Correct the JSON there"
    return InputError(f"{problem}{where}, near {quote(near)}. {advice}.")
