"""Waiting out Redis and the database."""

from types import TracebackType

import structlog
from redis import Redis, RedisError

from labelscore.errors import OutageError

RETRY_SECONDS = 0.5

log = structlog.get_logger()


class Outages:
    """Swallows an outage in its `with` block, and logs when one begins and when it ends.

    If `redis` is given, its connections are dropped after an error of its own. They may lead to a
    server that a failover has made a replica, which would refuse writes for ever.
    """

    def __init__(self, activity: str, redis: Redis | None = None) -> None:
        self._activity = activity
        self._redis = redis
        self.ongoing = False

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, _type: object, error: BaseException | None, _traceback: TracebackType | None
    ) -> bool:
        failed = isinstance(error, OutageError | RedisError)
        if failed and not self.ongoing:
            log.warning("waiting out an outage", activity=self._activity, error=str(error))
        elif error is None and self.ongoing:
            log.info("outage over", activity=self._activity)
        if self._redis and isinstance(error, RedisError):
            self._redis.connection_pool.disconnect()
        self.ongoing = failed
        return failed
