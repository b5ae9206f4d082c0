"""Opening the files that events name: under the source root, uploaded or remote."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import NoReturn

from labelscore import limits
from labelscore.errors import InputError
from labelscore.sources.fetch import Fetch, Fetched, fetch
from labelscore.sources.opening import open_source
from labelscore.sources.source import Source
from tasks.jobs.context import JobContext
from tasks.jobs.options import SourceRequest
from tasks.store.parts import FileIdentity


class OpenFile:
    """A file of a source, as it was when it was opened."""

    def __init__(self, fetched: Fetched) -> None:
        self.name = fetched.name
        self._path = fetched.path
        self._status = _status_of(fetched.path)

    def has_changed(self) -> bool:
        """Whether the file has been changed or replaced since it was opened."""
        return _status_of(self._path) != self._status

    def identity(self) -> FileIdentity:
        """Compute a checksum by which another worker can recognise the file. This reads it all."""
        return FileIdentity(self._status, _checksum_of(self._path))

    def has_identity(self, identity: FileIdentity) -> bool:
        """Whether this is the same file, even if it is a copy on another machine."""
        return self._status == identity.status or _checksum_of(self._path) == identity.checksum


@contextmanager
def fetching(context: JobContext) -> Iterator[Fetch]:
    """Provide a function that fetches an event's files, and downloads each address only once."""
    root, schemes = context.settings.source_root, {"upload": context.store.uploads.fetch}
    with ExitStack() as downloads:

        @cache
        def fetched(address: str) -> Fetched:
            return downloads.enter_context(fetch(address, root=root, schemes=schemes))

        yield lambda address: nullcontext(fetched(address))


@contextmanager
def opened_source(
    context: JobContext,
    fetcher: Fetch,
    request: SourceRequest,
    *,
    if_changed: type[Exception],
    expected: Sequence[FileIdentity] = (),
) -> Iterator[tuple[Source, list[OpenFile]]]:
    """Open a source, and check that its files are the `expected` ones until the context ends.

    Otherwise it raises `if_changed`, in place of any other fault, since a change explains those.
    """
    files: dict[str, OpenFile] = {}

    def refuse(file: OpenFile) -> NoReturn:
        raise if_changed(
            f"{file.name}: it changed while it was being read. Retry the job once the file is "
            "whole."
        ) from None

    def refuse_changed() -> None:
        for file in files.values():
            if file.has_changed():
                refuse(file)

    @contextmanager
    def fetch_and_watch(address: str) -> Iterator[Fetched]:
        with fetcher(address) as fetched:
            if address in (request.address, request.options.truth) and address not in files:
                files[address] = file = OpenFile(fetched)
                if expected and not file.has_identity(expected[len(files) - 1]):
                    refuse(file)
            yield fetched

    opening = open_source(
        request.address,
        request.options,
        fetch_and_watch,
        predictions=request.predictions,
        labelers=request.labelers,
    )
    with ExitStack() as stack:
        try:
            with context.timing("fetch"):
                source = stack.enter_context(opening)
            yield source, list(files.values())
        except (InputError, OSError):
            refuse_changed()
            raise
        refuse_changed()


def _status_of(path: Path) -> list[int]:
    """Stat a file. The inode and ctime reveal a replacement with the same size and date."""
    try:
        status = path.stat()
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def _checksum_of(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(limits.MIB):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
