"""Connections and transactions, alike on SQLite and PostgreSQL."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakSet

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Executable,
    Row,
    Select,
    Table,
    create_engine,
    event,
    exc,
    make_url,
    text,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.pool import ConnectionPoolEntry

from labelscore.errors import InputError, OutageError
from schemas.settings import Settings

AnyRow = Row[*tuple[Any, ...]]

LARGEST_ID = 2**63 - 1

_FILE = "labelscore.db"
_SQLITE_WAIT_SECONDS = 30
# Writers wait while the log is emptied, so that waits no longer than this for readers.
_READERS_MILLISECONDS = 100
# Writers wait for a VACUUM too, which takes well under a second for this much data.
_REWRITTEN_BYTES = 32 * 1024 * 1024
_BYTES_IN_USE = text(
    "SELECT (page_count - freelist_count) * page_size "
    "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)
_SHORTEST_IDLE_SECONDS = 5
# A connection that was used more recently than this is not tested before it is used again.
_TRUSTED_SECONDS = 0.1
# A server that vanishes without a word is noticed within about half a minute.
_POSTGRESQL_DEFAULTS = {
    "application_name": "labelscore",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}

_engines: WeakSet[Engine] = WeakSet()


def _drop_connections(*, close: bool) -> None:
    for engine in list(_engines):
        engine.dispose(close=close)


# They are closed beforehand, since even an unused SQLite connection must not cross a fork.
os.register_at_fork(
    before=lambda: _drop_connections(close=True),
    after_in_child=lambda: _drop_connections(close=False),
)


class Database:
    """Runs statements, and turns every failure of the database itself into an OutageError."""

    def __init__(self, settings: Settings, answer_seconds: float | None = None) -> None:
        self._url = url = _url_of(settings)
        # PostgreSQL has no file.
        self.file = Path(url.database or "") if url.drivername == "sqlite" else None
        self._engine = _sqlite(url) if self.file else _postgresql(url, answer_seconds)
        # SQLite has no row locks: a writer locks the file, and must do so before it reads.
        self._begin = "BEGIN IMMEDIATE" if self.file else _begin_in_postgresql(settings)
        _engines.add(self._engine)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """One transaction. Lock a project before its jobs, or two of them may deadlock."""
        with self._outages(), self._engine.begin() as connection:
            connection.exec_driver_sql(self._begin)
            yield connection

    def rows(self, statement: Executable, **values: object) -> Sequence[AnyRow]:
        """Run one statement by itself."""
        with self._outages(), self._engine.connect() as connection:
            return connection.execute(statement, values).all()

    def write(self, statement: Executable, **values: object) -> int:
        """Commit one statement by itself, and give how many rows it changed."""
        with self._outages(), self._engine.connect() as connection:
            return connection.execute(statement, values).rowcount

    def row(self, statement: Executable, **values: object) -> AnyRow | None:
        """The statement's first row, if it has one."""
        return next(iter(self.rows(statement, **values)), None)

    def value(self, statement: Executable, **values: object) -> Any:
        """The first column of the statement's first row, or None."""
        row = self.row(statement, **values)
        return None if row is None else row[0]

    def upsert(self, table: Table) -> Any:
        """An INSERT that can say what to do on a conflict."""
        if self.file:
            return sqlite.insert(table)
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)

    def empty_log(self) -> bool:
        """Truncate SQLite's write-ahead log, which holds copies of deleted rows.

        The answer is false if a reader or a writer kept it in use.
        """
        if not self.file:
            return True
        with self._outages(), self._engine.connect() as connection:
            run = connection.exec_driver_sql
            # This copies most of the log without holding up any writer.
            run("PRAGMA wal_checkpoint(PASSIVE)").close()
            run(f"PRAGMA busy_timeout = {_READERS_MILLISECONDS}").close()
            try:
                return not run("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                run(f"PRAGMA busy_timeout = {1000 * _SQLITE_WAIT_SECONDS}").close()

    def rewrite_if_small(self) -> None:
        """Run VACUUM on a small SQLite file, which removes stray copies of deleted rows."""
        if self.file and self.value(_BYTES_IN_USE) <= _REWRITTEN_BYTES:
            self.write(text("VACUUM"))

    def close(self) -> None:
        """Close the pool's connections."""
        self._engine.dispose()

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except (exc.IntegrityError, exc.DataError):
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")
            raise OutageError(f"The database {self} is unavailable: {cause}.") from None

    def __str__(self) -> str:
        return str(self.file or f"{self._url.database} at {self._url.host or 'localhost'}")


def paged(
    query: Select[*tuple[Any, ...]], limit: int | None, offset: int
) -> Select[*tuple[Any, ...]]:
    """One page of the query's rows. Numbers too large for SQL are cut down."""
    return query.limit(limit and min(limit, LARGEST_ID)).offset(min(offset, LARGEST_ID))


def _url_of(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.home.absolute() / _FILE))
    try:
        url = make_url(settings.database_url.get_secret_value().strip())
    except (exc.ArgumentError, ValueError):
        url = URL.create("unreadable")
    backend = url.get_backend_name().lower()
    # After a bare @ in the password, the rest of it would be shown as the host.
    if backend in ("postgres", "postgresql") and "@" not in f"{url.host}{url.database}":
        return url.set(drivername="postgresql+psycopg", query=_POSTGRESQL_DEFAULTS | {**url.query})
    if backend == "sqlite" and url.database and url.database != ":memory:":
        return URL.create("sqlite", database=str(Path(url.database).absolute()))
    raise InputError(
        "The setting LABELSCORE_DATABASE_URL is wrong. Give postgresql://USER:PASSWORD@HOST/NAME, "
        "with any @ in the password written as %40, or sqlite:///PATH."
    )


