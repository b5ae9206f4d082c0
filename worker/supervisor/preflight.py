"""What a worker checks before it starts its processes."""

import time
from contextlib import suppress
from typing import Any, cast

import structlog
from redis import RedisError, ResponseError

from labelscore.errors import InputError, OutageError
from schemas.settings import Settings
from worker.queue.broker import connect, is_too_old
from worker.runtime.outages import RETRY_SECONDS, Outages

_PATIENCE_SECONDS = 20

log = structlog.get_logger()


def wait_for_services(settings: Settings) -> None:
    """Migrate the database and reach Redis. They may be starting too, or a setting may be wrong."""
    if not settings.source_root.is_dir():
        raise InputError(
            f"The setting LABELSCORE_SOURCE_ROOT is wrong: {settings.source_root} is not a folder."
        )
    outages = Outages("starting")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with outages:
            return _check(settings)
        time.sleep(RETRY_SECONDS)
    return _check(settings)


def _check(settings: Settings) -> None:
    # Here, so that the embedded broker is starting while this is imported.
    from tasks.store.store import Store

    Store.open(settings).close()
    try:
        with connect(settings) as redis:
            redis.ping()
            # Some hosts do not allow INFO.
            with suppress(ResponseError):
                if settings.redis_url:
                    _check_redis(cast(dict[str, Any], redis.info()))
    except RedisError as error:
        raise OutageError(f"Redis is unavailable: {error}") from error


def _check_redis(info: dict[str, Any]) -> None:
    version = str(info.get("redis_version", ""))
    if version and is_too_old(version):
        raise InputError(f"This Redis is version {version}. labelscore needs 6.2 or newer.")
    if info.get("aof_enabled") == 0:
        log.warning("Redis may lose waiting events if it restarts. Set `appendonly yes`.")
    if str(info.get("maxmemory_policy")).startswith("allkeys"):
        log.warning("Redis may evict waiting events. Set `maxmemory-policy noeviction`.")
