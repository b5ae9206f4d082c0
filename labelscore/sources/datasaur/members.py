"""The files of a zip or a folder. Any of them can be read at any time, also after a fork."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.sources.archive import Archive, too_many_files
from labelscore.sources.unpacking import Allowance, raise_if_out_of_memory, unpacked_limit

# What macOS and Windows leave in folders and zips.
_LITTER = ("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini")


class Member(NamedTuple):
    """One file of an export."""

    # Its folders and then its name, from the top of the source.
    parts: tuple[str, ...]
    size: int
    load: Callable[[], bytes]

    def __str__(self) -> str:
        return quote("/".join(self.parts[-2:]))

    def read(self) -> bytes:
        """The file's bytes, unless they are past the limit for a document."""
        if self.size > limits.DOCUMENT_BYTES:
            raise InputError(
                f"it is larger than the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB. "
                "Divide the document into several."
            )
        return self.load()


def list_members(path: Path) -> list[Member]:
    """The files of a folder or a zip. Any other file is its own only member."""
    if path.is_dir():
        members = list(islice(_walk(path.resolve()), limits.ARCHIVE_MEMBERS + 1))
        if len(members) > limits.ARCHIVE_MEMBERS:
            raise too_many_files()
        return members
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK" or path.suffix.lower() == ".zip"
    if not is_zip:
        return [Member((f"{path.stem}.json",), path.stat().st_size, partial(_load, path))]
    archive = Archive(path)
    allowance = Allowance(unpacked_limit(path.stat().st_size), "Divide the project.")
    allowance.spend(archive.unpacked_bytes)
    return [
        Member(parts, entry.file_size, partial(archive.read, entry))
        for entry in archive.entries
        # Some Windows programs write backslashes.
        if not _is_litter((parts := tuple(entry.filename.replace("\\", "/").split("/")))[-1])
    ]


def _is_litter(name: str) -> bool:
    return not name or name in _LITTER or name.startswith("._")


def _walk(top: Path) -> Iterator[Member]:
    folders: list[tuple[str, ...]] = [()]
    while folders:
        folder = folders.pop()
        try:
            for entry in list(os.scandir(top.joinpath(*folder))):
                parts = (*folder, entry.name)
                if entry.is_dir(follow_symlinks=False):
                    if not entry.name.startswith("."):
                        folders.append(parts)
                elif not _is_litter(entry.name):
                    _require_file(top, entry, parts)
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


def _load(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise_if_out_of_memory(error)
        raise InputError(f"it cannot be read: {error.strerror}.") from None
