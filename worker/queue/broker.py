"""Finding Redis and talking to it."""

from typing import NamedTuple

from redis import Redis, ResponseError
from redis.backoff import NoBackoff
from redis.retry import Retry

from labelscore.errors import InputError, OutageError
from schemas.settings import Settings
from worker.queue import keys
from worker.queue.address import read_address

TIMEOUT_SECONDS = 5


class Depth(NamedTuple):
    # Events that are not jobs yet.
    events: int
    # Messages in Celery's queue.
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
    """A client that fails soon. It repeats no command, since a repeated LPUSH is a second event."""
    try:
        return Redis.from_url(
            redis_url(settings),
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),
            protocol=2,
        )
    except ValueError:
        raise InputError(
            "The setting LABELSCORE_REDIS_URL is wrong. It looks like redis://HOST:6379/0."
        ) from None


def is_too_old(version: str) -> bool:
    """Intake needs BLMOVE, which came with Redis 6.2."""
    return tuple(map(int, version.split(".")[:2])) < (6, 2)


def takes_writes(redis: Redis) -> bool:
    """False if Redis answers but refuses a write, as it does when it is full or a replica."""
    try:
        redis.set(keys.WRITE_CHECK, "", px=1)
    except ResponseError:
        return False
    return True


def queue_depth(redis: Redis) -> Depth:
    # A Redis that is full refuses even a transaction that only reads.
    lengths = redis.pipeline(transaction=False)
    for key in (keys.EVENTS, keys.PROCESSING, keys.TASKS):
        lengths.llen(key)
    events, processing, tasks = lengths.execute()
    return Depth(events + processing, tasks)
