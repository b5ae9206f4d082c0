"""What an operator can do to a job."""

from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, func, select, update

from schemas.jobs import Job
from schemas.settings import Settings
from tasks.store import fence, transitions
from tasks.store.answers import answer_to, answered_options
from tasks.store.clock import FUTURE_SECONDS, NOW
from tasks.store.database import AnyRow, Database
from tasks.store.errors import JobStateError, NotFoundError
from tasks.store.jobs import Jobs
from tasks.store.projects import Projects, raise_revision
from tasks.store.purges import Purger
from tasks.store.retention import forget_text_of_ended_jobs
from tasks.store.tables import batches, jobs, predictions, projects

_NO_RETRY = {
    "waiting": "It is scored when its project is completed.",
    "done": "To score the project again, send a new event.",
}
# A small job can end between the two clicks of a double click on Retry.
_JUST_RETRIED_SECONDS = 10
_AFRESH: dict[str, Any] = {"failures": 0, "kind": None, "error": None, "note": None}


class Admin:
    """Retries and discards jobs."""

    def __init__(
        self, database: Database, jobs: Jobs, projects: Projects, purger: Purger, settings: Settings
    ) -> None:
        self._database = database
        self._jobs = jobs
        self._projects = projects
        self._purger = purger
        self._store_text = settings.store_text

    def retry(self, job_id: int, choice: int | None = None, attempts: int | None = None) -> Job:
        """Make a dead, discarded or delayed job due now, with a fresh allowance of attempts.

        A job that is running, or has only just been run again, is left as it is. Retrying a job
        that a future date outranked says that the date is a mistake, and takes that date back.

        `choice` answers the job's question, counting from 1. Its options join the event's own.
        With `attempts`, it answers only the question that the job asked after that many.
        """
        project_id = self._jobs.summary(job_id).project_id
        with self._database.transaction() as connection:
            job = _lock(connection, project_id, job_id)
            if job.kind == "bad_event":
                raise JobStateError(
                    f"Job {job_id} cannot be retried, since its event itself was refused. "
                    "Send a corrected event, and discard this job."
                )
            if choice is None:
                _retry(connection, job)
            elif answer := answer_to(job, choice, attempts):
                answers = [*(job.answers or ()), answer]
                batch = answered_options(answers).get("batch", job.batch)
                transitions.queue(connection, job_id, **_AFRESH, answers=answers, batch=batch)
        return self._jobs.summary(job_id)

    def retry_dead(self, project_id: str | None = None) -> list[Job]:
        """Retry every dead job that can be retried, oldest first."""
        if project_id is not None:
            # A mistyped id is an error, and not a project with no dead jobs.
            self._projects.get(project_id)
        retried = []
        for job in reversed(self._jobs.page("dead", project_id)):
            with suppress(JobStateError, NotFoundError):
                retried.append(self.retry(job.id))
        return retried

    def discard(self, job_id: int) -> Job:
        """Give up a job that is not done. If it is running, nothing that it does will count."""
        project_id = self._jobs.summary(job_id).project_id
        with self._database.transaction() as connection:
            job = _lock(connection, project_id, job_id)
            if job.state == "done":
                raise JobStateError(f"Job {job_id} is done, so there is nothing to discard.")
            if job.leased_until is not None:
                transitions.end_attempt(connection, job_id, "discarded")
            if job.state == "waiting":
                raise_revision(connection, job.project_id)
            transitions.finish(connection, job_id, "discarded")
            transitions.drop_work(connection, job_id)
            if not self._store_text:
                forget_text_of_ended_jobs(connection, job.project_id)
        if not self._store_text:
            self._purger.run_briefly()
        return self._jobs.summary(job_id)


def _retry(connection: Connection, job: AnyRow) -> None:
    if job.state in _NO_RETRY and not job.just_retried:
        raise JobStateError(f"Job {job.id} is {job.state}. {_NO_RETRY[job.state]}")
    if job.kind == "future_date":
        _take_back_future_dates(connection, job.project_id)
    if job.state in ("dead", "discarded", "queued"):
        transitions.queue(connection, job.id, **_AFRESH)


def _take_back_future_dates(connection: Connection, project_id: str) -> None:
    """Order the project's events that are dated in the future by their arrival instead."""
    # Each is a table, its column of projects, its date and the job that the date came from.
    dated = (
        (projects, projects.c.id, projects.c.completed_at, projects.c.completion_job_id),
        (projects, projects.c.id, projects.c.reopened_at, projects.c.reopening_job_id),
        (batches, batches.c.project_id, batches.c.occurred_at, batches.c.job_id),
        (batches, batches.c.project_id, batches.c.first_occurred_at, batches.c.first_job_id),
        (predictions, predictions.c.project_id, predictions.c.occurred_at, predictions.c.job_id),
        (jobs, jobs.c.project_id, jobs.c.occurred_at, jobs.c.id),
    )
    origin = jobs.alias()
    for table, project, date, job_id in dated:
        arrival = select(origin.c.created_at).where(origin.c.id == job_id).scalar_subquery()
        future = update(table).where(project == project_id, date > NOW + FUTURE_SECONDS)
        # A job that has been pruned is older than any that is still to run.
        connection.execute(future.values({date: func.coalesce(arrival, 0)}))
    raise_revision(connection, project_id)


def _lock(connection: Connection, project_id: str | None, job_id: int) -> AnyRow:
    fence.lock_project(connection, project_id)
    just_retried = (jobs.c.attempt > 1) & (jobs.c.started_at > NOW - _JUST_RETRIED_SECONDS)
    columns = [column for column in jobs.c if column.name not in ("plan", "body")]
    query = select(*columns, just_retried.label("just_retried")).where(jobs.c.id == job_id)
    query = query.with_for_update(key_share=True)
    if (job := connection.execute(query).first()) is None:
        raise NotFoundError(f"Job {job_id} has just been deleted.")
    if job.parent_id is not None:
        raise JobStateError(f"Job {job_id} is a part of job {job.parent_id}. Name that one.")
    return job
