"""Tables that name their own columns: Parquet, flat JSON records, and frames in memory."""

import io
import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.sources.json_text import decode, open_json, read_json
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.grid import HEAD_ROWS, Body, Grid, Row, look_varied

# Gives the cells of every column. It is told which of them hold ids or text.
_Load = Callable[[Collection[int]], list[arrow.Array]]

_JSON: msgspec.json.Decoder[Any] = msgspec.json.Decoder()
# From here on, a float cannot tell neighbouring whole numbers apart.
_INEXACT = 2**53


class _Records:
    has_names = True

    def __init__(self, names: Sequence[object], load: _Load) -> None:
        self.sheet: str | None = None
        # In Parquet, pandas gives such a name to an index that has none.
        shown = ["" if str(name).startswith("__index_level_") else str(name) for name in names]
        self.head = [Row(0, shown)] if any(shown) else []
        self.load = load

    def body(self, header: Row, varied: Collection[int]) -> Body:
        columns = list(map(Column, self.load(varied)))
        if len(set(map(len, columns))) > 1:
            raise InputError("its columns have different lengths. Give each a cell for every row.")
        return Body(columns, lambda row: f"row {row + 1:,}")


def frame_grid(frame: Any) -> _Records:
    """A pandas, Polars or Arrow table, a list of records, or a dict of columns."""
    if isinstance(frame, Mapping):
        return _Records(list(frame), lambda _: [_from_sequence(*item) for item in frame.items()])
    if isinstance(frame, list | tuple):
        return _from_records(frame)
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        return _Records(
            list(frame.columns), lambda _: [arrow.from_python(own) for _, own in frame.items()]
        )
    if hasattr(frame, "collect_schema"):
        return _from_arrow(frame.lazy().collect().to_arrow())
    if hasattr(frame, "__arrow_c_stream__"):
        with _unreadable("a table with columns"):
            return _from_arrow(pa.RecordBatchReader.from_stream(frame).read_all())
    raise InputError(
        f"a {quote(type(frame).__name__)} is not a table. Give a path, a pandas, Polars or Arrow "
        "table, a list of records, or a dict of columns."
    )


def as_arrow(frame: Any) -> Any:
    """A frame as an Arrow table, which reads the same once it has been saved as Parquet."""
    grid = frame_grid(frame)
    with _unreadable("a table whose columns are equally long"):
        return pa.table(grid.load(()), names=grid.head[0].cells) if grid.head else pa.table({})


def parquet_grid(path: Path) -> Grid:
    # On demand, since it loads the clients of several cloud stores.
    from pyarrow import parquet

    def load(varied: Collection[int]) -> list[arrow.Array]:
        repeating = [name for place, name in enumerate(names) if place not in varied]
        with _unreadable("a sound Parquet file"), arrow.open_input(path) as file:
            return list(parquet.ParquetFile(file, read_dictionary=repeating).read().columns)

    with _unreadable("a sound Parquet file"), arrow.open_input(path) as file:
        described = parquet.ParquetFile(file)
        names = described.schema_arrow.names
        cells = described.metadata.num_rows * len(names)
    if cells > limits.PARQUET_CELLS:
        raise InputError(
            f"it has {cells:,} cells, past the limit of {limits.PARQUET_CELLS:,}. Divide it."
        )
    return _Records(names, load)


def json_grid(path: Path) -> Grid:
    """A list of records, or a record on each line."""
    with open_json(path) as file:
        is_list = file.read(limits.MIB).lstrip().startswith(b"[")
    if is_list:
        return _from_records(_decode(read_json(path)))
    if (table := _parse_lines(path)) is not None:
        return _from_arrow(table)
    return _from_records(list(_decode_lines(path)))


def _parse_lines(path: Path) -> Any:
    """JSON Lines as an Arrow table, or None if Arrow cannot hold them, as with mixed types."""
    from pyarrow import json as arrow_json

    head = [record for record in islice(_decode_lines(path), HEAD_ROWS) if isinstance(record, dict)]
    fields = {name: value for record in head for name, value in record.items()}
    texts = [name for name, value in fields.items() if isinstance(value, str)]
    repeating = {name for name in texts if not look_varied(str(one.get(name)) for one in head)}

    def compact(batch: Any) -> Any:
        columns = zip(batch.column_names, batch.columns, strict=True)
        return pa.record_batch(
            {name: own.dictionary_encode() if name in repeating else own for name, own in columns}
        )

    with open_json(path) as file:
        data = file.getvalue() if isinstance(file, io.BytesIO) else path
    try:
        # Arrow would turn texts that look like dates into timestamps.
        schema = pa.schema([(name, pa.large_string()) for name in texts])
        with arrow.open_input(data) as file:
            options = arrow_json.ParseOptions(explicit_schema=schema)
            batches = arrow_json.open_json(file, parse_options=options)
            table = pa.Table.from_batches(list(map(compact, batches)))
        table.validate(full=True)
    except (pa.ArrowException, ValueError):
        return None
    floats = (column for column in table.columns if pa.types.is_floating(column.type))
    if any((pc.max(pc.abs(column)).as_py() or 0) >= _INEXACT for column in floats):
        return None
    return table.select(list(dict.fromkeys([*fields, *table.column_names])))


def _decode_lines(path: Path) -> Iterator[Any]:
    with open_json(path) as file:
        for number, line in enumerate(iter(partial(file.readline, limits.DOCUMENT_BYTES), b""), 1):
            try:
                if not line.isspace():
                    yield _decode(line)
            except InputError as error:
                raise InputError(f"line {number:,}: {error}") from None


def _decode(data: bytes) -> Any:
    try:
        return decode(_JSON, data)
    except (InputError, msgspec.ValidationError) as error:
        try:
            # Python's own module takes the NaN that it writes for a missing value of pandas.
            return json.loads(data)
        except (ValueError, RecursionError):
            raise InputError(str(error)) from None


def _from_arrow(table: Any) -> _Records:
    return _Records(table.column_names, lambda _: list(table.columns))


def _from_records(records: Sequence[Any]) -> _Records:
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
    return _Records(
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
