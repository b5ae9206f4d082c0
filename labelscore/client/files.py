"""Labels in any form as one file, which is what a server takes."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import msgspec

from labelscore.errors import InputError, quote
from labelscore.sources.fetch import fetch

_STEM = "labels"


@contextmanager
def as_file(labels: object) -> Iterator[Path]:
    """A file with these labels, until the context ends. Equal labels give an equal file."""
    with TemporaryDirectory(prefix="labelscore-") as temporary:
        folder = Path(temporary)
        if isinstance(labels, str | os.PathLike):
            with fetch(os.path.expanduser(labels), root=None) as fetched:  # noqa: PTH111
                yield _zipped(fetched.path, folder) if fetched.path.is_dir() else fetched.path
        else:
            yield _written(labels, folder)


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


def _written(data: Any, folder: Path) -> Path:
    """Tables become Parquet. Lists and native projects become JSON."""
    from labelscore.sources.memory import _is_native as is_native

    if getattr(data, "ndim", None) == 1 and getattr(getattr(data, "index", None), "name", None):
        # The named index of a pandas Series holds the ids.
        data = data.to_frame(data.name or "answer")
    is_frame = hasattr(data, "columns") or hasattr(data, "column_names")
    if is_frame or (isinstance(data, Mapping) and not is_native(data)):
        from pyarrow import parquet

        from labelscore.sources.table.records import as_arrow

        path = folder / f"{_STEM}.parquet"
        parquet.write_table(as_arrow(data), path)
    else:
        path = folder / f"{_STEM}.json"
        path.write_bytes(msgspec.json.encode(data, enc_hook=_plain))
    return path


def _plain(value: Any) -> Any:
    """A value of NumPy, pandas, Polars or Arrow as one that JSON can hold."""
    for method in ("tolist", "to_list", "to_pylist", "isoformat"):
        if hasattr(value, method):
            return getattr(value, method)()
    if str(value) == "<NA>":
        return None
    raise InputError(
        f"A {quote(type(value).__name__)} cannot be sent. Give a path, a table, a list or a dict."
    )
