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
    """Push an event onto the Redis list, as any other producer would."""
    try:
        redis.lpush(keys.EVENTS, event.to_bytes())
    except RedisError as error:
        raise OutageError(f"Redis did not confirm the event: {error}") from error


def submit(settings: Settings, store: "Store", body: bytes) -> "Accepted":
    """Commit an event straight to the ledger. It needs no Redis to succeed."""
    accepted = store.inbox.accept(body)
    if accepted.new and accepted.state == "queued":
        wake_workers(settings)
    return accepted


def wake_workers(settings: Settings, jobs: int = 1) -> None:
    """Tell Celery that jobs are due. If Redis is down, the sweeper tells it later."""
    # Imported here, so that `notify` starts without Celery.
    from tasks.celery import send_tasks

    if jobs > 0:
        with suppress(OutageError):
            send_tasks(redis_url(settings), jobs)
