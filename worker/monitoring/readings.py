"""What the database and Redis say just now. Metrics and health checks are both made from it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import structlog
from redis import RedisError

from labelscore.errors import InputError, OutageError
from schemas.jobs import LedgerStatus, StageTotals
from schemas.settings import Settings
from tasks.store.store import Store
from worker.queue.broker import Depth, connect, queue_depth

T = TypeVar("T")

# Under the timeouts of the probes in deploy/, and of a Prometheus scrape.
PATIENCE_SECONDS = 4

log = structlog.get_logger()


class Ledger(NamedTuple):
    status: LedgerStatus
    stages: StageTotals


class Readings(NamedTuple):
    """Each is None if its server gave no answer in time."""

    ledger: Ledger | None
    queue: Depth | None


class Reader:
    """Has connections of its own, so that a busy web server does not look like an outage."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._database = _Question("database", self._read_ledger)
        self._redis = _Question("redis", self._read_queue)

    def read(self) -> Readings:
        deadline = time.monotonic() + PATIENCE_SECONDS
        ledger, queue = self._database.ask(), self._redis.ask()
        return Readings(_answer(ledger, deadline), _answer(queue, deadline))

    def read_ledger(self) -> Ledger | None:
        return _answer(self._database.ask(), time.monotonic() + PATIENCE_SECONDS)

    @cached_property
    def _store(self) -> Store:
        return Store.open(self._settings, migrate=False)

    def _read_ledger(self) -> Ledger:
        return Ledger(self._store.jobs.status(), self._store.jobs.stage_totals())

    def _read_queue(self) -> Depth:
        # Anew each time, since the embedded broker's address changes with each start.
        with connect(self._settings) as redis:
            return queue_depth(redis)


class _Question(Generic[T]):
    """Put to a server from a thread, one at a time, so that a server that hangs ties up one."""

    def __init__(self, server: str, read: Callable[[], T]) -> None:
        self._server = server
        self._read = read
        self._lock = threading.Lock()
        self._latest: Future[T | None] | None = None

    def ask(self) -> Future[T | None]:
        with self._lock:
            if self._latest is None or self._latest.done():
                self._latest = Future()
                threading.Thread(target=self._put, args=[self._latest], daemon=True).start()
            return self._latest

    def _put(self, answer: Future[T | None]) -> None:
        found = None
        try:
            found = self._read()
        except (OutageError, InputError, RedisError) as error:
            log.warning("check failed", server=self._server, error=str(error))
        finally:
            answer.set_result(found)


def _answer(asked: Future[T | None], deadline: float) -> T | None:
    try:
        return asked.result(max(deadline - time.monotonic(), 0))
    except TimeoutError:
        return None
