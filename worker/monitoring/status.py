"""The one status of the service, from which pages, health checks and metrics are all derived."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from redis import RedisError

from labelscore.errors import OutageError
from schemas.jobs import LedgerStatus, QueueStatus, StageTotals
from schemas.settings import Settings
from tasks.store.store import Store
from worker.queue.broker import Depth, connect, queue_depth

Part = Literal["database", "redis", "workers"]


class Outage(NamedTuple):
    """A part of the service that is down."""

    part: Part
    # Plain sentences that say what is down and what follows from it. They name no address.
    message: str


_DATABASE_DOWN = Outage(
    "database",
    "The database does not answer. Nothing is scored or shown until it is back. "
    "Events sent to Redis wait there.",
)
_DATABASE_REFUSES = Outage(
    "database",
    "The database refuses to write: its disk may be full, or it is read-only. Nothing is scored "
    "until it can write again. Events sent to Redis wait there.",
)
_REDIS_DOWN = Outage("redis", "Redis does not answer. No job starts until it is back.")
_REDIS_REFUSES = Outage(
    "redis",
    "Redis refuses to write: it may be full, or a read-only replica. "
    "No job starts until it can write again.",
)
_NO_WORKER = Outage("workers", "No worker is running. Nothing is scored until one starts.")


@dataclass(frozen=True)
class ServiceStatus:
    """What the database and Redis said at one moment."""

    # Both are None if the database gave no answer in time.
    ledger: LedgerStatus | None
    stages: StageTotals | None
    # This is None if Redis gave no answer in time.
    depth: Depth | None
    # A server can answer and still refuse to write, as it does on a full disk.
    database_refuses_writes: bool = False
    redis_refuses_writes: bool = False
    # How many announcements a receiver has not accepted. It is known along with the ledger.
    failed_deliveries: int = 0

    @property
    def outages(self) -> list[Outage]:
        """Everything that is down, the gravest first. Without the database, workers are unknown."""
        found = {
            _DATABASE_DOWN: self.ledger is None,
            _DATABASE_REFUSES: self.ledger is not None and self.database_refuses_writes,
            _REDIS_DOWN: self.depth is None,
            _REDIS_REFUSES: self.depth is not None and self.redis_refuses_writes,
            # Workers cannot report to a database that refuses to write.
            _NO_WORKER: self.live_workers == 0 and not self.database_refuses_writes,
        }
        return [outage for outage, applies in found.items() if applies]

    def is_down(self, part: Part) -> bool:
        """Whether a part of the service has an outage."""
        return any(outage.part == part for outage in self.outages)

    def servers_up(self) -> dict[str, bool]:
        """For the database and for Redis, whether it answers and takes a write."""
        return {"database": not self.is_down("database"), "redis": not self.is_down("redis")}

    @property
    def starts_jobs(self) -> bool:
        """Whether a queued job is only waiting its turn."""
        return not self.outages

    @property
    def runs_jobs(self) -> bool:
        """Whether a job that the ledger calls running can be moving. That takes no Redis."""
        return not self.is_down("database") and not self.is_down("workers")

    @property
    def live_workers(self) -> int | None:
        """How many workers have reported lately, or None if that cannot be known."""
        return None if self.ledger is None else len(self.ledger.workers)

    @property
    def events_in_redis(self) -> int | None:
        """How many events are not jobs yet, or None if that cannot be known."""
        return None if self.depth is None else self.depth.events

    @property
    def has_work(self) -> bool:
        """Whether any event or job is known to need a worker now."""
        jobs = self.ledger is not None and (self.ledger.due or self.ledger.jobs.get("running"))
        return bool(self.events_in_redis or jobs)


def queue_status(settings: Settings, store: Store) -> QueueStatus:
    """The queue's figures, for `labelscore status` and the API, even if Redis is down."""
    ledger = dict(store.jobs.status())
    try:
        with connect(settings) as redis:
            depth = queue_depth(redis)
    except (OutageError, RedisError) as error:
        return QueueStatus(**ledger, redis_error=str(error))
    return QueueStatus(**ledger, events_in_redis=depth.events, tasks_in_redis=depth.tasks)
