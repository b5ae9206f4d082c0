"""Flat JSON records: a list of them, or one on each line.

Arrow parses records whose fields keep their types. Python takes the rest, and finds any fault.
"""

import io
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from labelscore import limits
from labelscore.errors import InputError
from labelscore.sources.json_text import decode, open_json, read_json
from labelscore.sources.table import arrow
from labelscore.sources.table.grid import HEAD_ROWS, Grid, look_varied
from labelscore.sources.table.records import from_arrow, from_records
from labelscore.sources.unpacking import raise_if_out_of_memory

_JSON: msgspec.json.Decoder[Any] = msgspec.json.Decoder()
_UNPARSED_RECORDS = msgspec.json.Decoder(list[msgspec.Raw])
# From here on, a float cannot tell neighbouring whole numbers apart.
_INEXACT = 2**53
# Arrow takes the fields from its first block of this size.
_BLOCK_BYTES = limits.MIB


def json_grid(path: Path) -> Grid:
    with open_json(path) as file:
        if file.read(limits.MIB).lstrip().startswith(b"["):
            return _list_grid(read_json(path))
        head = list(islice(_decode_lines(file), HEAD_ROWS))
        table = _parse_lines(file.getvalue() if isinstance(file, io.BytesIO) else path, head)
        return from_records(list(_decode_lines(file))) if table is None else from_arrow(table)


def _list_grid(data: bytes) -> Grid:
    with suppress(msgspec.DecodeError, RecursionError):
        # A line break in JSON is only ever space, so the records can be put one on each line.
        records = _UNPARSED_RECORDS.decode(data.replace(b"\n", b" ").replace(b"\r", b" "))
        head = [_decode(bytes(record)) for record in records[:HEAD_ROWS]]
        lines = io.BytesIO()
        lines.writelines(part for record in records for part in (record, b"\n"))
        if (table := _parse_lines(lines.getvalue(), head)) is not None:
            return from_arrow(table)
    return from_records(_decode(data))


def _parse_lines(data: Path | bytes, head: list[Any]) -> Any:
    """JSON Lines that start with these records as an Arrow table, or None if it cannot be one."""
    if not all(isinstance(record, dict) for record in head):
        return None
    fields = {name: value for record in head for name, value in record.items()}
    texts = [name for name, value in fields.items() if isinstance(value, str)]
    repeating = {name for name in texts if not look_varied(str(one.get(name)) for one in head)}

    def compact(batch: Any) -> Any:
        columns = zip(batch.column_names, batch.columns, strict=True)
        return pa.record_batch(
            {name: own.dictionary_encode() if name in repeating else own for name, own in columns}
        )

    try:
        if _is_sparse(data):
            return None
        # Arrow would turn texts that look like dates into timestamps.
        schema = pa.schema([(name, pa.large_string()) for name in texts])
        with arrow.open_input(data) as file:
            options = arrow_json.ParseOptions(explicit_schema=schema)
            batches = arrow_json.open_json(
                file, arrow_json.ReadOptions(block_size=_BLOCK_BYTES), options
            )
            table = pa.Table.from_batches(list(map(compact, batches)))
        table.validate(full=True)
    except (pa.ArrowException, ValueError, RecursionError, InputError) as error:
        raise_if_out_of_memory(error)
        return None
    floats = (column for column in table.columns if pa.types.is_floating(column.type))
    if any((pc.max(pc.abs(column)).as_py() or 0) >= _INEXACT for column in floats):
        return None
    return table.select(list(dict.fromkeys([*fields, *table.column_names])))


def _is_sparse(data: Path | bytes) -> bool:
    """Whether the objects have such different fields that Arrow's table would be mostly gaps."""
    with data.open("rb") if isinstance(data, Path) else io.BytesIO(data) as file:
        # A record that is cut off here would be too long for Arrow as well.
        start = file.read(_BLOCK_BYTES) + file.readline(2 * _BLOCK_BYTES)
        try:
            records = _JSON.decode_lines(start)
        except (ValueError, RecursionError):
            records = list(_decode_lines(io.BytesIO(start)))
        if (fields := _count_fields(records)) <= arrow.FEW_FIELDS:
            return False
        chunks = chain([start], iter(partial(file.read, _BLOCK_BYTES), b""))
        objects = sum(chunk.count(b"{") for chunk in chunks)
        return fields * objects > max(limits.TABLE_CELLS, file.tell())


def _count_fields(values: list[Any]) -> int:
    """The different fields of the objects among these values, at every depth."""
    if {dict, list}.isdisjoint(map(type, values)):
        return 0
    by_name: defaultdict[str, list[Any]] = defaultdict(list)
    items = []
    for value in values:
        if isinstance(value, dict):
            for name, inner in value.items():
                by_name[name].append(inner)
        elif isinstance(value, list):
            items += value
    return len(by_name) + sum(map(_count_fields, [items, *by_name.values()]))


def _decode_lines(file: BinaryIO) -> Iterator[Any]:
    file.seek(0)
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
