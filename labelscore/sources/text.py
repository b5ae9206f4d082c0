"""Turning bytes into text. No other module of the readers knows about encodings.

`decode_text` does all the decoding. Arrow and msgspec parse UTF-8 themselves, so for them a file
that is already UTF-8 is left where it lies, and any other is decoded and handed over as UTF-8.
"""

import codecs
import io
import json
import re
from functools import partial
from pathlib import Path
from typing import BinaryIO

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.labels.warnings import Decision, Warnings
from labelscore.sources.source import read_whole

# Text in UTF-8: a file, or bytes in memory.
Utf8 = Path | bytes

# Small chunks reuse their memory, which is quicker than taking new pages.
_CHUNK_BYTES = 1 << 16
_BUFFER_BYTES = 1 << 18
_BYTE_ORDER_MARKS = re.compile(b"(?:%b)+" % codecs.BOM_UTF8)


def decode_text(data: bytes, encoding: str | None, warnings: Warnings) -> str:
    """Decode bytes in the given encoding or, if none is given, as Unicode or else Windows-1252.

    A byte order mark is dropped. Line endings stay as they are.
    """
    if not data.removeprefix(codecs.BOM_UTF8):
        return ""
    if encoding:
        try:
            text = data.decode(encoding)
        except (LookupError, ValueError) as error:
            raise InputError(f"it cannot be read as {quote(encoding)}: {error}.") from None
    else:
        # This is imported on demand, since that takes longer than scoring a small file.
        from bs4.dammit import UnicodeDammit

        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        text, used = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
        if decoded.contains_replacement_characters:
            raise InputError("it is neither Unicode nor Windows-1252. Give --encoding.")
        warnings.decide(_assumed_encoding(used), not used.startswith("utf"), examples=[used])
    if "\0" in text:
        raise InputError("it is not text, or is UTF-16 with no byte order mark. Give --encoding.")
    return text.lstrip("\ufeff")


def read_text(path: Path, encoding: str | None, warnings: Warnings) -> str:
    """Read a whole text file with `decode_text`, unless it is past the limit on its size."""
    return decode_text(read_whole(path, limits.TEXT_FILE_BYTES), encoding, warnings)


def read_utf8(path: Path, encoding: str | None, warnings: Warnings) -> bytes:
    """Read the same as `read_text`, as UTF-8. A file that is that already is only checked."""
    data = _whole(as_utf8(read_whole(path, limits.TEXT_FILE_BYTES), encoding, warnings))
    marks = _BYTE_ORDER_MARKS.match(data)
    return data[marks.end() :] if marks else data


def as_utf8(data: Path | bytes, encoding: str | None, warnings: Warnings) -> Utf8:
    """Give a file or its bytes as valid UTF-8, with no copy in memory if it is that already.

    The result may start with a byte order mark, which Arrow and `open_utf8` pass over.
    """
    if not encoding and _is_utf8(data):
        return data
    return decode_text(_whole(data), encoding, warnings).encode(errors="replace")


def json_as_utf8(data: Path | bytes) -> Utf8:
    """Give JSON as UTF-8 with no byte order mark, looking only at its start if it is that already.

    JSON is always Unicode, and its parser finds any bytes that are not valid.
    """
    with open_bytes(data) as file:
        encoding = json.detect_encoding(file.read(4))
    return data if encoding == "utf-8" else decode_text(_whole(data), encoding, Warnings()).encode()


def open_bytes(data: Path | bytes) -> BinaryIO:
    """Open a file, or bytes in memory, to read bytes."""
    return data.open("rb", buffering=_BUFFER_BYTES) if isinstance(data, Path) else io.BytesIO(data)


def open_utf8(data: Utf8) -> BinaryIO:
    """Open what `as_utf8` gave, to read the bytes that follow any byte order mark."""
    file = open_bytes(data)
    if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
        file.seek(0)
    return file


def ascii_view(head: bytes) -> bytes:
    """Strip the start of a file so that its ASCII characters look the same in any encoding.

    This serves to recognize a format by its keywords and punctuation. Other characters are garbled.
    """
    return head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")


def _assumed_encoding(encoding: str) -> Decision:
    return Decision(
        "assumed_encoding",
        "A file is not Unicode and was read as {examples}. --encoding names another.",
        confirm={"encoding": encoding},
    )


def _whole(data: Path | bytes) -> bytes:
    return read_whole(data, limits.WHOLE_FILE_BYTES) if isinstance(data, Path) else data


def _is_utf8(data: Path | bytes) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        with open_bytes(data) as file:
            chunks = iter(partial(file.read, _CHUNK_BYTES), b"")
            # Text has no null characters, but UTF-16 that is read as UTF-8 does.
            has_null = any("\0" in decoder.decode(chunk) for chunk in chunks)
        return not (has_null or decoder.decode(b"", final=True))
    except UnicodeDecodeError:
        return False