def _engine(url: URL, **options: Any) -> Engine:
    # Transactions are begun by hand, so that a lone statement costs one round trip.
    return create_engine(url, isolation_level="AUTOCOMMIT", hide_parameters=True, **options)


def _sqlite(url: URL) -> Engine:
    engine = _engine(url, connect_args={"timeout": _SQLITE_WAIT_SECONDS}, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")
        # Deleted rows are overwritten with zeros. Only some builds of SQLite do that by default.
        connection.execute("PRAGMA secure_delete = ON")
        # SQLite's own knows only ASCII. A NULL stays NULL.
        connection.create_function(
            "lower", 1, lambda text: text and text.lower(), deterministic=True
        )

    return engine


def _postgresql(url: URL, answer_seconds: float | None) -> Engine:
    engine = _engine(url)
    _check_idle_connections(engine)
    if answer_seconds is not None:
        # It imports psycopg, which SQLite does without.
        from tasks.store.answer_timeout import limit_wait_for_answers

        limit_wait_for_answers(engine, answer_seconds)

    @event.listens_for(engine, "connect", insert=True)
    def prepare(connection: Any, _: object) -> None:
        # A pooler such as PgBouncer makes up the process id that it reports. Behind it, the
        # next transaction may get another server connection, which lacks what was prepared.
        [process] = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
        if process != connection.info.backend_pid:
            connection.prepare_threshold = None
        connection.commit()

    return engine


def _check_idle_connections(engine: Engine) -> None:
    """Replace a connection that broke while it was idle. A busy one is spared the round trip."""

    @event.listens_for(engine, "checkin")
    def note_time(_: object, record: ConnectionPoolEntry) -> None:
        record.info["idle_since"] = time.monotonic()

    @event.listens_for(engine, "checkout")
    def check(connection: Any, record: ConnectionPoolEntry, _: object) -> None:
        now = time.monotonic()
        if now - record.info.pop("idle_since", now) > _TRUSTED_SECONDS:
            try:
                engine.dialect.do_ping(connection)
            except engine.dialect.loaded_dbapi.Error as error:
                raise exc.InvalidatePoolError from error


def _begin_in_postgresql(settings: Settings) -> str:
    """Write a BEGIN with a timeout, so that a frozen worker loses its locks with its lease.

    The limit is set for the one transaction, so that it is safe behind a pooler.
    """
    milliseconds = round(1000 * max(settings.lease_seconds, _SHORTEST_IDLE_SECONDS))
    return (
        "BEGIN ISOLATION LEVEL READ COMMITTED; "
        f"SET LOCAL idle_in_transaction_session_timeout = {milliseconds}"
    )
