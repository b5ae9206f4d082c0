"""Deriving a project's status from the jobs whose labels are not yet in its scores."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, case, exists, func, select, tuple_

from labelscore.errors import quote
from schemas.jobs import ProjectStatus
from tasks.store.database import AnyRow, Database
from tasks.store.jobs import IS_EVENT, IS_LEASED, IS_PENDING, IS_STALLED
from tasks.store.tables import batches, jobs, predictions, projects, runs, scores

_COMPLETED = "project.completed"
_REOPENED = "project.reopened"
_RESCORE = "rescore.requested"

# The project was reopened after the completion that its scores are of.
IS_REOPENED = tuple_(projects.c.reopened_at, projects.c.reopening_job_id) > tuple_(
    projects.c.completed_at, projects.c.completion_job_id
)


class _Words(NamedTuple):
    title: str
    # What follows the subject, such as "The labels".
    predicate: str


# In this order, the first state that one of a project's jobs is in becomes the project's.
_WORDS = {
    "dead": _Words("Could not be scored", "could not be scored."),
    "running": _Words("Being scored", "are being scored."),
    "stalled": _Words("Waiting for a worker", "are not being scored, since no worker is at work."),
    "queued": _Words("Queued", "are queued to be scored."),
    "discarded": _Words("Discarded", "will not be scored, since their job was discarded."),
}
_QUESTION = _Words("Needs an answer", "cannot be scored until a question is answered.")
_EARLIER_COMPLETION = "The project has been reopened, so the scores are of an earlier completion."
_SCORED = ProjectStatus(
    state="done", has_scores=True, pending=False, title="Scored", message="The scores are current."
)
_NOT_COMPLETED = ProjectStatus(
    state="waiting",
    has_scores=False,
    pending=False,
    title="Not completed yet",
    message="It is waiting to be completed.",
)


def _is_superseded() -> ColumnElement[Any]:
    """Whether newer labels have taken the place of those that a job failed to bring."""
    # A job's own date, if it is in the future, must not keep its failure on show for years.
    date = case(
        (jobs.c.occurred_at > jobs.c.created_at, jobs.c.created_at), else_=jobs.c.occurred_at
    )
    order = tuple_(date, jobs.c.id)
    newer_completion = tuple_(projects.c.completed_at, projects.c.completion_job_id) > order
    newer_predictions = exists().where(
        predictions.c.project_id == jobs.c.project_id,
        predictions.c.labeler == jobs.c.labeler,
        predictions.c.state != "pending",
        predictions.c.batch.is_(None) | (predictions.c.batch == jobs.c.batch),
        tuple_(predictions.c.occurred_at, predictions.c.job_id) > order,
    )
    # Another batch does not make up for one that failed, so it stays on show until it is discarded.
    its_project = batches.c.project_id == jobs.c.project_id
    has_batches = exists().where(its_project)
    newer_batch = exists().where(
        its_project,
        tuple_(batches.c.occurred_at, batches.c.job_id) > order,
        jobs.c.batch.is_(None) | (func.lower(batches.c.name) == func.lower(jobs.c.batch)),
    )
    is_completion = jobs.c.type == _COMPLETED
    superseded = case(
        (jobs.c.kind == "future_date", jobs.c.state == "discarded"),
        (is_completion & (jobs.c.kind == "bad_event"), projects.c.completion_job_id > jobs.c.id),
        (is_completion & has_batches, newer_batch | (jobs.c.state == "discarded")),
        (jobs.c.type.in_([_COMPLETED, _REOPENED]), newer_completion),
        (jobs.c.labeler.is_not(None), newer_predictions),
        (jobs.c.reread, projects.c.read_at > jobs.c.created_at),
        else_=runs.c.job_id > jobs.c.id,
    )
    return func.coalesce(superseded, False)


# Discarding is how an operator dismisses any job but a completion.
_WAS_GIVEN_UP = (
    (jobs.c.state == "discarded")
    & (jobs.c.type == _COMPLETED)
    & jobs.c.kind.is_distinct_from("bad_event")
)
_STATE = case(
    (IS_STALLED, "stalled"),
    (IS_PENDING & IS_LEASED, "running"),
    # Between two parts, a split job has no lease but is under way.
    (IS_PENDING & (jobs.c.progress > 0), "running"),
    (IS_PENDING, "queued"),
    else_=jobs.c.state,
)
_LIKE_JOBS = jobs.c["project_id", "state", "type", "labeler", "reread", "batch"]
_LABELER_IS_SCORED = exists().where(
    scores.c.run_id == projects.c.run_id, scores.c.scope == "labeler", scores.c.id == jobs.c.labeler
)
_UNSETTLED = (
    select(
        *jobs.c["id", "project_id", "type", "labeler", "error", "progress", "choices", "reread"],
        jobs.c.batch,
        case((jobs.c.labeler.is_(None), False), else_=_LABELER_IS_SCORED).label("is_scored"),
        _STATE.label("state"),
        func.row_number()
        .over(partition_by=list(_LIKE_JOBS), order_by=jobs.c.id.desc())
        .label("age"),
    )
    .join_from(jobs, projects, projects.c.id == jobs.c.project_id)
    .outerjoin(runs, runs.c.id == projects.c.run_id)
    .where(IS_EVENT, IS_PENDING | (((jobs.c.state == "dead") | _WAS_GIVEN_UP) & ~_is_superseded()))
)


def unsettled_jobs(database: Database, project_ids: Sequence[str]) -> dict[str, list[AnyRow]]:
    """List each project's jobs that are pending, or that failed and were not superseded."""
    found = _UNSETTLED.where(jobs.c.project_id.in_(project_ids)).subquery()
    by_project = defaultdict(list)
    for job in database.rows(select(found).where(found.c.age == 1)):
        by_project[job.project_id].append(job)
    return by_project


