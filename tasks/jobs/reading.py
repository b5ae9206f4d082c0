"""Opening the files that events name: under the source root, uploaded or remote."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache
from pathlib import Path

from labelscore import limits
from labelscore.errors import InputError
from labelscore.sources.fetch import Fetch, Fetched, fetch
from labelscore.sources.opening import open_source
from labelscore.sources.ranged import RangedFile, Sizes, local_file
from labelscore.sources.source import BLOCK_BYTES, Source
from tasks.jobs.context import JobContext
from tasks.jobs.options import SourceRequest
from tasks.store.parts import FileIdentity


class ChangedFileError(InputError):
    """A part's file is not the one that its job opened."""


class OpenFile:
    """A file or folder of a source, as it was when it was opened."""

    def __init__(self, fetched: Fetched) -> None:
        self.name, self._data = fetched.name, fetched.data
        self._versions = self._look()

    def has_changed(self) -> bool:
        """Whether it has been changed or replaced since it was opened."""
        return self._look() != self._versions

    def identity(self, *, with_checksum: bool) -> FileIdentity:
        """Describe it for another worker. A checksum reads all of it, unless it is remote."""
        is_local = isinstance(self._data, Path)
        return FileIdentity(
            self._versions, self._checksum() if with_checksum and is_local else None
        )

    def has_identity(self, identity: FileIdentity) -> bool:
        """Whether this is the same file or, if there is a checksum, a copy of it."""
        if self._versions == identity.versions:
            return True
        return identity.checksum is not None and self._checksum() == identity.checksum

    def refusal(self, kind: type[Exception]) -> Exception:
        """The error of this kind that says that it has changed."""
        return kind(
            f"{self.name}: it changed while it was being read. Retry the job once the file is "
            "whole."
        )

    def _files(self) -> Sequence[RangedFile]:
        """Of a folder, the files that may be read in parts. If it has none, the folder itself."""
        if not isinstance(self._data, Path):
            return self._data.files
        inside = sorted(self._data.rglob("*.[pP][aA][rR][qQ][uU][eE][tT]"))
        return list(map(local_file, inside or [self._data]))

    def _look(self) -> list[str]:
        try:
            return [file.version for file in self._files()]
        except OSError:
            return []

    def _checksum(self) -> int:
        checksum = 0
        for file in self._files():
            for start in range(0, file.size, limits.MIB):
                checksum = zlib.crc32(file.read(start, limits.MIB), checksum)
        return checksum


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

    @contextmanager
    def fetch_and_watch(address: str) -> Iterator[Fetched]:
        with fetcher(address) as fetched:
            if address in (request.address, request.options.truth) and address not in files:
                files[address] = file = OpenFile(fetched)
                if expected and not file.has_identity(expected[len(files) - 1]):
                    raise file.refusal(if_changed)
            yield fetched

    opening = open_source(
        request.address,
        request.options,
        fetch_and_watch,
        predictions=request.predictions,
        labelers=request.labelers,
        sizes=_sizes(context, request),
    )
    with ExitStack() as stack, unchanged(files.values(), if_changed):
        with context.timing("fetch"):
            source = stack.enter_context(opening)
        yield source, list(files.values())


@contextmanager
def unchanged(files: Iterable[OpenFile], if_changed: type[Exception]) -> Iterator[None]:
    """Raise `if_changed` if a file changes within the context, in place of any other fault."""

    def refuse_changed() -> None:
        for file in files:
            if file.has_changed():
                raise file.refusal(if_changed) from None

    try:
        yield
    except (InputError, OSError):
        refuse_changed()
        raise
    refuse_changed()


def _sizes(context: JobContext, request: SourceRequest) -> Sizes:
    """A table that could be held is still read in pieces, if workers can then share it."""
    usual, part = Sizes.usual(), max(context.settings.split_bytes, BLOCK_BYTES)
    if request.options.truth or request.predictions:
        return usual
    return Sizes(min(usual.whole, part), min(usual.piece, part // 2))
