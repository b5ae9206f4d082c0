"""The database's clock. Leases use it, so the workers' own clocks need not agree."""

import random
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Double
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement


class _Now(FunctionElement[float]):
    type = Double()
    inherit_cache = True


@compiles(_Now, "sqlite")
def _in_sqlite(*_: Any, **__: Any) -> str:
    return "round((julianday('now') - 2440587.5) * 86400, 3)"


@compiles(_Now)
def _in_postgresql(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


# The time in seconds since 1970.
NOW = _Now()
# An event that is dated further ahead than this is taken for a mistake, not for a fast clock.
FUTURE_SECONDS = 15 * 60


def as_datetime(seconds: float | None) -> datetime | None:
    """A time of the database's clock as a date in UTC."""
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def in_utc(time: datetime) -> datetime:
    """A stored time with its zone, which SQLite does not keep."""
    return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)


def backoff(failures: int, first: float, longest: float) -> float:
    """A delay that doubles, with jitter so that the victims of one outage do not return at once."""
    doubled = min(first * 2.0 ** min(failures - 1, 32), max(first, longest))
    return doubled * random.uniform(0.75, 1.25)
