"""What a worker checks before it starts its processes, so that it either works or refuses."""

import time
from contextlib import suppress
from secrets import token_hex
from typing import Any, cast

import structlog
from redis import Redis, RedisError, ResponseError
from redis.exceptions import (
    AskError,
    ClusterCrossSlotError,
    ClusterError,
    NoPermissionError,
    OutOfMemoryError,
)

from labelscore.errors import InputError, OutageError
from schemas.settings import Settings
from worker.queue import keys
from worker.queue.announcements.receivers import configured_receivers
from worker.queue.broker import connect, is_too_old
from worker.runtime.outages import RETRY_SECONDS, Outages

_PATIENCE_SECONDS = 20

# Every command that a worker sends to Redis. {a} and {b} are scratch keys.
_COMMANDS = (
    "EVAL return 2 {a} {b}",
    "SCRIPT LOAD return",
    *("LPUSH {a} 1 2 3 4", "LLEN {a}", "LINDEX {a} 0", "LMOVE {a} {b} RIGHT LEFT"),
    *("BLMOVE {a} {b} RIGHT LEFT 1", "BRPOP {a} 1", "RPOP {a}", "DEL {a} {b}"),
    *("SET {a} 1", "GET {a}", "HSET {b} tag 1", "HGET {b} tag", "DEL {a} {b}"),
    *("SADD {a} 1", "SMEMBERS {a}", "EXISTS {a}", "XADD {b} * type check"),
)
_NO_CLUSTER = (
    "This Redis is in cluster mode, which Celery cannot use. "
    "Set LABELSCORE_REDIS_URL to a Redis with cluster mode disabled. It may have replicas."
)

log = structlog.get_logger()


def wait_for_services(settings: Settings) -> None:
    """Migrate the database and reach Redis. They may be starting too, or a setting may be wrong."""
    if not settings.source_root.is_dir():
        raise InputError(
            f"The setting LABELSCORE_SOURCE_ROOT is wrong: {settings.source_root} is not a folder."
        )
    configured_receivers(settings)
    outages = Outages("starting")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with outages:
            return _check_services(settings)
        time.sleep(RETRY_SECONDS)
    return _check_services(settings)


def _check_services(settings: Settings) -> None:
    # Imported here, so that the embedded broker is starting meanwhile.
    from tasks.store.store import Store

    Store.open(settings).close()
    try:
        with connect(settings) as redis:
            redis.ping()
            if settings.redis_url:
                # Some hosts do not allow INFO.
                with suppress(ResponseError):
                    _check_configuration(cast(dict[str, Any], redis.info()))
                _rehearse_commands(redis)
    except NoPermissionError as error:
        raise InputError(
            f"Redis refuses this user: {str(error).rstrip('.')}. "
            "Give it the ACL rules `~labelscore:* +@all -@dangerous`."
        ) from None
    except (AskError, ClusterCrossSlotError, ClusterError):
        raise InputError(_NO_CLUSTER) from None
    except RedisError as error:
        raise OutageError(f"Redis is unavailable: {error}") from error


def _check_configuration(info: dict[str, Any]) -> None:
    version = str(info.get("redis_version", ""))
    if version and is_too_old(version):
        raise InputError(f"This Redis is version {version}. labelscore needs 6.2 or newer.")
    if info.get("cluster_enabled"):
        raise InputError(_NO_CLUSTER)
    if info.get("aof_enabled") == 0:
        log.warning("Redis may lose waiting events if it restarts. Set `appendonly yes`.")
    if str(info.get("maxmemory_policy")).startswith("allkeys"):
        log.warning("Redis may evict waiting events. Set `maxmemory-policy noeviction`.")


def _rehearse_commands(redis: Redis) -> None:
    """Try each command once. An ACL or a cluster lets PING through and then refuses the work."""
    a, b = (f"{keys.SCRATCH}:{token_hex(8)}" for _ in range(2))
    try:
        # A Redis that is full must pass, since only a worker can empty it.
        with suppress(OutOfMemoryError):
            for command in _COMMANDS:
                redis.execute_command(*command.format(a=a, b=b).split())  # type: ignore[no-untyped-call]
            transaction = redis.pipeline()
            transaction.exists(a)
            transaction.execute()
    finally:
        with suppress(RedisError):
            redis.delete(a, b)
