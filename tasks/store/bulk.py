"""Writing many rows with few statements."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from operator import itemgetter
from typing import Any

from msgspec import json
from sqlalchemy import Connection, Executable, Table, TextClause, text

from tasks.store.tables import AnyText, storable

# Between two statements, a transaction must not seem idle for long.
_ROWS_AT_ONCE = 5000

Rows = Sequence[Mapping[str, Any]]


def execute_for_each(
    connection: Connection, statement: Executable, rows: Iterable[Mapping[str, Any]]
) -> None:
    """Run a statement for each row, if there is any. Rows with the same keys go in one call."""
    alike = defaultdict(list)
    for row in rows:
        alike[tuple(row)].append(row)
    for some in alike.values():
        connection.execute(statement, some)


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
                _insert_in_sqlite(connection, table, batch)
        else:
            values = {table.name: _as_json(table, batch) for table, batch in batches.items()}
            connection.execute(_insert_from_json(*values), values)


def _insert_in_sqlite(connection: Connection, table: Table, rows: Rows) -> None:
    """Hand the rows straight to the driver. SQLAlchemy would take longer over them than SQLite."""
    names = list(rows[0])
    statement = (
        f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
    )
    rows = rows if _plain_json(rows) else _escaped(table, rows)
    connection.exec_driver_sql(statement, list(map(itemgetter(*names), rows)))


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
    return (_plain_json(rows) or json.encode(_escaped(table, rows))).decode()


def _plain_json(rows: Rows) -> bytes | None:
    """Encode the rows, unless some text needs escaping. That is the quickest way to find out."""
    with suppress(UnicodeEncodeError):
        if rb"\u0000" not in (encoded := json.encode(rows)):
            return encoded
    return None


def _escaped(table: Table, rows: Rows) -> Rows:
    texts = [column.name for column in table.c if isinstance(column.type, AnyText)]
    return [{**row, **{name: storable(row[name]) for name in texts}} for row in rows]
