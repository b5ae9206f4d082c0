"""Tables that name their own columns: frames, and records in memory or from a file."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, starmap
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.sources.in_memory.sequences import is_missing, refuse_shuffled
from labelscore.sources.table import arrow
from labelscore.sources.table.cells import as_list
from labelscore.sources.table.column import Column
from labelscore.sources.table.grid import LEVELS, Body, Row, check_columns
from labelscore.sources.table.threads import map_on_threads
from labelscore.sources.unpacking import raise_if_out_of_memory

# Gives every column. It is told which of them hold ids or text.
_Load = Callable[[Collection[int]], list[Column]]


class _RangeIndex(msgspec.Struct):
    name: Any
    start: int
    stop: int
    step: int


class _PandasMetadata(msgspec.Struct):
    index_columns: list[str | _RangeIndex]
    # One for each level of the columns' names.
    column_indexes: list[Any]


class Records:
    """The grid of a table whose header is known, and whose cells are loaded when asked for."""

    has_names = True

    def __init__(self, names: Sequence[object], load: _Load, rows_before: int = 0) -> None:
        check_columns(len(names))
        self.sheet: str | None = None
        shown = list(map(_column_name, names))
        self.head = [Row(0, shown)] if any(shown) else []
        self._load, self._first = load, rows_before + 1

    def body(self, header: Row, varied: Collection[int]) -> Body:
        columns = self._load(varied)
        if len(set(map(len, columns))) > 1:
            raise InputError("its columns have different lengths. Give each a cell for every row.")
        rows = max(map(len, columns), default=0)
        numbers = range(self._first, self._first + rows)
        return Body(columns, lambda at: f"row {numbers[at]:,}", row_numbers=numbers, last_row=rows)


def frame_grid(frame: Any) -> Records:
    """Open a pandas, Polars or Arrow table, a list of records, or a dict of columns."""
    if isinstance(frame, Mapping):
        refuse_shuffled({f"the column {quote(name)}": cells for name, cells in frame.items()})
        return Records(list(frame), lambda _: _columns(starmap(_from_sequence, frame.items())))
    if isinstance(frame, list | tuple):
        return from_records(frame)
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        return Records(list(frame.columns), lambda _: _pandas_columns(frame))
    if hasattr(frame, "collect_schema"):
        frame = frame.lazy().collect()
        # Asked for the whole frame, Polars would copy each column's chunks into one.
        with unreadable("a table with columns"):
            columns = map_on_threads(pa.chunked_array, [frame[name] for name in frame.columns])
            return from_arrow(pa.table(columns, names=frame.columns))
    if hasattr(frame, "__arrow_c_stream__"):
        with unreadable("a table with columns"):
            return from_arrow(pa.RecordBatchReader.from_stream(frame).read_all())
    raise InputError(
        f"a {quote(type(frame).__name__)} is not a table. Give a path, a pandas, Polars or Arrow "
        "table, a list of records, or a dict of columns."
    )


def as_arrow(frame: Any) -> Any:
    """Convert a frame to an Arrow table, which reads the same once it has been saved as Parquet."""
    grid = frame_grid(frame)
    if not grid.head:
        return pa.table({})
    columns = grid.body(grid.head[0], ()).columns
    return pa.table([column.portable() for column in columns], names=grid.head[0].cells)


def from_arrow(table: Any) -> Records:
    return from_schema(
        table.schema, table.num_rows, lambda _: map_on_threads(_column, table.columns)
    )


def from_schema(schema: Any, rows: int, load: _Load, part: slice = slice(0, None)) -> Records:
    """Describe an Arrow table, with what pandas keeps only in its metadata if it wrote the table.

    That is an index of evenly spaced numbers, and the levels of the columns' names. `load` may give
    only a `part` of the rows.
    """
    names = schema.names
    try:
        saved = msgspec.json.decode((schema.metadata or {})[b"pandas"], type=_PandasMetadata)
    except (KeyError, msgspec.DecodeError):
        return Records(names, load, part.start)
    if len(saved.column_indexes) > 1:
        names = [tuple(as_list(f"[{name[1:-1]}]") or [name]) for name in names]
    for index in saved.index_columns:
        if isinstance(index, _RangeIndex) and index.step and names:
            ids = range(index.start, index.stop, index.step)
            # Another program may have dropped rows, and kept the metadata.
            if len(ids) == rows and (index.name is not None or ids != range(rows)):
                name = "" if index.name is None or index.name in names else index.name
                return Records(
                    [*names, name], partial(_load_with_index, load, ids[part]), part.start
                )
    return Records(names, load, part.start)


def _load_with_index(load: _Load, ids: range, varied: Collection[int]) -> list[Column]:
    return [*load(varied), Column(arrow.from_numpy(np.arange(ids.start, ids.stop, ids.step)))]


def from_records(records: Sequence[Any], rows_before: int = 0) -> Records:
    if not all(issubclass(kind, Mapping) for kind in set(map(type, records))):
        row = next(row for row, record in enumerate(records) if not isinstance(record, Mapping))
        raise InputError(
            f"row {rows_before + row + 1:,} is {quote(records[row])}, and not a record. Give each "
            "row as an object with a field for each column."
        )
    names = list(dict.fromkeys(chain.from_iterable(records)))
    if len(names) * len(records) > max(limits.TABLE_CELLS, 2 * sum(map(len, records))):
        raise InputError(
            f"its records have {len(names):,} different fields, which make more than the limit of "
            f"{limits.TABLE_CELLS:,} cells. Give every record the same fields."
        )

    def cells(name: object) -> arrow.Array:
        return arrow.from_python([record.get(name) for record in records])

    return Records(names, lambda _: _columns(map(cells, names)))


def _column_name(name: object) -> str:
    """Join the levels of a name, without those that pandas makes up for a column that has none."""
    if not isinstance(name, tuple):
        return "" if str(name).startswith("__index_level_") else str(name)
    levels = (_column_name(level).strip() for level in name if not is_missing(level))
    return LEVELS.join(level for level in levels if level and not level.startswith("Unnamed: "))


def _columns(arrays: Iterable[arrow.Array]) -> list[Column]:
    return list(map(_column, arrays))


def _column(cells: arrow.Array) -> Column:
    return Column(arrow.compact(cells))


def _pandas_columns(frame: Any) -> list[Column]:
    series = [own for _, own in frame.items()]
    return map_on_threads(lambda own: _column(arrow.from_python(own)), series)


def _from_sequence(name: object, cells: Any) -> arrow.Array:
    if isinstance(cells, str | Mapping) or not hasattr(cells, "__len__"):
        raise InputError(f"the column {quote(name)} is {quote(cells)}. Give a list of its cells.")
    if hasattr(cells, "to_arrow"):
        cells = cells.to_arrow()
    return cells if isinstance(cells, pa.Array | pa.ChunkedArray) else arrow.from_python(cells)


@contextmanager
def unreadable(expected: str) -> Iterator[None]:
    """Blame Arrow's errors on the input, which is not what was `expected`."""
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError, RecursionError) as error:
        raise_if_out_of_memory(error)
        raise InputError(f"it is not {expected} ({quote(str(error))}).") from None
