"""Files of which any range of bytes can be read, so that a worker fetches only its own part."""

import io
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from labelscore import limits
from labelscore.errors import InputError, OutageError, encodable, quote

# A remote file is fetched in blocks of this size, of which so many are kept.
_BLOCK_BYTES, _BLOCKS_KEPT = 2 * limits.MIB, 24
# It is saved so much at a time.
_SAVED_BYTES = 16 * limits.MIB
# No table of this size is worth dividing among workers.
SMALL_REMOTE_BYTES = limits.MIB


class Sizes(NamedTuple):
    """Which tables are read in pieces, and how large those are, in bytes of CSV."""

    whole: int
    piece: int

    @classmethod
    def usual(cls) -> "Sizes":
        """The sizes that keep a process within a few hundred megabytes."""
        return cls(limits.WHOLE_TABLE_BYTES, limits.PIECE_BYTES)


class RangedFile(NamedTuple):
    """A file on this machine, an upload or an object in S3."""

    # Its name, or its path within the folder that was given.
    name: str
    size: int
    # Gives so many bytes from an offset on, or fewer at the end.
    read: Callable[[int, int], bytes]
    # This changes whenever its content does.
    version: str
    # Set if it is on this machine.
    path: Path | None = None


class RemoteFiles(NamedTuple):
    """A file, or the files of a folder, that have not been downloaded."""

    # The name of the file without its ending, or of the folder.
    stem: str
    files: Sequence[RangedFile]
    is_folder: bool
    # Downloads them, once, and gives the file or the folder.
    save: Callable[[], Path]


def remote_or_saved(
    folder: Path, name: str, files: Sequence[RangedFile], *, is_folder: bool
) -> Path | RemoteFiles:
    """Leave large files where they are, and save small ones at once.

    They are saved in `folder`, as a file or a folder of this `name`.
    """

    @cache
    def save() -> Path:
        for file in files:
            path = folder / name / file.name if is_folder else folder / name
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as copy:
                    for start in range(0, file.size, _SAVED_BYTES):
                        copy.write(read_exactly(file, start, start + _SAVED_BYTES))
            except OSError as error:
                raise OutageError(f"{quote(name)} cannot be saved: {error.strerror}.") from None
        return folder / name

    if sum(file.size for file in files) <= SMALL_REMOTE_BYTES:
        return save()
    return RemoteFiles(encodable(name if is_folder else Path(name).stem), files, is_folder, save)


def on_disk(data: object) -> object:
    """Download remote files. Any other data is given back as it is."""
    return data.save() if isinstance(data, RemoteFiles) else data


def local_file(path: Path, name: str | None = None) -> RangedFile:
    """A file on this machine. Its inode and ctime reveal a replacement that looks alike."""
    status = path.stat()
    version = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
    return RangedFile(name or path.name, status.st_size, partial(_read, path), version, path)


def read_exactly(file: RangedFile, start: int, end: int) -> bytes:
    """Read the bytes from `start` up to `end` or the end of the file."""
    size = max(min(end, file.size) - start, 0)
    if len(data := file.read(start, size) if size else b"") < size:
        raise InputError("it changed while it was being read. Try again once the file is whole.")
    return data


def _read(path: Path, start: int, size: int) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(start)
            return file.read(size)
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"it cannot be read: {error.strerror}.") from None
    except OSError as error:
        raise OutageError(f"{quote(path.name)} cannot be read: {error.strerror}.") from None


class SeekableFile(io.RawIOBase):
    """A remote file for a library that seeks about in it, and reads little at a time."""

    def __init__(self, file: RangedFile) -> None:
        self._size, self._position = file.size, 0
        self._block = lru_cache(_BLOCKS_KEPT)(
            lambda index: read_exactly(file, index * _BLOCK_BYTES, (index + 1) * _BLOCK_BYTES)
        )

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        target, filled = memoryview(buffer), 0
        while filled < len(target) and 0 <= self._position < self._size:
            index, offset = divmod(self._position, _BLOCK_BYTES)
            data = memoryview(self._block(index))[offset : offset + len(target) - filled]
            target[filled : filled + len(data)] = data
            filled, self._position = filled + len(data), self._position + len(data)
        return filled
