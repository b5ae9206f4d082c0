"""Announcements on their way to receivers, such as a webhook. Each has a queue of its own."""

from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection, Delete, Update, bindparam, delete, func, select, update

from schemas.events import Announcement
from schemas.jobs import FailedDelivery
from schemas.settings import Settings
from tasks.store.causes import without_label_text
from tasks.store.clock import NOW, as_datetime, backoff
from tasks.store.database import LARGEST_ID, AnyRow, Database, paged
from tasks.store.errors import NotFoundError
from tasks.store.outbox import withdraw
from tasks.store.tables import deliveries, receiver_pauses
from tasks.store.transitions import shown_error

_LEASE_SECONDS = 120
_LONGEST_DELAY_SECONDS = 3600
# With the default first delay, these span about 20 hours.
_MOST_ATTEMPTS = 30
# A receiver that asks for a longer pause is asked again after this long.
_LONGEST_PAUSE_SECONDS = 24 * 3600

_GONE = (
    "The receiver has said that it is gone, so its announcements are held back. "
    "Retry any one of them to send them all again, or give the receiver a new address."
)
_PAUSED = "The receiver has asked for a pause."

_ANNOUNCEMENT: TypeAdapter[Announcement] = TypeAdapter(Announcement)
_DELIVERY = deliveries.c.id == bindparam("delivery")
_IN_FORCE = receiver_pauses.c.until.is_(None) | (receiver_pauses.c.until > NOW)
_ITS_PAUSE = (receiver_pauses.c.receiver == deliveries.c.receiver) & _IN_FORCE
_IS_PAUSED = receiver_pauses.c.receiver.is_not(None)
# Those that a pause holds back are among these, so that no pause goes unseen.
_FAILED = (
    select(deliveries, _IS_PAUSED.label("is_paused"), receiver_pauses.c.until)
    .outerjoin_from(deliveries, receiver_pauses, _ITS_PAUSE)
    .where(deliveries.c.error.is_not(None) | _IS_PAUSED)
)
_PAUSE_OF = select(receiver_pauses.c.address).where(
    receiver_pauses.c.receiver == bindparam("to"), _IN_FORCE
)
_RESUME = delete(receiver_pauses).where(receiver_pauses.c.receiver == bindparam("to"))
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
    .returning(*deliveries.c["id", "body", "attempts"])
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
    """One announcement on its way to one receiver."""

    id: int
    announcement: Announcement
    # This one included.
    attempts: int


class Pause(NamedTuple):
    """A receiver's request to be sent nothing for a while."""

    # If it does not say how long, the pause lasts until the failed delivery's next attempt.
    seconds: float | None = None
    # It wants no more announcements, so the pause lasts until an operator ends it.
    is_gone: bool = False


class Deliveries:
    """The queue of deliveries, which `Outbox.take` fills. Each is retried until it is given up."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._first_delay = settings.retry_delay_seconds

    def take(self, receiver: str, address: str = "") -> Delivery | None:
        """Lease the receiver's next due delivery. With no report on it, it is given out again.

        `address` is a digest of the receiver's. A pause that another address asked for is ended.
        """
        if (paused_address := self._database.value(_PAUSE_OF, to=receiver)) is not None:
            if paused_address == address:
                return None
            self._database.write(_RESUME, to=receiver)
        # Looking first spares SQLite a write lock each time that nothing is due.
        if self._database.row(_NEXT, to=receiver) is None:
            return None
        row = self._database.row(_TAKE, to=receiver)
        if row is None:
            return None
        # An earlier release queued a dead job's announcement with its error.
        announcement = without_label_text(_ANNOUNCEMENT.validate_json(row.body))
        return Delivery(row.id, announcement, row.attempts)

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

    def pause(self, receiver: str, address: str, pause: Pause, attempts: int) -> None:
        """Hold back all of a receiver's deliveries, after one has failed so many `attempts`."""
        seconds = pause.seconds or backoff(attempts, self._first_delay, _LONGEST_DELAY_SECONDS)
        until = None if pause.is_gone else NOW + min(seconds, _LONGEST_PAUSE_SECONDS)
        row = {"address": address, "until": until}
        add = self._database.upsert(receiver_pauses).values(receiver=receiver, **row)
        # Two workers may each get an answer at once. The longer pause holds.
        is_longer = add.excluded.until.is_(None) | (add.excluded.until > receiver_pauses.c.until)
        self._database.write(
            add.on_conflict_do_update(index_elements=["receiver"], set_=row, where=is_longer)
        )

    def failed(self, limit: int | None = None, offset: int = 0) -> list[FailedDelivery]:
        """The deliveries whose last attempt failed or whose receiver is paused, newest first."""
        query = paged(_FAILED.order_by(deliveries.c.id.desc()), limit, offset)
        return [_failed_of(row) for row in self._database.rows(query)]

    def count_failed(self) -> int:
        """Count the deliveries that `failed` lists."""
        return int(self._database.value(_FAILED.with_only_columns(func.count())))

    def retry(self, delivery_id: int) -> None:
        """Make a delivery due now, with a fresh allowance of attempts, and resume its receiver."""
        receiver = self._change(update(deliveries).values(attempts=0, due_at=NOW), delivery_id)
        self._database.write(_RESUME, to=receiver)

    def discard(self, delivery_id: int) -> None:
        """Give a delivery up for good."""
        self._change(delete(deliveries), delivery_id)

    def _change(self, statement: Update | Delete, delivery_id: int) -> str:
        """Run the statement on one delivery, and give its receiver."""
        chosen = statement.where(_DELIVERY).returning(deliveries.c.receiver)
        if 0 < delivery_id <= LARGEST_ID and (
            row := self._database.row(chosen, delivery=delivery_id)
        ):
            return str(row.receiver)
        raise NotFoundError(f"Delivery {delivery_id} has been delivered or discarded.")


def _failed_of(row: AnyRow) -> FailedDelivery:
    announcement = _ANNOUNCEMENT.validate_json(row.body)
    reasons, due_at = [row.error] if row.error else [], row.due_at
    if row.is_paused:
        reasons.append(_PAUSED if row.until else _GONE)
        due_at = due_at and row.until and max(due_at, row.until)
    return FailedDelivery(
        id=row.id,
        receiver=row.receiver,
        type=announcement.type,
        project_id=announcement.project_id,
        attempts=row.attempts,
        error=" ".join(reasons),
        created_at=as_datetime(row.created_at),
        due_at=as_datetime(due_at),
    )
