"""Reading the ledger."""

from typing import Any, get_args

from sqlalchemy import ColumnElement, exists, func, select

from labelscore.addresses import shown_address, without_link_secrets
from labelscore.errors import InputError
from schemas.events import parse_event
from schemas.jobs import Attempt, Job, JobDetail, JobState, LedgerStatus, StageTotals
from tasks.store.answers import answered_options
from tasks.store.clock import NOW, as_datetime
from tasks.store.database import LARGEST_ID, AnyRow, Database, paged
from tasks.store.errors import NotFoundError
from tasks.store.tables import STAGES, attempts, jobs, projects, runs, stage_totals, upload_uses
from tasks.store.transitions import SUPERSEDED
from tasks.store.workers import ANY_IS_LIVE, Workers

IS_EVENT = jobs.c.part == 0
IS_PENDING = jobs.c.state.in_(["queued", "running"])

_earlier = jobs.alias("earlier")
# A rescore that was queued with a delay only reads the source again, and sets no options.
_IS_PUT_OFF = (_earlier.c.due_at > NOW) & (
    func.coalesce(_earlier.c.started_at, 0) < _earlier.c.created_at
)
_EARLIER_IS_PENDING = (
    exists()
    .where(_earlier.c.project_id == jobs.c.project_id, _earlier.c.id < jobs.c.id)
    .where(_earlier.c.state.in_(["queued", "running"]))
    .correlate(jobs)
)
_IS_COMPLETION = _earlier.c.type == "project.completed"
# A completion or rescore that arrived before this job would commit later, and undo its options.
_AWAITS_EARLIER_OPTIONS = _EARLIER_IS_PENDING.where(
    _IS_COMPLETION | ((_earlier.c.type == "rescore.requested") & ~_IS_PUT_OFF)
)
# Predictions that were uploaded along with a source are read with the names of its columns. No
# outage of a labeling tool can hold up such a completion.
_AWAITS_UPLOADED_SOURCE = _EARLIER_IS_PENDING.where(
    _IS_COMPLETION,
    upload_uses.c.project_id == _earlier.c.project_id,
    upload_uses.c.job_id == _earlier.c.id,
)
# Corrections are about the labels that were sent before them, and undo earlier corrections.
_AWAITS_EARLIER_LABELS = _EARLIER_IS_PENDING.where(
    _IS_COMPLETION | (_earlier.c.type == "project.corrected")
)
IS_DUE = (
    (jobs.c.state == "queued")
    & (jobs.c.due_at <= NOW)
    & (jobs.c.type.is_distinct_from("rescore.requested") | ~_AWAITS_EARLIER_OPTIONS)
    & (jobs.c.type.is_distinct_from("agent.finished") | ~_AWAITS_UPLOADED_SOURCE)
    & (jobs.c.type.is_distinct_from("project.corrected") | ~_AWAITS_EARLIER_LABELS)
)

_parts = jobs.alias("parts")
# The job, or one of its parts, is under a lease that has not run out.
IS_LEASED = (func.coalesce(jobs.c.leased_until, 0) > NOW) | exists().where(
    _parts.c.parent_id == jobs.c.id, _parts.c.leased_until > NOW
).correlate(jobs)
# Either its own lease has run out, or it needs a worker and there is none.
IS_STALLED = IS_PENDING & ~IS_LEASED & (jobs.c.leased_until.is_not(None) | ~ANY_IS_LIVE)

JOB_COLUMNS = [
    *(column for column in jobs.c if column.name not in ("plan", "body", "answers")),
    IS_STALLED.label("stalled"),
    select(projects.c.name).where(projects.c.id == jobs.c.project_id).label("project_name"),
    select(runs.c.number).where(runs.c.id == jobs.c.run_id).label("run_number"),
]

_SHOWN_BYTES = 4096
_COPIED = (
    *("id", "event_id", "project_id", "state", "error", "kind", "note", "type", "labeler"),
    *("run_id", "progress", "parent_id", "project_name", "run_number"),
)


def job_of(row: AnyRow) -> Job:
    """The job in a row of `JOB_COLUMNS`."""
    return Job(
        **{name: getattr(row, name) for name in _COPIED},
        attempts=row.attempt,
        choices=row.choices or [],
        stalled=bool(row.stalled),
        superseded=row.state == "done" and (row.note or "").startswith(SUPERSEDED),
        created_at=as_datetime(row.created_at),
        due_at=as_datetime(row.due_at) if row.state == "queued" else None,
        finished_at=as_datetime(row.finished_at),
    )


