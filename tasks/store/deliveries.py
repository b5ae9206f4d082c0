"""Announcements on their way to receivers, such as a webhook. Each has a queue of its own."""

from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection, Delete, Update, bindparam, delete, func, select, update

from schemas.events import Announcement
from schemas.jobs import FailedDelivery
from schemas.settings import Settings
from tasks.store.clock import NOW, as_datetime, backoff
from tasks.store.database import LARGEST_ID, AnyRow, Database, paged
from tasks.store.errors import NotFoundError
from tasks.store.outbox import withdraw
from tasks.store.tables import deliveries
from tasks.store.transitions import shown_error

_LEASE_SECONDS = 120
_LONGEST_DELAY_SECONDS = 3600
# With the default first delay, these span about 20 hours.
_MOST_ATTEMPTS = 30

_ANNOUNCEMENT: TypeAdapter[Announcement] = TypeAdapter(Announcement)
_DELIVERY = deliveries.c.id == bindparam("delivery")
_HAS_FAILED = deliveries.c.error.is_not(None)
_NEXT = (
    select(deliveries.c.id)
    .where(deliveries.c.receiver == bindparam("to"), deliveries.c.due_at <= NOW)
    .order_by(deliveries.c.due_at, deliveries.c.id)
    .limit(1)
)
_LOCKED_NEXT = _NEXT.with_for_update(skip_locked=True).correlate(None).scalar_subquery()
_TAKE = (
    update(deliveries)
    .where(deliveries.c.id == _LOCKED_NEXT)
    .values(attempts=deliveries.c.attempts + 1, due_at=NOW + _LEASE_SECONDS)
    .returning(deliveries.c.id, deliveries.c.body)
)


def forget_project(connection: Connection, project_id: str) -> None:
    """Tell nobody of a project any more, and have its entries erased from the results stream.

    Call this in the transaction that deletes the project, once its jobs can announce no more.
    """
    # The outbox goes first. That waits for any `Outbox.take` that is making deliveries of its
    # rows, so the second statement finds those too.
    withdraw(connection, project_id)
    connection.execute(delete(deliveries).where(deliveries.c.project_id == project_id))


class Delivery(NamedTuple):
    id: int
    announcement: Announcement


class Deliveries:
    """`Outbox.take` queues them. Each is given out until it succeeds or is given up."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._first_delay = settings.retry_delay_seconds

    def take(self, receiver: str) -> Delivery | None:
        """Lease the receiver's next due delivery. With no report on it, it is given out again."""
        # Looking first spares SQLite a write lock each time that nothing is due.
        if self._database.row(_NEXT, to=receiver) is None:
            return None
        row = self._database.row(_TAKE, to=receiver)
        return None if row is None else Delivery(row.id, _ANNOUNCEMENT.validate_json(row.body))

    def succeed(self, delivery_id: int) -> None:
        """Forget a delivery that its receiver has accepted."""
        self._database.write(delete(deliveries).where(_DELIVERY), delivery=delivery_id)

    def fail(self, delivery_id: int, error: str) -> None:
        """Record why an attempt failed, and set the time of the next unless it was the last."""
        query = select(deliveries.c.attempts).where(_DELIVERY)
        if (attempts := self._database.value(query, delivery=delivery_id)) is None:
            return
        delay = backoff(attempts, self._first_delay, _LONGEST_DELAY_SECONDS)
        due_at = NOW + delay if attempts < _MOST_ATTEMPTS else None
        failed = update(deliveries).where(_DELIVERY).values(error=shown_error(error), due_at=due_at)
        self._database.write(failed, delivery=delivery_id)

    def failed(self, limit: int | None = None, offset: int = 0) -> list[FailedDelivery]:
        """The deliveries whose last attempt failed, newest first."""
        query = select(deliveries).where(_HAS_FAILED).order_by(deliveries.c.id.desc())
        return [_failed_of(row) for row in self._database.rows(paged(query, limit, offset))]

    def count_failed(self) -> int:
        return int(self._database.value(select(func.count()).where(_HAS_FAILED)))

    def retry(self, delivery_id: int) -> None:
        """Make a delivery due now, with a fresh allowance of attempts."""
        self._change(update(deliveries).values(attempts=0, due_at=NOW), delivery_id)

    def discard(self, delivery_id: int) -> None:
        """Give a delivery up for good."""
        self._change(delete(deliveries), delivery_id)

    def _change(self, statement: Update | Delete, delivery_id: int) -> None:
        chosen = statement.where(_DELIVERY)
        if not (
            0 < delivery_id <= LARGEST_ID and self._database.write(chosen, delivery=delivery_id)
        ):
            raise NotFoundError(f"Delivery {delivery_id} has been delivered or discarded.")


def _failed_of(row: AnyRow) -> FailedDelivery:
    announcement = _ANNOUNCEMENT.validate_json(row.body)
    return FailedDelivery(
        id=row.id,
        receiver=row.receiver,
        type=announcement.type,
        project_id=announcement.project_id,
        attempts=row.attempts,
        error=row.error,
        created_at=as_datetime(row.created_at),
        due_at=as_datetime(row.due_at),
    )
