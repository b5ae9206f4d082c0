"""Labels in any form as one file, which is what a server takes."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from labelscore.sources.fetch import Fetched, fetch
from labelscore.sources.in_memory.objects import recognise_object
from labelscore.temporary import TemporaryFolder

_STEM = "labels"


@contextmanager
def as_file(labels: object, *, is_table: bool = False) -> Iterator[Path]:
    """A file with these labels, until the context ends. Equal labels give an equal file.

    `is_table` says that data in memory is a table, whatever its fields look like.
    """
    with TemporaryFolder() as folder:
        if isinstance(labels, str | os.PathLike):
            with _fetched(labels) as fetched:
                path = fetched.path
                target = folder / f"{path.resolve().name}.zip"
                yield _zipped([path], path, target) if path.is_dir() else path
        else:
            yield _written(labels if is_table else recognise_object(labels)[1], folder)


@contextmanager
def as_archive(paths: Sequence[str | os.PathLike[str]]) -> Iterator[Path]:
    """Several files or folders as one zip, until the context ends."""
    with TemporaryFolder() as folder, ExitStack() as downloads:
        found = [downloads.enter_context(_fetched(one)).path.resolve() for one in paths]
        # Files of one name, such as ann/labels.csv and bo/labels.csv, keep their folders.
        top = Path(os.path.commonpath([path.parent for path in found]))
        yield _zipped(found, top, folder / f"{top.name or _STEM}.zip")


def _fetched(path: str | os.PathLike[str]) -> AbstractContextManager[Fetched]:
    return fetch(os.path.expanduser(path), root=None)  # noqa: PTH111


def _zipped(paths: Sequence[Path], top: Path, target: Path) -> Path:
    """Write these files and folders into a zip. It holds no dates, so it is always the same."""
    files = (file for path in paths for file in [path, *sorted(path.rglob("*"))] if file.is_file())
    with ZipFile(target, "w") as archive:
        for file in files:
            member = ZipInfo(file.relative_to(top).as_posix())
            member.compress_type = ZIP_DEFLATED
            with file.open("rb") as source, archive.open(member, "w") as packed:
                shutil.copyfileobj(source, packed)
    return target


def _written(readable: object, folder: Path) -> Path:
    """Write data in memory to a file: JSON as it is, and a table as Parquet."""
    if isinstance(readable, bytes):
        path = folder / f"{_STEM}.json"
        path.write_bytes(readable)
        return path
    # Only a table pays for loading Arrow.
    from pyarrow import parquet

    from labelscore.sources.table.formats.records import as_arrow

    path = folder / f"{_STEM}.parquet"
    parquet.write_table(as_arrow(readable), path)
    return path
