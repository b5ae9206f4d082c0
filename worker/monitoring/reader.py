"""Asking the database and Redis for the service's status, without hanging when they do."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cached_property
from typing import Generic, TypeVar

import structlog
from redis import RedisError, ResponseError

from labelscore.errors import InputError, OutageError
from schemas.jobs import LedgerStatus, StageTotals
from schemas.settings import Settings
from tasks.store.store import Store
from worker.monitoring.status import ServiceStatus
from worker.queue.broker import Depth, check_writable, connect, queue_depth

T = TypeVar("T")

# This is under the timeouts of the probes in deploy/, and of a Prometheus scrape.
PATIENCE_SECONDS = 4
# A server that failed its last check is waited for only this long, and so is a write.
_BRIEF_SECONDS = 0.75
# A connection to the database that is silent for this long is replaced.
_ANSWER_SECONDS = 10
_RECENT_SECONDS = 1
# For pages, which ask all day, a write that succeeded is not tried again for this long.
_RECENT_WRITE_SECONDS = 10

log = structlog.get_logger()


class StatusReader:
    """Reads the status over its own connections, so a busy web server looks like no outage."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._database = _Check("database", self._read_ledger)
        self._database_write = _Check("database", self._write, patience=_BRIEF_SECONDS)
        self._redis = _Check("redis", self._read_redis)
        self._written_at = -math.inf
        self._latest: tuple[float, ServiceStatus] | None = None

    def read(self, write_age: float = _RECENT_SECONDS) -> ServiceStatus:
        """The status now. It never raises, and blocks for a few seconds at most.

        It tries a write to the database, unless one succeeded in the last `write_age` seconds.
        """
        database, redis = self._database.ask(), self._redis.ask()
        ledger, stages, failed_deliveries = database() or (None, None, 0)
        if ledger and time.monotonic() - self._written_at > write_age:
            # A write that is slow may only be waiting for a lock, so only an error counts.
            self._database_write.ask()()
        depth, redis_writes = redis() or (None, True)
        return ServiceStatus(
            ledger,
            stages,
            depth,
            database_refuses_writes=self._database_write.last_error is not None,
            redis_refuses_writes=not redis_writes,
            failed_deliveries=failed_deliveries,
        )

    def read_recent(self) -> ServiceStatus:
        """Like `read`, but many callers within a second cost the servers one reading."""
        if self._latest is None or time.monotonic() - self._latest[0] > _RECENT_SECONDS:
            status = self.read(_RECENT_WRITE_SECONDS)
            self._latest = (time.monotonic(), status)
        return self._latest[1]

    def database_answers(self) -> bool:
        """Whether the database can be read. This asks nothing of Redis."""
        return self._database.ask()() is not None

    @cached_property
    def _store(self) -> Store:
        return Store.open(self._settings, migrate=False, answer_seconds=_ANSWER_SECONDS)

    def _write(self) -> None:
        self._written_at = -math.inf
        self._store.check_writable()
        self._written_at = time.monotonic()

    def _read_ledger(self) -> tuple[LedgerStatus, StageTotals, int]:
        store = self._store
        return store.jobs.status(), store.jobs.stage_totals(), store.deliveries.count_failed()

    def _read_redis(self) -> tuple[Depth, bool]:
        # The client is new each time, since the embedded broker's address changes with each start.
        with connect(self._settings) as redis:
            depth = queue_depth(redis)
            try:
                check_writable(redis)
            except ResponseError:
                return depth, False
            return depth, True


class _Check(Generic[T]):
    """Asks a server from one thread at a time, so that a server that hangs ties up only one."""

    def __init__(
        self, server: str, read: Callable[[], T], patience: float = PATIENCE_SECONDS
    ) -> None:
        self._patience = patience
        self._server = server
        self._read = read
        self._lock = threading.Lock()
        self._answer: Future[T | None] | None = None
        self._deadline = 0.0
        self.last_error: str | None = None

    def ask(self) -> Callable[[], T | None]:
        """Start asking, and return a function that waits for the answer. None means no answer.

        Callers share a question that is under way, and its deadline. So while a server hangs, only
        the first of them wait.
        """
        with self._lock:
            if self._answer is None or self._answer.done():
                patience = _BRIEF_SECONDS if self.last_error else self._patience
                self._answer, self._deadline = Future(), time.monotonic() + patience
                threading.Thread(target=self._run, args=[self._answer], daemon=True).start()
            answer, deadline = self._answer, self._deadline

        def wait_for_answer() -> T | None:
            wait([answer], max(deadline - time.monotonic(), 0))
            return answer.result() if answer.done() else None

        return wait_for_answer

    def _run(self, answer: Future[T | None]) -> None:
        found = None
        try:
            found, self.last_error = self._read(), None
        except (OutageError, InputError, RedisError) as error:
            # Open pages ask every few seconds, and one line is enough.
            if str(error) != self.last_error:
                log.warning("check failed", server=self._server, error=str(error))
            self.last_error = str(error)
        finally:
            answer.set_result(found)
