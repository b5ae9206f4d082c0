"""Waiting out Redis and the database."""

from types import TracebackType

import structlog
from redis import RedisError

from labelscore.errors import OutageError

RETRY_SECONDS = 0.5

log = structlog.get_logger()


class Outages:
    """Swallows an outage in its `with` block, and logs when one begins and when it ends."""

    def __init__(self, activity: str) -> None:
        self._activity = activity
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
        self.ongoing = failed
        return failed
