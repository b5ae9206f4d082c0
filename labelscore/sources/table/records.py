"""Tables that name their own columns: Parquet files, and frames or records in memory."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.sources.in_memory.sequences import refuse_shuffled
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.grid import Body, Grid, Row

# Gives the cells of every column. It is told which of them hold ids or text.
_Load = Callable[[Collection[int]], list[arrow.Array]]


class Records:
    """The grid of a table whose header is known, and whose cells are loaded when asked for."""

    has_names = True

    def __init__(self, names: Sequence[object], load: _Load) -> None:
        self.sheet: str | None = None
        # In Parquet, pandas gives such a name to an index that has none.
        shown = ["" if str(name).startswith("__index_level_") else str(name) for name in names]
        self.head = [Row(0, shown)] if any(shown) else []
        self.load = load

    def body(self, header: Row, varied: Collection[int]) -> Body:
        columns = [Column(arrow.compact(cells)) for cells in self.load(varied)]
        if len(set(map(len, columns))) > 1:
            raise InputError("its columns have different lengths. Give each a cell for every row.")
        return Body(columns, lambda row: f"row {row + 1:,}")


def frame_grid(frame: Any) -> Records:
    """A pandas, Polars or Arrow table, a list of records, or a dict of columns."""
    if isinstance(frame, Mapping):
        refuse_shuffled({f"the column {quote(name)}": cells for name, cells in frame.items()})
        return Records(list(frame), lambda _: [_from_sequence(*item) for item in frame.items()])
    if isinstance(frame, list | tuple):
        return from_records(frame)
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        return Records(
            list(frame.columns), lambda _: [arrow.from_python(own) for _, own in frame.items()]
        )
    if hasattr(frame, "collect_schema"):
        frame = frame.lazy().collect()
    if hasattr(frame, "__arrow_c_stream__"):
        with _unreadable("a table with columns"):
            return from_arrow(pa.RecordBatchReader.from_stream(frame).read_all())
    raise InputError(
        f"a {quote(type(frame).__name__)} is not a table. Give a path, a pandas, Polars or Arrow "
        "table, a list of records, or a dict of columns."
    )


def as_arrow(frame: Any) -> Any:
    """A frame as an Arrow table, which reads the same once it has been saved as Parquet."""
    grid = frame_grid(frame)
    if not grid.head:
        return pa.table({})
    columns = grid.body(grid.head[0], ()).columns
    return pa.table([column.portable() for column in columns], names=grid.head[0].cells)


def parquet_grid(path: Path) -> Grid:
    # On demand, since it loads the clients of several cloud stores.
    from pyarrow import parquet

    def load(varied: Collection[int]) -> list[arrow.Array]:
        # Parquet keeps a list or an object as several columns, none of which has its name.
        repeating = [
            field.name
            for place, field in enumerate(schema)
            if place not in varied and field.name in plain
        ]
        with _unreadable("a sound Parquet file"), arrow.open_input(path) as file:
            return list(parquet.ParquetFile(file, read_dictionary=repeating).read().columns)

    with _unreadable("a sound Parquet file"), arrow.open_input(path) as file:
        described = parquet.ParquetFile(file)
        schema, plain = described.schema_arrow, {column.path for column in described.schema}
        cells = described.metadata.num_rows * len(schema)
    if cells > limits.PARQUET_CELLS:
        raise InputError(
            f"it has {cells:,} cells, past the limit of {limits.PARQUET_CELLS:,}. Divide it."
        )
    return Records(schema.names, load)


def from_arrow(table: Any) -> Records:
    return Records(table.column_names, lambda _: list(table.columns))


def from_records(records: Sequence[Any]) -> Records:
    if not all(issubclass(kind, Mapping) for kind in set(map(type, records))):
        row = next(row for row, record in enumerate(records) if not isinstance(record, Mapping))
        raise InputError(
            f"row {row + 1:,} is {quote(records[row])}, and not a record. Give each row as an "
            "object with a field for each column."
        )
    names = list(dict.fromkeys(chain.from_iterable(records)))
    if len(names) * len(records) > max(limits.TABLE_CELLS, 2 * sum(map(len, records))):
        raise InputError(
            f"its records have {len(names):,} different fields, which make more than the limit of "
            f"{limits.TABLE_CELLS:,} cells. Give every record the same fields."
        )
    return Records(
        names, lambda _: [arrow.from_python([one.get(name) for one in records]) for name in names]
    )


def _from_sequence(name: object, cells: Any) -> arrow.Array:
    if isinstance(cells, str | Mapping) or not hasattr(cells, "__len__"):
        raise InputError(f"the column {quote(name)} is {quote(cells)}. Give a list of its cells.")
    return cells if isinstance(cells, pa.Array | pa.ChunkedArray) else arrow.from_python(cells)


@contextmanager
def _unreadable(expected: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"it is not {expected} ({quote(str(error))}).") from None
