"""Adding many rows to a table with few statements."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from msgspec import json
from sqlalchemy import Connection, Table, TextClause, insert, text

from tasks.store.tables import AnyText, storable

# Between two statements, a transaction must not seem idle for long.
_ROWS_AT_ONCE = 5000


def add_rows(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows of numbers and text, which all have the same columns."""
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        batch = rows[first : first + _ROWS_AT_ONCE]
        if connection.dialect.name == "sqlite":
            connection.execute(insert(table), batch)
        else:
            connection.execute(_insert_from_json(table), {"rows": _as_json(table, batch)})


@cache
def _insert_from_json(table: Table) -> TextClause:
    """One JSON parameter costs PostgreSQL's driver far less than a parameter for each value."""
    rows = f"json_populate_recordset(NULL::{table.name}, CAST(:rows AS json))"
    return text(f"INSERT INTO {table.name} SELECT * FROM {rows}")


def _as_json(table: Table, rows: Sequence[Mapping[str, Any]]) -> str:
    # Nearly always, no text needs escaping.
    with suppress(UnicodeEncodeError):
        if rb"\u0000" not in (encoded := json.encode(rows)):
            return encoded.decode()
    texts = [column.name for column in table.c if isinstance(column.type, AnyText)]
    escaped = [{**row, **{name: storable(row[name]) for name in texts}} for row in rows]
    return json.encode(escaped).decode()
