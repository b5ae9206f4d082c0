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
from tasks.store.store import Store


class Stopwatch:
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
    # The job's state afterwards. None if the lease was lost.
    state: JobState | None
    # How many jobs became due: its parts, the job of which it was the last part, or itself.
    woken: int
    seconds: dict[Stage, float]
    kind: FailureKind | None = None


@dataclass(frozen=True)
class JobContext:
    store: Store
    settings: Settings
    claim: Claim
    timing: Stopwatch