def status_of(unsettled: Sequence[AnyRow], *, has_scores: bool, reopened: bool) -> ProjectStatus:
    """The status of a project that has these unsettled jobs."""
    # A reopening brings no labels to wait for, so it shows as soon as it has arrived.
    reopenings = [job for job in unsettled if job.type == _REOPENED and job.state != "dead"]
    status = _status_of_labels([job for job in unsettled if job not in reopenings], has_scores)
    if not has_scores or not (reopened or reopenings):
        return status
    changed: dict[str, Any] = {"reopened": True, "pending": status.pending or bool(reopenings)}
    if status.state == "done":
        changed |= {"state": "reopened", "title": "Reopened", "message": _EARLIER_COMPLETION}
    else:
        changed["message"] = f"{status.message} {_EARLIER_COMPLETION}"
    return status.model_copy(update=changed)


def _status_of_labels(unsettled: Sequence[AnyRow], has_scores: bool) -> ProjectStatus:
    if not has_scores:
        # Without a completion, no job that is under way will bring scores.
        completions = [job for job in unsettled if job.type == _COMPLETED]
        unsettled = completions or [job for job in unsettled if job.state == "dead"]
    pending = [job for job in unsettled if job.state not in ("dead", "discarded")]
    # A failure stays on show unless a pending job is about to bring the same labels.
    awaited = set(map(_labels_of, pending))
    failed = [job for job in unsettled if _labels_of(job) not in awaited]
    if not (candidates := pending + failed):
        return _SCORED if has_scores else _NOT_COMPLETED
    job = min(candidates, key=lambda job: (list(_WORDS).index(job.state), -job.id))
    choices = (job.state == "dead" and job.choices) or []
    words = _QUESTION if choices else _WORDS[job.state]
    sentences = [f"{_subject(job, has_scores)} {words.predicate}"]
    if choices:
        sentences.append(f"Job {job.id} asks: {job.error}")
    elif job.state == "dead":
        sentences.append(f"Job {job.id} is dead: {job.error}")
    elif job.error and job.state != "discarded":
        sentences.append(f"The last attempt of job {job.id} failed: {job.error}")
    if has_scores and job.labeler is not None and not job.is_scored:
        sentences.append(f"The scores shown do not include {quote(job.labeler)}.")
    elif has_scores:
        sentences.append("The scores shown are the earlier ones.")
    return ProjectStatus(
        state=job.state,
        has_scores=has_scores,
        pending=bool(pending),
        title=f"Newer labels: {words.title.lower()}" if has_scores else words.title,
        message=" ".join(sentences),
        job_id=job.id,
        error=job.error,
        progress=job.progress,
        choices=choices,
    )


def _labels_of(job: AnyRow) -> tuple[object, ...]:
    """What is the same for two jobs that bring the same labels."""
    return job.type, job.labeler, job.reread, job.batch


def _subject(job: AnyRow, has_scores: bool) -> str:
    if job.type == _COMPLETED and job.batch:
        return f"The labels of the batch {quote(job.batch)}"
    if job.labeler is not None:
        return f"The {'newer ' if job.is_scored else ''}labels of {quote(job.labeler)}"
    if job.type == "project.corrected":
        return "The corrections"
    if job.type == _RESCORE and not job.reread:
        return "The labels under new options"
    return "Newer labels" if has_scores else "The labels"
