"""The files of a zip or a folder. Any of them can be read at any time, also after a fork."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from unicodedata import normalize

from labelscore import limits
from labelscore.errors import InputError, encodable, quote
from labelscore.sources.archive import Archive, too_many_files
from labelscore.sources.unpacking import Allowance, raise_if_out_of_memory, unpacked_limit

# What macOS and Windows leave in folders and zips.
_SYSTEM_FILES = ("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini")


class Member(NamedTuple):
    """One file of a folder or a zip."""

    # Its folders and then its name, from the top of the source.
    parts: tuple[str, ...]
    size: int
    # Gives its first so many bytes, or all of them for None.
    load: Callable[[int | None], bytes]

    def __str__(self) -> str:
        return quote("/".join(self.parts[-2:]))

    @property
    def suffix(self) -> str:
        """The ending of its name in lower case, such as `.csv`."""
        return PurePosixPath(self.parts[-1]).suffix.lower()

    @property
    def stem_parts(self) -> tuple[str, ...]:
        """Its folders and its name without the ending, spelled alike on every system."""
        # macOS decomposes the accents in file names, and a name may hold bytes that are no text.
        parts = (*self.parts[:-1], PurePosixPath(self.parts[-1]).stem)
        return tuple(normalize("NFC", encodable(part)) for part in parts)

    def read(self) -> bytes:
        """Read the file's bytes, unless they are past the limit for a document."""
        if self.size > limits.DOCUMENT_BYTES:
            raise InputError(
                f"it is larger than the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB. "
                "Divide the document into several."
            )
        return self.load(None)


def list_members(path: Path) -> list[Member]:
    """List the files of a folder or a zip. Any other file is its own only member."""
    return list(iter_members(path))


def iter_members(path: Path) -> Iterable[Member]:
    """Like `list_members`, but a folder is listed only as far as the caller reads."""
    if path.is_dir():
        return _walk(path.resolve())
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK" or path.suffix.lower() == ".zip"
    if not is_zip:
        return [file_member(path)]
    archive = Archive(path)
    allowance = Allowance(unpacked_limit(path.stat().st_size), "Divide the project.")
    allowance.spend(archive.unpacked_bytes)
    return [
        Member(parts, entry.file_size, partial(archive.read, entry))
        for entry in archive.entries
        # Some Windows programs write backslashes.
        if not _is_system_file((parts := tuple(entry.filename.replace("\\", "/").split("/")))[-1])
    ]


def file_member(path: Path) -> Member:
    """Treat a single file as a member."""
    return Member((path.name,), path.stat().st_size, partial(_load, path))


def _is_system_file(name: str) -> bool:
    return not name or name in _SYSTEM_FILES or name.startswith("._")


def _walk(top: Path) -> Iterator[Member]:
    folders: list[tuple[str, ...]] = [()]
    files = 0
    while folders:
        folder = folders.pop()
        try:
            for entry in list(os.scandir(top.joinpath(*folder))):
                parts = (*folder, entry.name)
                if entry.is_dir(follow_symlinks=False):
                    if not entry.name.startswith("."):
                        folders.append(parts)
                elif not _is_system_file(entry.name):
                    _require_file(top, entry, parts)
                    if (files := files + 1) > limits.ARCHIVE_MEMBERS:
                        raise too_many_files()
                    yield Member(parts, entry.stat().st_size, partial(_load, Path(entry.path)))
        except OSError as error:
            raise InputError(
                f"{quote('/'.join(folder))} cannot be read: {error.strerror}."
            ) from None


def _require_file(top: Path, entry: os.DirEntry[str], parts: tuple[str, ...]) -> None:
    if entry.is_symlink():
        target = Path(os.path.realpath(entry.path))
        if not (target.is_relative_to(top) and target.is_file()):
            raise InputError(
                f"{quote('/'.join(parts))} is a link, and not to a file in this folder. "
                "Put a copy in its place."
            )
    elif not entry.is_file():
        raise InputError(f"{quote('/'.join(parts))} is a pipe, socket or device. Remove it.")


def _load(path: Path, size: int | None) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise_if_out_of_memory(error)
        raise InputError(f"it cannot be read: {error.strerror}.") from None
