"""Labels in any form as one file, which is what a server takes."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from labelscore.sources.fetch import fetch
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
            with fetch(os.path.expanduser(labels), root=None) as fetched:  # noqa: PTH111
                yield _zipped(fetched.path, folder) if fetched.path.is_dir() else fetched.path
        else:
            yield _written(labels if is_table else recognise_object(labels)[1], folder)


def _zipped(export: Path, folder: Path) -> Path:
    """An unpacked export as an archive. Its members have no dates, so it is always the same."""
    path = folder / f"{export.resolve().name}.zip"
    with ZipFile(path, "w") as archive:
        for file in sorted(filter(Path.is_file, export.rglob("*"))):
            member = ZipInfo(file.relative_to(export).as_posix())
            member.compress_type = ZIP_DEFLATED
            with file.open("rb") as source, archive.open(member, "w") as packed:
                shutil.copyfileobj(source, packed)
    return path


def _written(readable: object, folder: Path) -> Path:
    """JSON stays as it is, and a table becomes Parquet."""
    if isinstance(readable, bytes):
        path = folder / f"{_STEM}.json"
        path.write_bytes(readable)
        return path
    # Only a table pays for loading Arrow.
    from pyarrow import parquet

    from labelscore.sources.table.records import as_arrow

    path = folder / f"{_STEM}.parquet"
    parquet.write_table(as_arrow(readable), path)
    return path
