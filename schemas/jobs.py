"""Jobs, and the projects, runs and workers around them, as operators see them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from labelscore.models.contract import Contract
from labelscore.models.results import Named, Run, Scores
from schemas.events import FailureKind

JobState = Literal["waiting", "queued", "running", "done", "dead", "discarded"]
# `done` once a project has a result. Until then, the state of the job that stands before one.
ProjectState = Literal["waiting", "queued", "running", "done", "dead"]
Stage = Literal["fetch", "count", "score", "store"]
Outcome = Literal["done", "waiting", "split", "handed_back", "discarded"] | FailureKind


class Job(Contract):
    """What became of one event."""

    id: int
    event_id: str | None
    project_id: str | None
    state: JobState
    attempts: int
    error: str | None = Field(description="Why it is dead, or why its last attempt failed.")
    kind: FailureKind | None = Field(description="Of the error.")
    note: str | None = Field(description="Such as that a newer event superseded it.")
    type: str | None = Field(description="Of the event, if that could be read.")
    labeler: str | None
    run_id: int | None = Field(description="The run that it made or took part in.")
    progress: float | None = Field(description="From 0 to 1, while a large source is read.")
    created_at: datetime
    due_at: datetime | None = Field(description="Of a queued job: when it may run.")
    finished_at: datetime | None


class Attempt(Contract):
    number: int
    worker: str
    started_at: datetime
    # Both null while it runs.
    finished_at: datetime | None = None
    outcome: Outcome | None = None
    error: str | None = None
    seconds: dict[Stage, float] = {}


class JobDetail(Job):
    event: dict[str, Any] | str = Field(
        description="Without credentials. Of an event that is not valid, the start of its text."
    )
    history: list[Attempt]
    parts: list[Job] = Field(description="Of a large source.")


class LiveWorker(Contract):
    name: str
    concurrency: int
    started_at: datetime
    seen_at: datetime


class LedgerStatus(Contract):
    jobs: dict[JobState, int]
    # The jobs, parts among them, that are due and that no worker has taken, and the oldest.
    due: int
    oldest_due_job: int | None
    oldest_due_seconds: float | None
    workers: list[LiveWorker]


class QueueStatus(LedgerStatus):
    # In Redis: events that are not jobs yet, and Celery's messages. Null if it cannot be asked.
    events_in_redis: int | None = None
    tasks_in_redis: int | None = None
    redis_error: str | None = None


class StageTotals(Contract):
    """Since the store was made. Pruning does not lower them."""

    attempts: int
    seconds: dict[Stage, float]


class RunSummary(Run):
    id: int
    job_id: int | None
    scores: Scores


class ProjectSummary(Named):
    state: ProjectState
    updated_at: datetime
    run: RunSummary | None
