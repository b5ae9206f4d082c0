"""A transactional outbox for the results stream.

An entry is an announcement, or the erasure of a deleted project's earlier ones. It is written in
the transaction that it reports, and published after the commit.
"""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal
from uuid import uuid4

from pydantic import TypeAdapter
from pydantic_core import to_json
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from labelscore.models.contract import Contract
from schemas.events import Announcement
from tasks.store.bulk import Rows, execute_for_each
from tasks.store.causes import without_label_text
from tasks.store.clock import NOW
from tasks.store.database import Database
from tasks.store.tables import deliveries, outbox


class Erasure(Contract):
    """A project was deleted, so its announcements until then must leave the stream."""

    type: Literal["erasure"] = "erasure"
    id: str
    occurred_at: datetime
    # The project's id may be its name, so only its `project_digest` is kept.
    project: str

    @classmethod
    def of(cls, project_id: str) -> "Erasure":
        """Make the erasure of all of a project's announcements until now."""
        now = datetime.now(UTC)
        return cls(id=uuid4().hex, occurred_at=now, project=project_digest(project_id))


Entry = Announcement | Erasure

_ENTRY: TypeAdapter[Entry] = TypeAdapter(Entry)
_NEVER_TAKEN = 0

_ADD = insert(outbox).inline()
_FREE = (
    select(outbox.c.id, outbox.c.leased_until)
    .where(outbox.c.leased_until < NOW)
    .order_by(outbox.c.id)
)
_ANY_FREE = _FREE.limit(1)
_BATCH = _FREE.limit(bindparam("most")).with_for_update(skip_locked=True)
_LEASE = (
    update(outbox)
    .where(outbox.c.id.in_(bindparam("ids", expanding=True)))
    .values(leased_until=NOW + bindparam("seconds"))
    .returning(outbox.c.id, outbox.c.body)
)
_DELIVER = insert(deliveries).values(attempts=0, created_at=NOW, due_at=NOW)
_SETTLE = delete(outbox).where(outbox.c.key.in_(bindparam("keys", expanding=True)))


def announce(connection: Connection, contract: type[Announcement], fields: Rows) -> None:
    """Add an announcement for each set of fields, in the transaction that they tell of."""
    now = datetime.now(UTC)
    made = (contract(id=uuid4().hex, occurred_at=now, **own) for own in fields)
    execute_for_each(connection, _ADD, (_row(one, one.project_id, _NEVER_TAKEN) for one in made))


def withdraw(connection: Connection, project_id: str) -> None:
    """Delete a project's unpublished announcements, and have its published ones erased."""
    its_own = delete(outbox).where(outbox.c.project_id == project_id)
    leases = connection.scalars(its_own.returning(outbox.c.leased_until)).all()
    # One that is leased may be on its way to the stream, so the erasure waits for the lease.
    connection.execute(_ADD, _row(Erasure.of(project_id), None, max(leases, default=_NEVER_TAKEN)))


def project_digest(project_id: str) -> str:
    """Hash a project's id, so that an `Erasure` can refer to it without naming it."""
    return hashlib.sha256(project_id.encode()).hexdigest()


def _row(entry: Entry, project_id: str | None, free_at: float) -> dict[str, Any]:
    body = to_json(entry)
    return {"key": entry.id, "body": body, "project_id": project_id, "leased_until": free_at}


class Outbox:
    """Announcements and erasures that are not yet known to have reached the results stream."""

    def __init__(self, database: Database, lease_seconds: float) -> None:
        self._database = database
        self._lease_seconds = lease_seconds

    def take(self, limit: int = 100, receivers: Sequence[str] = ()) -> list[Entry]:
        """Lease the oldest entries. Unless they are settled in time, they come again.

        When an announcement is first taken, a delivery of it is queued for each of `receivers`.
        """
        if self._database.row(_ANY_FREE) is None:
            return []
        with self._database.transaction() as connection:
            leases = dict(connection.execute(_BATCH, {"most": limit}).all())
            leasing = {"ids": list(leases), "seconds": self._lease_seconds}
            rows = sorted(connection.execute(_LEASE, leasing))
            entries = [_ENTRY.validate_json(row.body) for row in rows]
            due = [
                {
                    "receiver": name,
                    "project_id": entry.project_id,
                    "body": to_json(without_label_text(entry)),
                }
                for row, entry in zip(rows, entries, strict=True)
                if leases[row.id] == _NEVER_TAKEN and not isinstance(entry, Erasure)
                for name in receivers
            ]
            if due:
                connection.execute(_DELIVER, due)
        return entries

    def settle(self, entries: Sequence[Entry]) -> None:
        """Forget entries that have reached the stream."""
        if entries:
            self._database.write(_SETTLE, keys=[each.id for each in entries])
