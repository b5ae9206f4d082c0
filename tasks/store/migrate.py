"""Bringing the database up to this release, safely when several processes start at once."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, text

from labelscore.errors import InputError, OutageError, quote
from tasks.store.database import Database

# The newest revision in migrations/versions. Knowing it here saves importing Alembic.
HEAD = "0007"
SCRIPTS = Path(__file__).parent / "migrations"

_LOCK = text("SELECT pg_advisory_xact_lock(hashtext('labelscore migration'))")
_REVISION = text("SELECT version_num FROM alembic_version")
_IN_SQLITE = text("SELECT count(*) FROM sqlite_master WHERE name = 'alembic_version'")
_IN_POSTGRESQL = text("SELECT to_regclass('alembic_version') IS NOT NULL")


def bring_up_to_date(database: Database) -> None:
    """Make the tables, or run the migrations that the database has not had."""
    if database.file is None:
        _migrate(database)
        return
    with _alone_in(database.file):
        # SQLite does not wait for its locks to change this, hence the lock on the folder.
        database.value(text("PRAGMA journal_mode = WAL"))
        _migrate(database)


def _migrate(database: Database) -> None:
    is_versioned = database.value(_IN_SQLITE if database.file else _IN_POSTGRESQL)
    revision = database.value(_REVISION) if is_versioned else None
    if revision == HEAD:
        return
    if revision is not None and not (revision.isdigit() and revision < HEAD):
        raise InputError(
            f"The database {database} has the revision {quote(revision)}, and this labelscore "
            f"knows those up to {quote(HEAD)}. A newer release or another program wrote it: "
            "upgrade labelscore, or give it a database of its own."
        )
    with database.transaction() as connection:
        if not database.file:
            # Importing Alembic counts as idle time.
            connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
            connection.execute(_LOCK)
        _upgrade(connection)


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    command.upgrade(config, HEAD)


@contextmanager
def _alone_in(file: Path) -> Iterator[None]:
    """Lock the file's folder. Both are made if need be, for their owner's eyes only."""
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not file.exists():
            file.touch(mode=0o600)
        folder = os.open(file.parent, os.O_RDONLY)
    except OSError as error:
        raise OutageError(
            f"The database {file} cannot be made: {error.strerror}. "
            "Set LABELSCORE_HOME to a folder that you can write to."
        ) from None
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
