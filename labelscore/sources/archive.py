"""A zip, read within limits. Nothing is extracted, so a member's name leads nowhere."""

import io
import os
import stat
import struct
import weakref
import zlib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from labelscore import limits
from labelscore.errors import InputError
from labelscore.sources.unpacking import raise_if_out_of_memory

_LISTED_ENTRY = b"PK\x01\x02"
# The end of a member's own header: the lengths of the name and extra field that precede its data.
_HEADER = struct.Struct("<26xHH")
_ENCRYPTED = 0x1
_DAMAGED = "the zip is damaged or cut short. Export or download it again."


class DamagedZipError(InputError):
    """A zip's list, or one of its members, is not what the zip says that it is."""


def too_many_files() -> InputError:
    """Make the error for a zip or folder that is past the limit on files."""
    return InputError(
        f"it holds more than the limit of {limits.ARCHIVE_MEMBERS:,} files. Divide the project."
    )


class _Listing(io.FileIO):
    """Stops `ZipFile` before it builds an object for each entry of a list that is too long."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > limits.DOCUMENT_BYTES:
            raise too_many_files()
        data = super().read(size)
        if data.count(_LISTED_ENTRY) > limits.ARCHIVE_MEMBERS:
            raise too_many_files()
        return data


class Archive:
    """An open zip. `ZipFile` only lists it, since forked processes would share its offset."""

    def __init__(self, path: Path) -> None:
        file = _Listing(path)
        weakref.finalize(self, file.close)
        self._descriptor = file.fileno()
        try:
            self.entries = ZipFile(file).infolist()
        except (BadZipFile, NotImplementedError, OSError, ValueError) as error:
            raise_if_out_of_memory(error)
            raise DamagedZipError(_DAMAGED) from None
        self.unpacked_bytes = sum(entry.file_size for entry in self.entries)

    def read(self, entry: ZipInfo, size: int | None = None) -> bytes:
        """Unpack a member or its first `size` bytes, and never more than it declares."""
        _require_plain(entry)
        wanted = entry.file_size if size is None else min(size, entry.file_size)
        try:
            header = os.pread(self._descriptor, _HEADER.size, entry.header_offset)
            start = entry.header_offset + _HEADER.size + sum(_HEADER.unpack(header))
            # Deflate adds only a little to data that it cannot shrink.
            packed = min(entry.compress_size, wanted * 9 // 8 + 1024)
            data = os.pread(self._descriptor, packed, start)
            if entry.compress_type == ZIP_DEFLATED:
                data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, wanted + 1)
        except (OSError, OverflowError, struct.error, zlib.error) as error:
            raise_if_out_of_memory(error)
            raise DamagedZipError(_DAMAGED) from None
        if wanted < entry.file_size:
            return data[:wanted]
        if len(data) != entry.file_size or zlib.crc32(data) != entry.CRC:
            raise DamagedZipError(_DAMAGED)
        return data


def _require_plain(entry: ZipInfo) -> None:
    if entry.flag_bits & _ENCRYPTED:
        raise InputError("it is encrypted. Unpack the zip, or zip it again with no password.")
    if entry.compress_type not in (ZIP_DEFLATED, ZIP_STORED):
        raise InputError("it is not compressed with Deflate. Unpack the zip and give the folder.")
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise InputError("it is a link. Zip the file itself.")
