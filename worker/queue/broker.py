"""Finding Redis and talking to it."""

from typing import NamedTuple

from redis import ConnectionPool, Redis

from labelscore.errors import OutageError
from schemas.settings import Settings
from tasks.redis_url import client_options
from worker.queue import keys
from worker.queue.address import read_address


class Depth(NamedTuple):
    """How much is waiting in Redis."""

    # These events are not jobs yet.
    events: int
    # These are the messages in Celery's queue.
    tasks: int


def redis_url(settings: Settings) -> str:
    """The configured Redis, else the embedded broker that is running on this home folder."""
    if settings.redis_url:
        return settings.redis_url.get_secret_value()
    if address := read_address(settings.home):
        return address
    raise OutageError(
        f"No broker is running on {settings.home}. "
        "Start one with `labelscore up`, or set LABELSCORE_REDIS_URL."
    )


def connect(settings: Settings) -> Redis:
    """A client that fails within seconds and repeats no command. It connects at its first use."""
    return Redis.from_pool(ConnectionPool(**client_options(redis_url(settings))))


def is_too_old(version: str) -> bool:
    """Whether a Redis version lacks BLMOVE, which intake needs and which came with 6.2."""
    return tuple(map(int, version.split(".")[:2])) < (6, 2)


def check_writable(redis: Redis) -> None:
    """Raise `ResponseError` if Redis refuses a write, as it does when it is full or a replica."""
    redis.set(keys.SCRATCH, "", px=1)


def queue_depth(redis: Redis) -> Depth:
    """Count the events and the Celery messages that wait in Redis."""
    # A Redis that is full refuses even a transaction that only reads.
    lengths = redis.pipeline(transaction=False)
    for key in (keys.EVENTS, keys.PROCESSING, keys.TASKS):
        lengths.llen(key)
    events, processing, tasks = lengths.execute()
    return Depth(events + processing, tasks)
