"""Jobs, and the projects, runs and workers around them, as operators see them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from labelscore.models.contract import Contract
from labelscore.models.findings import Gate
from labelscore.models.results import Named, Run, Scores, VersusPool
from schemas.events import FailureKind, JobChoice, MainScore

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
    kind: FailureKind | None = Field(description="The kind of the error.")
    note: str | None = Field(description="A remark, such as that a newer event superseded it.")
    type: str | None = Field(description="The event's type, if that could be read.")
    labeler: str | None
    run_id: int | None = Field(description="The run that it made or took part in.")
    progress: float | None = Field(description="From 0 to 1, while a large source is read.")
    created_at: datetime
    due_at: datetime | None = Field(description="When it may run, if it is queued.")
    finished_at: datetime | None
    parent_id: int | None = Field(default=None, description="The job that this is a part of.")
    project_name: str | None = None
    run_number: int | None = Field(default=None, description="Its run's number in the project.")
    stalled: bool = Field(
        default=False, description="It is queued or running, but no live worker can work on it."
    )
    superseded: bool = Field(
        default=False, description="It is done, but a newer event's labels stand in its place."
    )
    choices: list[JobChoice] = Field(
        default=[], description="If `error` is a question, its answers, numbered from 1."
    )


class Attempt(Contract):
    """One worker's try at a job."""

    number: int
    worker: str
    started_at: datetime
    # These two are null while it runs.
    finished_at: datetime | None = None
    outcome: Outcome | None = None
    error: str | None = None
    seconds: dict[Stage, float] = {}
    part_job_id: int | None = Field(default=None, description="Set if it was a part's attempt.")


class JobDetail(Job):
    """A job with its event, its attempts and its parts."""

    event: dict[str, Any] | str = Field(
        description="The event without credentials, or the start of its text if it is not valid."
    )
    history: list[Attempt]
    parts: list[Job] = Field(description="The parts that a large source was split into.")


class LiveWorker(Contract):
    """A worker that has been heard from in the last few seconds."""

    name: str
    concurrency: int
    started_at: datetime
    seen_at: datetime


class LedgerStatus(Contract):
    """The state of the queue, as far as the database knows it."""

    jobs: dict[JobState, int]
    # The jobs, parts among them, that are due and that no worker has taken, and the oldest.
    due: int
    oldest_due_job: int | None
    oldest_due_seconds: float | None
    workers: list[LiveWorker]


class QueueStatus(LedgerStatus):
    """The state of the queue in both the database and Redis."""

    # In Redis: events that are not jobs yet, and Celery's messages. Null if it cannot be asked.
    events_in_redis: int | None = None
    tasks_in_redis: int | None = None
    redis_error: str | None = None


class StageTotals(Contract):
    """The time spent in each stage since the store was made. Pruning does not lower it."""

    attempts: int
    seconds: dict[Stage, float]


class RunSummary(Run):
    """A stored run and its headline scores."""

    id: int
    job_id: int | None
    scores: Scores
    main_score: MainScore
    number: int = Field(description="From 1, within the project.")
    occurred_at: datetime | None = Field(
        default=None, description="Its event's `occurred_at`, else the event's arrival."
    )
    gate: Gate | None = Field(default=None, description="The outcome of the gate in `options`.")
    versions: dict[str, str] = Field(default={}, description="The named version of each model.")


class ProjectStatus(Contract):
    """Where a project's newest labels stand. Everything that is said of a project comes from it."""

    state: Literal[
        "done", "waiting", "queued", "running", "stalled", "dead", "discarded", "reopened"
    ]
    has_scores: bool = Field(description="Unless the state is `done`, they are of earlier labels.")
    pending: bool = Field(description="A job is under way, so the status will change by itself.")
    title: str = Field(description="A few words, for a list.")
    message: str = Field(description="Whole sentences, with the reason for a failure.")
    reopened: bool = Field(
        default=False, description="The scores are of an earlier completion, whatever the state."
    )
    # These describe the job that the state is about, if there is one.
    job_id: int | None = None
    error: str | None = None
    progress: float | None = None
    choices: list[JobChoice] = []


