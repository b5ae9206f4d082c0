"""Adding many rows with few statements."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from msgspec import json
from sqlalchemy import Connection, Table, TextClause, insert, text

from tasks.store.tables import AnyText, storable

# Between two statements, a transaction must not seem idle for long.
_ROWS_AT_ONCE = 5000

Rows = Sequence[Mapping[str, Any]]


def add_rows(connection: Connection, by_table: Mapping[Table, Rows]) -> None:
    """Insert rows of numbers and text. The rows of one table all have the same columns."""
    for first in range(0, max(map(len, by_table.values())), _ROWS_AT_ONCE):
        batches = {
            table: batch
            for table, rows in by_table.items()
            if (batch := rows[first : first + _ROWS_AT_ONCE])
        }
        if connection.dialect.name == "sqlite":
            for table, batch in batches.items():
                connection.execute(insert(table), batch)
        else:
            values = {table.name: _as_json(table, batch) for table, batch in batches.items()}
            connection.execute(_insert_from_json(*values), values)


@cache
def _insert_from_json(*tables: str) -> TextClause:
    """One statement for all the tables, with a JSON parameter named after each.

    That costs PostgreSQL's driver far less than a parameter for each value.
    """
    inserts = (
        f"into_{table} AS (INSERT INTO {table} SELECT * FROM "
        f"json_populate_recordset(NULL::{table}, CAST(:{table} AS json)))"
        for table in tables
    )
    return text(f"WITH {', '.join(inserts)} SELECT")


def _as_json(table: Table, rows: Rows) -> str:
    # Nearly always, no text needs escaping.
    with suppress(UnicodeEncodeError):
        if rb"\u0000" not in (encoded := json.encode(rows)):
            return encoded.decode()
    texts = [column.name for column in table.c if isinstance(column.type, AnyText)]
    escaped = [{**row, **{name: storable(row[name]) for name in texts}} for row in rows]
    return json.encode(escaped).decode()
