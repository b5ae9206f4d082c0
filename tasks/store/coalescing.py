"""One delayed job for many changes to a project's source, so that no click costs a run."""

from sqlalchemy import Connection, bindparam, func, select, update

from schemas.events import Event
from tasks.store import fence, transitions
from tasks.store.clock import NOW, backoff
from tasks.store.database import Database
from tasks.store.inbox import add_follow_up
from tasks.store.jobs import IS_EVENT
from tasks.store.projects import Projects
from tasks.store.tables import jobs

# The wait doubles with each attempt that the project's jobs have had lately. So one correction
# shows within seconds, and a day of steady labeling costs a run every few minutes.
_FIRST_DELAY_SECONDS = 5
_LONGEST_DELAY_SECONDS = 240
_LATELY_SECONDS = 3600

_ITS_OWN = IS_EVENT & (jobs.c.project_id == bindparam("project"))
_NEWEST_ID = select(func.max(jobs.c.id)).where(_ITS_OWN)
# Locking the job keeps a worker from claiming it before the change has joined it.
_JOB = (
    select(*jobs.c["state", "body"], jobs.c.plan.is_not(None).label("has_read"))
    .where(jobs.c.id == bindparam("job"))
    .with_for_update(key_share=True)
)
# A job need not read a source that another has read since the job arrived. So it arrives anew.
_ARRIVE_ANEW = (
    update(jobs).where(jobs.c.id == bindparam("job")).values(created_at=NOW, occurred_at=NOW)
)
_RECENT_ATTEMPTS = select(func.coalesce(func.sum(jobs.c.attempt), 0)).where(
    _ITS_OWN, jobs.c.started_at > NOW - _LATELY_SECONDS
)


class Coalescer:
    """Accepts events that have no id, and that say only that the source is to be read again."""

    def __init__(self, database: Database, projects: Projects) -> None:
        self._database = database
        self._projects = projects

    def accept(self, event: Event) -> int:
        """Commit a job that will begin to read the source after now, and give its id.

        That is the project's newest job, if it is for the same event and is queued or dead. Joining
        a queued job does not put it off. An older job is not joined, to keep the order of events.
        """
        project = {"project": event.project_id}
        with self._database.transaction() as connection:
            self._projects.add_new(connection, {event.project_id: None})
            fence.lock_project(connection, event.project_id)
            job_id = connection.scalar(_NEWEST_ID, project)
            state = _state_if_same(connection, job_id, event)
            if state in ("queued", "dead"):
                connection.execute(_ARRIVE_ANEW, {"job": job_id})
            else:
                add_follow_up(connection, event)
                job_id = connection.scalar(_NEWEST_ID, project)
            if state != "queued":
                delay = _delay(connection, event.project_id)
                transitions.queue(connection, job_id, delay, failures=0, kind=None, error=None)
        return int(job_id)


def _state_if_same(connection: Connection, job_id: int | None, event: Event) -> str | None:
    """Return the job's state, if it is for this event and has not stored any labels yet."""
    job = connection.execute(_JOB, {"job": job_id}).first()
    return job.state if job and job.body == event.to_bytes() and not job.has_read else None


def _delay(connection: Connection, project_id: str) -> float:
    attempts = connection.execute(_RECENT_ATTEMPTS, {"project": project_id}).scalar_one()
    return backoff(attempts, _FIRST_DELAY_SECONDS, _LONGEST_DELAY_SECONDS) if attempts else 0