class Jobs:
    """Lists and describes jobs, for operators."""

    def __init__(self, database: Database, workers: Workers) -> None:
        self._database = database
        self._workers = workers

    def summary(self, job_id: int) -> Job:
        return job_of(self._row(job_id))

    def get(self, job_id: int) -> JobDetail:
        """A job with its event, its attempts and its parts. A part has the event of its job."""
        row = self._row(job_id)
        of_event = select(*jobs.c["body", "answers", "event_id", "type", "labeler"])
        event = self._database.row(of_event.where(jobs.c.id == (row.parent_id or job_id)))
        if event is None:
            raise NotFoundError(f"Job {job_id} has just been deleted.")
        query = select(*JOB_COLUMNS).where(jobs.c.parent_id == job_id).order_by(jobs.c.id)
        parts = self._database.rows(query)
        history = self._history(row)
        for part in parts:
            if part.state == "dead":
                ended = self._history(part)
                history += [each.model_copy(update={"part_job_id": part.id}) for each in ended]
        names = {"event_id": event.event_id, "type": event.type, "labeler": event.labeler}
        return JobDetail(
            **dict(job_of(row)) | names,
            event=_shown_event(event.body or b"", answered_options(event.answers)),
            history=history,
            parts=[job_of(part) for part in parts],
        )

    def page(
        self,
        state: JobState | None = None,
        project_id: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Job]:
        """The events' jobs, newest first. Parts are not listed."""
        query = select(*JOB_COLUMNS).where(*_chosen(state, project_id)).order_by(jobs.c.id.desc())
        return [job_of(row) for row in self._database.rows(paged(query, limit, offset))]

    def count(self, state: JobState | None = None, project_id: str | None = None) -> int:
        return int(self._database.value(select(func.count()).where(*_chosen(state, project_id))))

    def status(self) -> LedgerStatus:
        """How many jobs are in each state, which has been due longest, and who is working."""
        by_state = select(jobs.c.state, func.count()).where(IS_EVENT).group_by(jobs.c.state)
        counted = {row.state: row[1] for row in self._database.rows(by_state)}
        first = select(func.coalesce(jobs.c.parent_id, jobs.c.id), NOW - jobs.c.due_at)
        oldest = self._database.row(first.where(IS_DUE).order_by(jobs.c.due_at, jobs.c.id).limit(1))
        return LedgerStatus(
            jobs=dict.fromkeys(get_args(JobState), 0) | counted,
            due=self._database.value(select(func.count()).where(IS_DUE)),
            oldest_due_job=None if oldest is None else oldest[0],
            oldest_due_seconds=None if oldest is None else oldest[1],
            workers=self._workers.live(),
        )

    def stage_totals(self) -> StageTotals:
        names = ["attempts", *(f"{stage}_seconds" for stage in STAGES)]
        sums = select(*(func.sum(stage_totals.c[name]) for name in names))
        [(timed, *seconds)] = self._database.rows(sums)
        return StageTotals(attempts=timed, seconds=dict(zip(STAGES, seconds, strict=True)))

    def _row(self, job_id: int) -> AnyRow:
        query = select(*JOB_COLUMNS).where(jobs.c.id == job_id)
        if not 0 < job_id <= LARGEST_ID or (row := self._database.row(query)) is None:
            raise NotFoundError(f"There is no job {job_id}. It may have been pruned or deleted.")
        return row

    def _history(self, job: AnyRow) -> list[Attempt]:
        ended = select(attempts).where(attempts.c.job_id == job.id).order_by(attempts.c.number)
        history = [
            Attempt(
                number=row.number,
                worker=row.worker,
                started_at=as_datetime(row.started_at),
                finished_at=as_datetime(row.finished_at),
                outcome=row.outcome,
                error=row.error,
                seconds={s: spent for s in STAGES if (spent := getattr(row, f"{s}_seconds"))},
            )
            for row in self._database.rows(ended)
        ]
        if job.leased_until is not None and len(history) < job.attempt:
            started_at = as_datetime(job.started_at)
            history.append(Attempt(number=job.attempt, worker=job.worker, started_at=started_at))
        return history


def _chosen(state: JobState | None, project_id: str | None) -> list[ColumnElement[bool]]:
    given = {"state": state, "project_id": project_id}
    return [
        IS_EVENT,
        *(jobs.c[name] == value for name, value in given.items() if value is not None),
    ]


def _shown_event(body: bytes, answered: dict[str, Any]) -> dict[str, Any] | str:
    try:
        event = parse_event(body)
    except InputError:
        text = without_link_secrets(body[:_SHOWN_BYTES].decode(errors="backslashreplace"))
        return text if len(body) <= _SHOWN_BYTES else f"{text}... ({len(body):,} bytes kept)"
    fields = {"type": event.type} | event.model_dump(mode="json", exclude_defaults=True)
    if options := event.given_options() | answered:
        fields["options"] = options
    return {name: _without_credentials(name, value) for name, value in fields.items()}


def _without_credentials(field: str, value: Any) -> Any:
    if field == "options":
        files = (name for name in ("truth", "corrections") if value.get(name))
        return value | {name: shown_address(value[name]) for name in files}
    if field == "predictions" and isinstance(value, dict):
        return {labeler: shown_address(address) for labeler, address in value.items()}
    return shown_address(value) if field in ("source", "predictions", "corrections") else value