class ProjectSummary(Named):
    """A project that an event has named, with its current run."""

    state: ProjectState
    updated_at: datetime
    run: RunSummary | None
    status: ProjectStatus


class Upload(Contract):
    """A file that is kept in the store."""

    source: str = Field(description="Its address, which an event can name.")
    name: str
    size: int


class FailedDelivery(Contract):
    """An announcement that one receiver has not accepted yet."""

    id: int
    receiver: str
    type: str
    project_id: str | None
    attempts: int
    error: str
    created_at: datetime
    due_at: datetime | None = Field(description="The next attempt. Null once it is given up.")


class ModelVersion(Contract):
    """The predictions that one event brought for one model."""

    id: str = Field(description="MODEL@VERSION, the name under which it can be compared.")
    labeler: str
    version: str = Field(description="The event's `options.version`, else job-N.")
    job_id: int
    occurred_at: datetime
    current: bool = Field(description="The project's current run holds it.")


class BatchSummary(Contract):
    """One of the batches that a project has now."""

    name: str
    items: int = Field(description="Its rows if it is a table, and else its documents.")
    repeated: int = Field(description="Those of them that count in a later batch instead.")
    job_id: int = Field(description="The job of its newest completion.")
    occurred_at: datetime
    predictions: list[str] = Field(description="The models that sent predictions for it alone.")


_UNEVEN_REVIEWS = "Their projects whose reviewed rows are not like the rest. No score counts those."
_UNEVEN_REVIEW = "The reviewed rows are not like the rest, so `main_score` has no value."
_MEAN_MAIN_SCORE = "The mean of their projects' main scores, weighted by `total`."
_SHARED = "Their labels on items that others had too. Null if an earlier release stored the run."
_GAP = "Their main score less the others', on the items that they share."


class LabelerSummary(Named):
    """A person or model, over the current run of each project that has them."""

    projects: int
    labels: int = Field(default=0, description="Their reviewed labels, of every kind.")
    total: int = Field(description="Their reviewed single answers and spans.")
    correct: int
    accuracy: float | None
    others_accuracy: float | None = Field(description="The others', on whatever items they had.")
    main_score: float | None = Field(default=None, description=_MEAN_MAIN_SCORE)
    uneven_reviews: int = Field(default=0, description=_UNEVEN_REVIEWS)
    shared: int | None = Field(default=None, description=_SHARED)
    gap: float | None = Field(default=None, description=f"{_GAP} It is weighted by `shared`.")
    coverage: float | None = Field(default=None, description="The mean over those projects.")
    comparable: bool = Field(default=True, description="False if it is false in any project.")
    last_at: datetime


class LabelerOnQuestion(MainScore):
    """A labeler's score on one question with several answers or ratings."""

    overall: float | None = Field(description="The same score of all its labelers together.")
    main_score: MainScore = Field(description="For several answers, the micro F1.")


class LabelerInProject(Contract):
    """One point of a labeler's trend."""

    project: Named
    run_id: int
    occurred_at: datetime = Field(description="When the project was first completed.")
    scores: Scores
    coverage: float | None
    others_accuracy: float | None
    main_score: MainScore
    uneven_review: bool = Field(default=False, description=_UNEVEN_REVIEW)
    shared: int | None = Field(default=None, description=_SHARED)
    gap: float | None = Field(default=None, description=_GAP)
    versus_pool: VersusPool = "unclear"
    comparable: bool = Field(default=True, description="False if others had none of their items.")
    labelers: int = Field(description="How many labelers the project has.")
    questions: list[LabelerOnQuestion] = Field(default=[], description="Those not in `scores`.")


class Confusion(Contract):
    """A mistake that a labeler made, by the names of its classes. The empty class is null."""

    matrix: str = Field(description="The name of the question or label set.")
    truth: str | None
    predicted: str | None
    count: int
    projects: int


class LabelerHistory(LabelerSummary):
    """A labeler's trend, oldest project first, and their confusions in the latest projects."""

    trend: list[LabelerInProject]
    confusions: list[Confusion]
