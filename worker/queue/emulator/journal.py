"""The emulator's file: the commands that rebuild its data, as in Redis's append-only file."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from labelscore.errors import OutageError
from labelscore.limits import MIB

# A command's name and its arguments.
Command = list[bytes]

# SQLite makes each write whole and durable. The lock keeps out an emulator that has not died yet.
_SETUP = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS commands (position INTEGER PRIMARY KEY, command BLOB NOT NULL);
"""
_SMALLEST_REWRITE_BYTES = MIB


class Journal:
    """What a method has written is on disk when it returns. One thread may use it at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._bytes = self._rewritten_bytes = 0
        with self._outages():
            self._database = sqlite3.connect(path, check_same_thread=False)
            self._database.executescript(_SETUP)

    @property
    def is_overgrown(self) -> bool:
        """Whether it has doubled since it was rewritten, so that much of it may be outdated."""
        return self._bytes > max(2 * self._rewritten_bytes, _SMALLEST_REWRITE_BYTES)

    def read(self) -> Iterator[Command]:
        """The commands, oldest first."""
        with self._outages():
            for (data,) in self._database.execute("SELECT command FROM commands ORDER BY position"):
                self._bytes += len(data)
                yield msgspec.msgpack.decode(data)

    def append(self, commands: Iterable[Command]) -> None:
        """Add all of these commands, or none."""
        with self._outages(), self._database:
            self._insert(commands)

    def rewrite(self, commands: Iterable[Command]) -> None:
        """Replace all the commands, and leave no trace of the old ones in the files."""
        with self._outages():
            with self._database:
                self._database.execute("DELETE FROM commands")
                self._bytes = 0
                self._insert(commands)
            self._rewritten_bytes = self._bytes
            self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._database.close()

    def _insert(self, commands: Iterable[Command]) -> None:
        for data in map(msgspec.msgpack.encode, commands):
            self._database.execute("INSERT INTO commands (command) VALUES (?)", [data])
            self._bytes += len(data)

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise OutageError(f"The broker cannot use {self._path}: {error}.") from None
