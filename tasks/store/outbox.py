"""Announcements, written in the transaction that they tell of and published after it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from pydantic import TypeAdapter
from pydantic_core import to_json
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from schemas.events import Announcement
from tasks.store.clock import NOW
from tasks.store.database import Database
from tasks.store.tables import deliveries, outbox

ANNOUNCEMENT: TypeAdapter[Announcement] = TypeAdapter(Announcement)

_NEVER_TAKEN = 0

_ADD = insert(outbox).values(leased_until=_NEVER_TAKEN).inline()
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


def announce(connection: Connection, contract: type[Announcement], **fields: Any) -> None:
    """Add an announcement to the outbox, in the transaction that it tells of."""
    announcement = contract(id=uuid4().hex, occurred_at=datetime.now(UTC), **fields)
    connection.execute(_ADD, {"key": announcement.id, "body": to_json(announcement)})


class Outbox:
    """Announcements that are not yet known to be on the results stream."""

    def __init__(self, database: Database, lease_seconds: float) -> None:
        self._database = database
        self._lease_seconds = lease_seconds

    def take(self, limit: int = 100, receivers: Sequence[str] = ()) -> list[Announcement]:
        """Lease the oldest announcements. Unless they are settled in time, they come again.

        The first time that one is taken, a delivery of it is queued for each of `receivers`.
        """
        if self._database.row(_ANY_FREE) is None:
            return []
        with self._database.transaction() as connection:
            leases = dict(connection.execute(_BATCH, {"most": limit}).all())
            leasing = {"ids": list(leases), "seconds": self._lease_seconds}
            rows = sorted(connection.execute(_LEASE, leasing))
            new = [body for id_, body in rows if leases[id_] == _NEVER_TAKEN]
            if due := [{"receiver": name, "body": body} for body in new for name in receivers]:
                connection.execute(_DELIVER, due)
        return [ANNOUNCEMENT.validate_json(body) for _, body in rows]

    def settle(self, announcements: Sequence[Announcement]) -> None:
        """Forget announcements that are on the stream now."""
        if announcements:
            with self._database.transaction() as connection:
                connection.execute(_SETTLE, {"keys": [each.id for each in announcements]})
