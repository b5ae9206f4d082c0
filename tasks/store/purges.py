"""Finishing a deletion: removing its bulk a little at a time, and then the traces in SQLite's log.

A deletion's own transaction only makes uploads and blocks unreachable, and lists them in `purges`.
So it is short, whatever their size. Any process can work off that list, and a row stays in it until
its data is gone from the files, so a purge that is interrupted is finished by the sweeper.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from sqlalchemy import Column, Connection, delete, insert, select

from labelscore.errors import OutageError
from tasks.store.database import AnyRow, Database
from tasks.store.tables import blocks, purges, upload_chunks, uploads

# An upload's chunk is 1 MiB, and most blocks are smaller.
_ROWS_AT_ONCE = 4
_PURGES_AT_ONCE = 500
# A request or a job does this many transactions of a purge, and leaves the rest to the sweeper.
_BRIEF_STEPS = 8
_LONGEST_PAUSE_SECONDS = 1
_READERS_PATIENCE_SECONDS = 10
_LOOK_SECONDS = 0.1

_PENDING = select(purges).order_by(purges.c.id).limit(_PURGES_AT_ONCE)


def purge_log(connection: Connection) -> None:
    """Have what this transaction deletes removed from SQLite's write-ahead log too."""
    connection.execute(insert(purges), {"upload_id": None, "blocks_job_id": None})


def purge_blocks(connection: Connection, job_ids: set[int]) -> None:
    """Have the blocks that these jobs read deleted. No run may use them any more."""
    for job_id in job_ids:
        its_blocks = select(blocks.c.job_id).where(blocks.c.job_id == job_id).limit(1)
        connection.execute(insert(purges).from_select(["blocks_job_id"], its_blocks))


class Purger:
    """Works off the list of purges."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def is_done(self) -> bool:
        """Whether all that was deleted is gone."""
        return self._database.row(_PENDING) is None

    def run(self) -> None:
        """Purge everything. A reader that keeps SQLite's log in use puts off the last step."""
        for _ in self._steps():
            pass

    def run_briefly(self) -> None:
        """Purge what takes only a moment. An outage must not fail the work that came before."""
        with suppress(OutageError):
            for _ in islice(self._steps(), _BRIEF_STEPS):
                pass

    def run_to_the_end(self) -> None:
        """Purge everything, and wait a while for any reader that keeps SQLite's log in use."""
        self.run()
        patient_until = time.monotonic() + _READERS_PATIENCE_SECONDS
        while not self.is_done() and time.monotonic() < patient_until:
            time.sleep(_LOOK_SECONDS)
            self.run()

    def _steps(self) -> Iterator[None]:
        """Purge, and yield after each full batch of rows."""
        while pending := self._database.rows(_PENDING):
            for purge in pending:
                yield from self._delete_bulk(purge)
            if not self._database.empty_log():
                return
            self._database.write(delete(purges).where(purges.c.id.in_([p.id for p in pending])))

    def _delete_bulk(self, purge: AnyRow) -> Iterator[None]:
        if purge.blocks_job_id is not None:
            yield from self._delete_rows(blocks.c.job_id, purge.blocks_job_id)
        if purge.upload_id is not None:
            yield from self._delete_rows(upload_chunks.c.upload_id, purge.upload_id)
            self._database.write(delete(uploads).where(uploads.c.id == purge.upload_id))

    def _delete_rows(self, owner: Column[int], owner_id: int) -> Iterator[None]:
        table = owner.table
        first = select(table.c.position).where(owner == owner_id).limit(_ROWS_AT_ONCE)
        while positions := [row.position for row in self._database.rows(first)]:
            began = time.monotonic()
            self._database.write(
                delete(table).where(owner == owner_id, table.c.position.in_(positions))
            )
            if len(positions) == _ROWS_AT_ONCE:
                if self._database.file:
                    # SQLite's writers poll for its one lock, so they need a gap to find it free.
                    time.sleep(min(time.monotonic() - began, _LONGEST_PAUSE_SECONDS))
                yield
