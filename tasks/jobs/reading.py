"""Opening the files that events name: under the source root, uploaded or remote."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from labelscore import limits
from labelscore.errors import InputError
from labelscore.labels.predictions import Predictions
from labelscore.models.options import Options
from labelscore.sources.fetch import Fetch, Fetched, fetch
from labelscore.sources.opening import load_predictions, open_source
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
        return _status_of(self._path) != self._status

    def identity(self) -> FileIdentity:
        """What another worker can know the file by. This reads all of it."""
        return FileIdentity(self._status, _checksum_of(self._path))

    def has_identity(self, identity: FileIdentity) -> bool:
        return self._status == identity.status or _checksum_of(self._path) == identity.checksum


def read_predictions(
    context: JobContext, labeler: str, address: str, options: Options
) -> Predictions:
    """One labeler's predictions, from any address that an event may name."""
    with context.timing("fetch"):
        return load_predictions(labeler, address, options, _fetcher(context))


@contextmanager
def opened_source(
    context: JobContext,
    request: SourceRequest,
    *,
    if_changed: type[Exception],
    expected: Sequence[FileIdentity] = (),
) -> Iterator[tuple[Source, list[OpenFile]]]:
    """A source and its files, which are the `expected` ones and stay so until the context ends.

    Otherwise it raises `if_changed`, in place of any other fault, since a change explains those.
    """
    files: list[OpenFile] = []

    def changed(file: OpenFile) -> Exception:
        return if_changed(
            f"{file.name}: it changed while it was being read. Retry the job once the file is "
            "whole."
        )

    @contextmanager
    def fetch_and_watch(address: str) -> Iterator[Fetched]:
        with _fetcher(context)(address) as fetched:
            file = OpenFile(fetched)
            if expected and not file.has_identity(expected[len(files)]):
                raise changed(file)
            files.append(file)
            try:
                yield fetched
            except (InputError, OSError):
                if not file.has_changed():
                    raise
            if file.has_changed():
                raise changed(file) from None

    with ExitStack() as stack:
        with context.timing("fetch"):
            source = stack.enter_context(open_source(*request, fetch_and_watch))
        yield source, files


def _fetcher(context: JobContext) -> Fetch:
    schemes = {"upload": context.store.uploads.fetch}
    return partial(fetch, root=context.settings.source_root, schemes=schemes)


def _status_of(path: Path) -> list[int]:
    """The inode and its time of change give away a swap that keeps the size and the date."""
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
