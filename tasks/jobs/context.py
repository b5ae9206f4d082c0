"""One attempt at a job: what it works with, how long it takes, and how it ends."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from schemas.events import FailureKind
from schemas.jobs import JobState, Stage
from schemas.settings import Settings
from tasks.store.fence import Claim
from tasks.store.snapshots import ProjectSnapshot
from tasks.store.store import Store


class Stopwatch:
    """Adds up the time in each stage, as in `with timing("fetch"):`."""

    def __init__(self) -> None:
        self.seconds: dict[Stage, float] = {}

    @contextmanager
    def __call__(self, stage: Stage) -> Iterator[None]:
        began = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[stage] = self.seconds.get(stage, 0) + time.perf_counter() - began


class AttemptResult(NamedTuple):
    """How an attempt ended. All of it is in the ledger already."""

    # The job's state afterwards, or None if the attempt lost its lease.
    state: JobState | None
    # How many jobs became due: its parts, the job of which it was the last part, or itself.
    woken: int
    seconds: dict[Stage, float]
    kind: FailureKind | None = None


@dataclass(frozen=True)
class JobContext:
    """What every step of an attempt needs."""

    store: Store
    settings: Settings
    claim: Claim
    timing: Stopwatch

    def snapshot(self) -> ProjectSnapshot:
        """The job's project as it is now."""
        return self.store.snapshots.of(self.claim.project_id, self.claim)

    def ended(self, state: JobState | None, *, woken: int = 0) -> AttemptResult:
        """The result of an attempt that leaves its job in this state."""
        return AttemptResult(state, woken, self.timing.seconds)
