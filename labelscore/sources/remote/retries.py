"""Asking a server again after a fault that may pass. The client and the fetchers share this."""

import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import count
from typing import TypeVar

from labelscore.errors import OutageError

T = TypeVar("T")

# S3 and STS answer most of these with 400, the status of a request that is wrong for good.
AWS_BUSY_CODES = frozenset(
    {
        "BandwidthLimitExceeded",
        "IDPCommunicationError",
        "OperationAborted",
        "PriorRequestNotComplete",
        "RequestLimitExceeded",
        "RequestThrottled",
        "RequestTimeout",
        "RequestTimeoutException",
        "SlowDown",
        "Throttling",
        "ThrottlingException",
        "TooManyRequestsException",
    }
)

_FIRST_PAUSE_SECONDS = 0.1
_GROWTH = 1.5


class RetryLaterError(OutageError):
    """The same request may succeed soon. `seconds` is how long the server asks to wait."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


class Backoff:
    """Pauses that grow longer, until `deadline`, which is a time of `time.monotonic`."""

    def __init__(self, deadline: float, longest: float = 5) -> None:
        self._deadline = deadline
        self._longest = longest
        self._pause = _FIRST_PAUSE_SECONDS

    def wait(self, at_least: float = 0) -> bool:
        """Sleep, or return False at once if there is no time left for a pause of `at_least`."""
        left = self._deadline - time.monotonic()
        if left <= at_least:
            return False
        time.sleep(min(max(self._pause, at_least), left))
        self._pause = min(self._pause * _GROWTH, self._longest)
        return True


def retry(
    call: Callable[[], T],
    deadline: float,
    *,
    on: type[OutageError] = RetryLaterError,
    attempts: int | None = None,
) -> T:
    """Repeat a call while it raises `on`, and heed the wait that the server asks for.

    The last error is raised after `attempts` calls, or once the next would start past `deadline`.
    """
    backoff, made = Backoff(deadline), count(1)
    while True:
        try:
            return call()
        except on as error:
            asked = error.seconds if isinstance(error, RetryLaterError) else 0
            if next(made) == attempts or not backoff.wait(asked):
                raise


def retry_after(header: str | None) -> float:
    """Read a `Retry-After` header, a number or a date, as seconds. Anything else gives 0."""
    value = (header or "").strip()
    with suppress(ValueError, OverflowError):
        if value.replace(".", "", 1).isdecimal():
            return float(value)
        return max(0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0
