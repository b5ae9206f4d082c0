"""Flat JSON records: a list of them, or one on each line.

Arrow parses records whose fields keep their types. Python takes the rest, and finds any fault.
"""

import io
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from labelscore import limits
from labelscore.errors import InputError
from labelscore.sources.json_text import decode, read_json
from labelscore.sources.table import arrow
from labelscore.sources.table.formats.records import from_arrow, from_records
from labelscore.sources.table.grid import HEAD_ROWS, Grid, look_varied
from labelscore.sources.text import Utf8, json_as_utf8, open_bytes
from labelscore.sources.unpacking import raise_if_out_of_memory

_JSON: msgspec.json.Decoder[Any] = msgspec.json.Decoder()
_UNPARSED_RECORDS = msgspec.json.Decoder(list[msgspec.Raw])
_TYPES = {str: pa.large_string(), float: pa.float64(), int: pa.int64(), bool: pa.bool_()}
# From here on, a float cannot tell neighbouring whole numbers apart.
_INEXACT = 2**53
# The fields and their types are taken from so many bytes at the start.
_SAMPLE_BYTES = limits.MIB


def json_grid(path: Path, *, is_list: bool) -> Grid:
    """Read a file that holds one JSON list of records, or else JSON Lines."""
    if not is_list:
        return lines_grid(json_as_utf8(path))
    data, lines = read_json(path), io.BytesIO()
    with suppress(msgspec.DecodeError, RecursionError):
        # A line break in JSON is only ever space, so the records can be put one on each line.
        records = _UNPARSED_RECORDS.decode(data.replace(b"\n", b" ").replace(b"\r", b" "))
        lines.writelines(part for record in records for part in (record, b"\n"))
    return _parse_lines(lines.getvalue()) or from_records(_decode(data))


def lines_grid(data: Utf8, lines_before: int = 0, rows_before: int = 0) -> Grid:
    """Read JSON Lines. Messages count on from the lines and rows that come before these."""
    with open_bytes(data) as file:
        records = _decode_lines(file, lines_before)
        return _parse_lines(data) or from_records(list(records), rows_before)


def _parse_lines(data: Utf8) -> Grid | None:
    """Parse JSON Lines with Arrow, or give None if that cannot be done exactly."""
    try:
        schema, repeating = _describe(data)
        # Left to find the types itself, Arrow would turn texts that look like dates into dates.
        options = arrow_json.ParseOptions(schema, unexpected_field_behavior="error")
        with arrow.open_input(data) as file:
            batches = arrow_json.open_json(file, parse_options=options)
            table = pa.Table.from_batches([_compact(batch, repeating) for batch in batches])
        table.validate(full=True)
    except (pa.ArrowException, ValueError, RecursionError, InputError) as error:
        raise_if_out_of_memory(error)
        return None
    floats = (column for column in table.columns if pa.types.is_floating(column.type))
    is_exact = all((pc.max(pc.abs(column)).as_py() or 0) < _INEXACT for column in floats)
    return from_arrow(table) if is_exact else None


def _describe(data: Utf8) -> tuple[Any, set[str]]:
    """Infer the schema of the first records, and find the fields that repeat a few texts."""
    with open_bytes(data) as file:
        # A record that is cut off here would be too long for Arrow as well.
        start = file.read(_SAMPLE_BYTES) + file.readline(2 * _SAMPLE_BYTES)
        try:
            records = _JSON.decode_lines(start)
        except ValueError:
            records = list(_decode_lines(io.BytesIO(start)))
        if set(map(type, records)) != {dict}:
            raise ValueError("they are not all objects")
        record = _infer_type(records)
        if (fields := arrow.count_fields(record)) > arrow.FEW_FIELDS:
            chunks = chain([start], iter(partial(file.read, _SAMPLE_BYTES), b""))
            objects = sum(chunk.count(b"{") for chunk in chunks)
            if fields * objects > max(limits.TABLE_CELLS, file.tell()):
                raise ValueError("their fields differ so much that the table would be mostly gaps")
    head = records[:HEAD_ROWS]
    texts = (field.name for field in record if pa.types.is_large_string(field.type))
    repeating = {name for name in texts if not look_varied(str(one.get(name)) for one in head)}
    return pa.schema(record), repeating


def _infer_type(values: list[Any]) -> Any:
    """Find the Arrow type of decoded JSON. pyarrow's own inference would import pandas."""
    values = [value for value in values if value is not None]
    kinds = set(map(type, values))
    if kinds == {dict}:
        by_name = defaultdict(list)
        for name, inner in chain.from_iterable(map(dict.items, values)):
            by_name[name].append(inner)
        return pa.struct({name: _infer_type(own) for name, own in by_name.items()})
    if kinds == {list}:
        return pa.list_(_infer_type(list(chain.from_iterable(values))))
    # Arrow refuses a value that does not fit, as it will where the kinds are mixed.
    return next((type_ for kind, type_ in _TYPES.items() if kind in kinds), pa.null())


def _compact(batch: Any, repeating: set[str]) -> Any:
    columns = zip(batch.column_names, batch.columns, strict=True)
    return pa.record_batch(
        {name: own.dictionary_encode() if name in repeating else own for name, own in columns}
    )


def _decode_lines(file: BinaryIO, lines_before: int = 0) -> Iterator[Any]:
    lines = iter(partial(file.readline, limits.DOCUMENT_BYTES), b"")
    for number, line in enumerate(lines, lines_before + 1):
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
