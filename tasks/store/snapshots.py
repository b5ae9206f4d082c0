"""What a job needs to know before it works: its own event, and where the project stands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec import msgpack
from sqlalchemy import bindparam, select

from labelscore.models.header import Header
from labelscore.models.options import Options
from schemas.events import Event, parse_event
from schemas.jobs import BatchSummary
from tasks.store import codec, fence
from tasks.store.answers import answered_options
from tasks.store.batch_labels import StoredBatches
from tasks.store.batches import Completion, SentBatch, sent_batches
from tasks.store.clock import NOW, as_datetime
from tasks.store.corrections import KeptCorrection, standing_corrections
from tasks.store.database import AnyRow, Database
from tasks.store.errors import LeaseLostError
from tasks.store.fence import Claim
from tasks.store.labels import EventOrder, StoredSource, Submission
from tasks.store.parts import Plan
from tasks.store.projects import Projects
from tasks.store.tables import jobs, predictions, projects, runs


class Assignment(NamedTuple):
    """The event that an attempt is to handle."""

    # Its options include those that operators have answered.
    event: Event
    answered: dict[str, Any]
    order: EventOrder
    arrived_at: float
    # The time before this attempt read anything.
    started_at: float
    # It is set once the job's parts are done.
    plan: Plan | None
    # The file of corrections that the event brings. It is no option of the project.
    corrections: str | None = None


@dataclass(frozen=True)
class ProjectSnapshot:
    """A project's source, options and predictions at one revision: the input of its next run.

    It is known to be consistent only if the revision is still the same at the commit.
    """

    revision: int
    # These two are None until the project is completed.
    completion: Completion | None
    source: StoredSource | None
    # When the reading of that source began.
    read_at: float
    # A source that was read before this time may lack an agent's labels.
    written_at: float
    given_name: str | None
    submissions: list[Submission]
    # The newest event that reopened it, even if it has been completed again since.
    reopening: EventOrder | None
    # In order. It is empty unless a completion has named a batch.
    batches: list[SentBatch] = field(default_factory=list)
    # Those that are applied, or whose item has gone.
    corrections: list[KeptCorrection] = field(default_factory=list)

    @property
    def is_reopened(self) -> bool:
        """Whether the project was reopened after the completion that its scores are of."""
        return bool(self.completion and self.reopening and self.reopening > self.completion.order)


_PROJECT_COLUMNS = [
    *projects.c["id", "revision", "given_name", "written_at", "read_at", "run_id"],
    *projects.c["completed_at", "completion_job_id", "source", "options", "prediction_addresses"],
    *projects.c["reopened_at", "reopening_job_id"],
    *runs.c["blocks_job_id", "block_count", "has_text", "header", "batches"],
]
_CURRENT_RUN = runs.c.id == projects.c.run_id
_PROJECT = (
    select(*_PROJECT_COLUMNS)
    .outerjoin_from(projects, runs, _CURRENT_RUN)
    .where(projects.c.id == bindparam("project"))
)
_ASSIGNMENTS = (
    select(*jobs.c["body", "answers", "occurred_at", "created_at", "plan"], NOW.label("now"))
    .add_columns(jobs.c.id.label("job_id"), *_PROJECT_COLUMNS)
    .outerjoin_from(jobs, projects, projects.c.id == jobs.c.project_id)
    .outerjoin(runs, _CURRENT_RUN)
    .where(jobs.c.id.in_(bindparam("jobs", expanding=True)))
)
_SUBMISSIONS = select(
    *predictions.c["labeler", "occurred_at", "job_id", "options", "batch"],
    (predictions.c.state == "remembered") & predictions.c.labels.is_not(None),
).where(predictions.c.project_id == bindparam("project"), predictions.c.state != "pending")


class Snapshots:
    """Reads a job's event and the current state of its project."""

    def __init__(self, database: Database, projects: Projects) -> None:
        self._database = database
        self._projects = projects

    def assignment_rows(self, claims: Sequence[Claim]) -> dict[int, AnyRow]:
        """Fetch what `assignment` needs for several jobs in one query, by each job's id."""
        rows = self._database.rows(_ASSIGNMENTS, jobs=[claim.job_id for claim in claims])
        return {row.job_id: row for row in rows}

    def assignment(
        self, claim: Claim, rows: Mapping[int, AnyRow]
    ) -> tuple[Assignment, ProjectSnapshot]:
        """The event that a claimed job is for, and its project as it was in `assignment_rows`."""
        if (row := rows.get(claim.job_id)) is None:
            raise LeaseLostError
        event, answered = parse_event(row.body), answered_options(row.answers)
        event = event.with_options(answered) if answered else event
        job = Assignment(
            event=event.with_options({"corrections": None}) if event.options.corrections else event,
            corrections=event.corrections_file(),
            answered=answered,
            order=EventOrder(row.occurred_at, claim.job_id),
            arrived_at=row.created_at,
            started_at=row.now,
            plan=None if row.plan is None else msgpack.decode(row.plan, type=Plan),
        )
        return job, self.of(claim.project_id, claim) if row.id is None else self._snapshot_of(row)

    def of(self, project_id: str, claim: Claim | None = None) -> ProjectSnapshot:
        """The project as it is now. A job passes its claim, and an operator none."""
        while (row := self._database.row(_PROJECT, project=project_id)) is None:
            self._revive(project_id, claim)
        return self._snapshot_of(row)

    def batches(self, project_id: str) -> list[BatchSummary]:
        """Describe the project's batches, in order."""
        snapshot = self.of(project_id)
        if not (snapshot.source and snapshot.source.batches):
            return []
        stored = codec.decode(snapshot.source.batches, StoredBatches)
        completions = {name: completion.order for name, completion, _ in snapshot.batches}
        return [
            BatchSummary(
                name=batch.name,
                items=sum(stored.repeats.block_sizes[at]),
                repeated=len(stored.repeats.dropped[at]),
                job_id=order.job_id,
                occurred_at=as_datetime(order.occurred_at),
                predictions=sorted(batch.predictions),
            )
            for at, batch in enumerate(stored.batches)
            # It may have been removed between the two queries.
            if (order := completions.get(batch.name))
        ]

    def _snapshot_of(self, row: AnyRow) -> ProjectSnapshot:
        completion = source = None
        if row.run_id is not None:
            order = EventOrder(row.completed_at, row.completion_job_id)
            options = Options.model_validate_json(row.options)
            completion = Completion(order, row.source, options, row.prediction_addresses or [])
            header = Header.model_validate_json(row.header)
            source = StoredSource(
                row.blocks_job_id, header, row.block_count, row.has_text, row.batches
            )
        return ProjectSnapshot(
            revision=row.revision,
            completion=completion,
            source=source,
            read_at=row.read_at or 0,
            written_at=row.written_at or 0,
            given_name=row.given_name,
            # A project that has never changed has none, which spares a new one the query.
            submissions=self._submissions(row.id) if row.revision else [],
            reopening=row.reopening_job_id and EventOrder(row.reopened_at, row.reopening_job_id),
            batches=sent_batches(self._database, row.id) if row.batches else [],
            corrections=standing_corrections(self._database, row.id) if source else [],
        )

    def _submissions(self, project_id: str) -> list[Submission]:
        rows = self._database.rows(_SUBMISSIONS, project=project_id)
        return [
            Submission(
                labeler,
                EventOrder(occurred_at, job_id),
                bool(has_labels),
                Options.model_validate_json(options or "{}"),
                batch=batch,
            )
            for labeler, occurred_at, job_id, options, batch, has_labels in rows
        ]

    def _revive(self, project_id: str, claim: Claim | None) -> None:
        """Add a job's project again if it was deleted meanwhile. Without a job, raise instead."""
        if claim is None:
            self._projects.get(project_id)
            return
        with self._database.transaction() as connection:
            fence.hold(connection, claim)
            self._projects.add_new(connection, {project_id: None})
