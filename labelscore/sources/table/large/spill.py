"""Temporary files for what does not fit in memory. They go with the objects that own them."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa

from labelscore.errors import OutageError
from labelscore.labels.arrays import Ints, ints, narrow, starts_of
from labelscore.sources.table import arrow
from labelscore.temporary import TemporaryFolder

T = TypeVar("T")

# A row's place in a table has its piece in the high bits, and its row in that piece in these.
ROW_BITS = 32


def places_in_piece(index: int, rows: int) -> Any:
    """The place of each of a piece's rows, as a column that goes with them through a `Spill`."""
    return arrow.from_numpy((index << ROW_BITS) + np.arange(rows))


class Spool:
    """Strings of bytes in a temporary file, which forked processes can read too."""

    def __init__(self) -> None:
        self._size = 0

    @cached_property
    def _folder(self) -> TemporaryFolder:
        return TemporaryFolder()

    @property
    def _path(self) -> Path:
        return self._folder.path / "spool"

    def write(self, strings: Iterable[Any]) -> tuple[Ints, Ints]:
        """Append some strings, and give where each starts and how long it is."""
        with _explaining(), self._path.open("ab") as file:
            sizes = ints(map(file.write, strings))
        starts, self._size = self._size + starts_of(sizes), self._size + int(sizes.sum())
        return starts, sizes

    def read(self, places: Iterable[tuple[int, int]]) -> Iterator[bytes]:
        """Read the strings that have these starts and sizes."""
        with _explaining(), self._path.open("rb", buffering=0) as file:
            for start, size in places:
                file.seek(start)
                yield file.read(size)


class Shelf(Generic[T]):
    """Values by their number, on disk. Only the process that made the shelf can add to it."""

    def __init__(self) -> None:
        self._spool = Spool()
        self._places: dict[int, tuple[int, int]] = {}

    def put(self, number: int, value: T) -> None:
        """Keep a value under a number."""
        [start], [size] = self._spool.write([pickle.dumps(value, pickle.HIGHEST_PROTOCOL)])
        self._places[number] = int(start), int(size)

    def get(self, number: int) -> T:
        """Read a value again."""
        [data] = self._spool.read([self._places[number]])
        value: T = pickle.loads(data)
        return value


class Spill:
    """Arrow rows, sorted into numbered buckets on disk. A bucket keeps the order of its rows."""

    def __init__(self, buckets: int) -> None:
        self.buckets = buckets
        self._spool = Spool()
        # For each batch, the start and the size of its rows in each bucket.
        self._places: list[Ints] = []
        self._schema: Any = None

    def add(self, batch: Any, bucket: Ints) -> None:
        """Put each row of a record batch into its bucket. All batches have the same schema."""
        self._schema, rows = batch.schema, np.bincount(bucket, minlength=self.buckets)
        if np.count_nonzero(rows) > 1:
            batch = batch.take(arrow.from_numpy(narrow(bucket).argsort(kind="stable")))
        filled = rows.nonzero()[0]
        parts = map(batch.slice, starts_of(rows)[filled].tolist(), rows[filled].tolist())
        places = np.zeros((2, self.buckets), np.int64)
        places[:, filled] = self._spool.write(part.serialize() for part in parts)
        self._places.append(places)

    def read(self, bucket: int) -> Any:
        """One bucket's rows as a record batch, or None if it has none."""
        places = [own[:, bucket].tolist() for own in self._places if own[1, bucket]]
        if not places:
            return None
        parts = (pa.py_buffer(data) for data in self._spool.read(places))
        return pa.concat_batches([pa.ipc.read_record_batch(one, self._schema) for one in parts])


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutageError(
            f"A large table needs temporary files, which cannot be used: {error.strerror}. Make "
            "room, or set TMPDIR to a folder that has it."
        ) from None
