"""Long computations, run a few at a time so that they cannot take the server down.

Requests for the same computation share it, its result is cached, and it is cancelled when
nobody waits for it any more. `computations.py` makes the computations.
"""

import asyncio
import math
import pickle
import threading
import time
import traceback
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple, TypeVar, cast

from labelscore import limits

T = TypeVar("T")
U = TypeVar("U")

# A computation calls this with the share that it has done, if it knows. It raises if nobody waits.
Checkpoint = Callable[[float | None], None]

# Each weight has threads of its own, so a computation never waits behind heavier ones. A huge one
# holds millions of labels in memory at once. Previews share one process.
Weight = Literal["light", "heavy", "huge", "preview"]
THREADS: dict[Weight, int] = {"light": 2, "heavy": 2, "huge": 1, "preview": 1}

CACHE_BYTES = 128 * limits.MIB
# How long a page waits before it shows progress, and how soon it must then poll.
PAGE_TIMEOUT_SECONDS = 1.5
POLL_WITHIN_SECONDS = 10

_DISCONNECT_POLL_SECONDS = 0.25
# Python's objects take about this many times the bytes of their pickle.
_OBJECT_OVERHEAD = 8
_KEY_BYTES = 1024
# A page that comes back for its results must find them, however large they are.
_MIN_CACHED_RESULTS = 3


@dataclass(frozen=True)
class Computation(Generic[T]):
    """Something to compute. Equal keys must give equal results, which nobody may modify."""

    key: Hashable
    compute: Callable[[Checkpoint], T]
    weight: Weight
    # How long its result stays in the cache. It is 0 for one that is cached elsewhere.
    cache_seconds: float = math.inf

    def then(self, function: Callable[..., U], *first: Hashable) -> "Computation[U]":
        """Chain `function(*first, result)` to this computation, to encode the result, say."""
        return Computation(
            (self.key, function, first),
            lambda checkpoint: function(*first, self.compute(checkpoint)),
            self.weight,
            self.cache_seconds or math.inf,
        )


class StillRunningError(Exception):
    """The result is not ready. It is cancelled unless polled within `POLL_WITHIN_SECONDS`."""

    def __init__(self, has_started: bool, progress: float | None) -> None:
        super().__init__(has_started, progress)
        self.has_started = has_started
        self.progress = progress


class AbandonedError(Exception):
    """Nobody waits for the result any more."""


@dataclass
class _Execution:
    """A computation that is queued or running, or whose failure nobody has collected yet."""

    computation: Computation[Any]
    ended: Future[None] = field(default_factory=Future)
    waiters: int = 0
    wanted_until: float = 0
    has_started: bool = False
    progress: float | None = None
    result: Any = None
    error: Exception | None = None

    @property
    def is_wanted(self) -> bool:
        return self.waiters > 0 or time.monotonic() < self.wanted_until


class _Cached(NamedTuple):
    result: Any
    size: int
    until: float


class _ResultCache:
    """A cache that evicts the least recently used results, to stay within a budget of bytes."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._bytes = 0
        self._results: OrderedDict[Hashable, _Cached] = OrderedDict()

    def get(self, key: Hashable) -> _Cached | None:
        if (cached := self._results.get(key)) is None:
            return None
        if cached.until < time.monotonic():
            self._bytes -= self._results.pop(key).size
            return None
        self._results.move_to_end(key)
        return cached

    def add(self, computation: Computation[Any], result: Any, size: int) -> None:
        until = time.monotonic() + computation.cache_seconds
        self._results[computation.key] = _Cached(result, size, until)
        self._bytes += size
        while self._bytes > self._budget and len(self._results) > _MIN_CACHED_RESULTS:
            self._bytes -= self._results.popitem(last=False)[1].size


class Runner:
    """Runs computations on threads that health checks and events never need."""

    def __init__(self, cache_bytes: int = CACHE_BYTES) -> None:
        self._threads = {
            weight: ThreadPoolExecutor(count, f"{weight}-analysis")
            for weight, count in THREADS.items()
        }
        self._lock = threading.Lock()
        self._executions: dict[Hashable, _Execution] = {}
        self._cache = _ResultCache(cache_bytes)
        self._is_closed = False

    async def result(
        self, computation: Computation[T], is_disconnected: Callable[[], Awaitable[bool]]
    ) -> T:
        """Wait for the result without holding a thread, unless the client leaves first."""
        with self._waiting_for(computation) as execution:
            ended = asyncio.wrap_future(execution.ended)
            while not execution.ended.done():
                if await is_disconnected():
                    raise AbandonedError
                await asyncio.wait([ended], timeout=_DISCONNECT_POLL_SECONDS)
            return cast(T, self._collect(execution))

    def result_soon(self, computation: Computation[T], timeout: float = PAGE_TIMEOUT_SECONDS) -> T:
        """Block for the result, but raise `StillRunningError` after `timeout` seconds."""
        with self._waiting_for(computation) as execution:
            if not wait([execution.ended], timeout).done:
                execution.wanted_until = time.monotonic() + POLL_WITHIN_SECONDS
                raise StillRunningError(execution.has_started, execution.progress)
            return cast(T, self._collect(execution))

    def close(self) -> None:
        """Stop each computation at its next checkpoint."""
        self._is_closed = True
        for threads in self._threads.values():
            threads.shutdown(wait=False)

    @contextmanager
    def _waiting_for(self, computation: Computation[Any]) -> Iterator[_Execution]:
        with self._lock:
            execution = self._find_or_start(computation)
            execution.waiters += 1
        try:
            yield execution
        finally:
            with self._lock:
                execution.waiters -= 1

    def _find_or_start(self, computation: Computation[Any]) -> _Execution:
        for other in list(self._executions.values()):
            if other.error and not other.is_wanted:
                self._forget(other)
        if computation.key in self._executions:
            return self._executions[computation.key]
        execution = _Execution(computation)
        if cached := self._cache.get(computation.key):
            execution.result = cached.result
            execution.ended.set_result(None)
        else:
            self._executions[computation.key] = execution
            self._threads[computation.weight].submit(self._execute, execution)
        return execution

    def _execute(self, execution: _Execution) -> None:
        def checkpoint(progress: float | None) -> None:
            with self._lock:
                if self._is_closed or not execution.is_wanted:
                    self._forget(execution)
                    raise AbandonedError
                execution.has_started, execution.progress = True, progress

        computation = execution.computation
        try:
            checkpoint(None)
            execution.result = computation.compute(checkpoint)
            size = _size_of(execution.result) if computation.cache_seconds else 0
        except Exception as error:
            # Its frames hold the labels, and would stay until the next garbage collection.
            traceback.clear_frames(error.__traceback__)
            execution.error = error
        else:
            with self._lock:
                if computation.cache_seconds:
                    self._cache.add(computation, execution.result, size)
                self._forget(execution)
        execution.ended.set_result(None)

    def _collect(self, execution: _Execution) -> Any:
        """Return the result or raise the error. Errors are not cached, since outages pass."""
        if execution.error is None:
            return execution.result
        with self._lock:
            self._forget(execution)
        raise execution.error

    def _forget(self, execution: _Execution) -> None:
        if self._executions.get(execution.computation.key) is execution:
            del self._executions[execution.computation.key]


def _size_of(result: object) -> int:
    """Estimate a result's memory. A download is a tuple that holds bytes."""
    if isinstance(result, bytes):
        return _KEY_BYTES + len(result)
    if isinstance(result, tuple):
        return sum(map(_size_of, result))
    return _KEY_BYTES + _OBJECT_OVERHEAD * len(pickle.dumps(result))
