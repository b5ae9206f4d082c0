"""Putting work on the queue."""

from contextlib import suppress
from typing import TYPE_CHECKING

from redis import Redis, RedisError

from labelscore.errors import OutageError
from schemas.events import Event
from schemas.settings import Settings
from worker.queue import keys
from worker.queue.broker import redis_url

if TYPE_CHECKING:
    from tasks.store.inbox import Accepted
    from tasks.store.store import Store


def send(redis: Redis, event: Event) -> None:
    """What any producer does."""
    try:
        redis.lpush(keys.EVENTS, event.to_bytes())
    except RedisError as error:
        raise OutageError(f"Redis did not confirm the event: {error}") from error


def submit(settings: Settings, store: "Store", body: bytes) -> "Accepted":
    """Commit an event straight to the ledger. It needs no Redis to succeed."""
    accepted = store.inbox.accept(body)
    if accepted.new and accepted.state == "queued":
        nudge(settings)
    return accepted


def nudge(settings: Settings, jobs: int = 1) -> None:
    """Say that jobs are due, if Redis is there to hear it. If not, the sweeper says so later."""
    # Here, so that `notify` does not import Celery.
    from worker.queue.celery_app import send_tasks

    with suppress(OutageError):
        send_tasks(redis_url(settings), jobs)
