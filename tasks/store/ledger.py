"""Taking jobs, and what happens to one whose attempt fails.

A worker may take a group of jobs at once. They share a short lease, and if that runs out, nobody
can tell which of them was at fault. So none has failed, and each runs alone from then on.
"""

import time
from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import Connection, Executable, bindparam, func, select, update

from labelscore.choices import Choice
from schemas.events import FailureKind
from schemas.jobs import JobState
from schemas.settings import Settings
from tasks.store import fence, transitions
from tasks.store.clock import NOW, backoff
from tasks.store.database import AnyRow, Database
from tasks.store.errors import LeaseLostError
from tasks.store.fence import Claim
from tasks.store.jobs import IS_DUE
from tasks.store.tables import jobs
from tasks.store.transitions import Seconds

_LONGEST_DELAY_SECONDS = 900
# These tend to recur, and each try is costly. Other kinds get the setting's number of attempts.
_MOST_ATTEMPTS: dict[FailureKind, int] = {
    "bad_input": 1,
    "future_date": 1,
    "out_of_memory": 3,
    "time_limit": 3,
    "unexpected": 3,
}
# After this long on events alone, a process takes one part that has been due for as long.
_EVENTS_FIRST_SECONDS = 2
# A job that kills its process keeps the rest of its group waiting for this long.
_SHARED_LEASE_SECONDS = 3
_GROUP_CUT_SHORT = "Its worker stopped during a group of jobs. This does not count as a failure."

_JOB = jobs.c.id == bindparam("job")
_LEASE_END = NOW + bindparam("seconds")
_CLAIM_COLUMNS = jobs.c["id", "attempt", "project_id", "parent_id"]
_DUE = select(jobs.c.id).where(IS_DUE)
_CHOSEN = jobs.c.id.in_(bindparam("jobs", expanding=True))
_CANDIDATES = (
    select(*_CLAIM_COLUMNS).where(IS_DUE).limit(bindparam("most")).with_for_update(skip_locked=True)
)
# Events come before parts, so a small project does not wait for a large one. Large ones take turns.
_NEXT = _CANDIDATES.order_by(jobs.c.part, jobs.c.id)
_OVERDUE_PARTS = _CANDIDATES.where(
    jobs.c.part > 0, jobs.c.due_at < NOW - _EVENTS_FIRST_SECONDS
).order_by(jobs.c.due_at, jobs.c.id)
_TAKE = (
    update(jobs)
    .where(_CHOSEN)
    .values(state="running", attempt=jobs.c.attempt + 1, started_at=NOW, leased_until=_LEASE_END)
)
# A running job has no other use for `due_at`, so a null there marks a lease as shared.
_TAKE_TOGETHER = _TAKE.values(due_at=None)
_RENEW = (
    update(jobs)
    .where(_JOB)
    .values(leased_until=_LEASE_END, due_at=func.coalesce(jobs.c.due_at, jobs.c.started_at))
)
_PUT_BACK = (
    update(jobs)
    .where(_CHOSEN)
    .values(state="queued", attempt=jobs.c.attempt - 1, due_at=jobs.c.started_at)
    .values(worker=None, started_at=None, leased_until=None)
)
_COUNT_DUE = select(func.count()).select_from(_DUE.limit(bindparam("most")).subquery())
_EXPIRED = select(*_CLAIM_COLUMNS).where(jobs.c.state == "running", jobs.c.leased_until < NOW)
_STILL_EXPIRED = (
    _EXPIRED.with_only_columns(jobs.c.due_at.is_(None).label("was_shared"))
    .where(_JOB)
    .with_for_update(key_share=True)
)
_FAILURES = select(jobs.c.failures).where(_JOB)


class Ledger:
    """Gives jobs to workers under leases, and takes them back."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        # Since when this process has taken no part.
        self._events_since: float | None = None

    def claim_next(self, worker: str, most: int = 1) -> list[Claim]:
        """Begin attempts at up to `most` of the jobs that are due now, under a lease."""
        now, claims = time.monotonic(), []
        if self._events_since is not None and now - self._events_since > _EVENTS_FIRST_SECONDS:
            self._events_since = None
            claims = self._claim(_OVERDUE_PARTS, worker, most=1)
        claims = claims or self._claim(_NEXT, worker, most)
        took_event = bool(claims) and claims[0].parent_id is None
        self._events_since = (self._events_since or now) if took_event else None
        return claims

    def _claim(self, candidates: Executable, worker: str, most: int) -> list[Claim]:
        with self._database.transaction() as connection:
            if not (due := connection.execute(candidates, {"most": most}).all()):
                return []
            chosen = _group_among(due)
            take, seconds = _TAKE, self._settings.lease_seconds
            if len(chosen) > 1:
                take, seconds = _TAKE_TOGETHER, min(seconds, _SHARED_LEASE_SECONDS)
            ids = [job.id for job in chosen]
            connection.execute(take, {"jobs": ids, "worker": worker, "seconds": seconds})
        return [Claim(job.id, job.attempt + 1, job.project_id, job.parent_id) for job in chosen]

    def count_due(self, limit: int) -> int:
        """How many jobs are waiting for a worker, counted up to `limit`."""
        return int(self._database.value(_COUNT_DUE, most=limit))

    def renew(self, claim: Claim) -> bool:
        """Give the attempt a full lease of its own. The answer is false if its lease is lost."""
        with suppress(LeaseLostError), self._database.transaction() as connection:
            fence.hold(connection, claim)
            seconds = self._settings.lease_seconds
            connection.execute(_RENEW, {"job": claim.job_id, "seconds": seconds})
            return True
        return False

    def hand_back(self, claim: Claim, delay: float = 0) -> None:
        """Let another attempt have the job. This one does not count as a failure."""
        with suppress(LeaseLostError), self._database.transaction() as connection:
            fence.hold(connection, claim)
            transitions.end_attempt(connection, claim.job_id, "handed_back")
            transitions.queue(connection, claim.job_id, delay)

    def put_back(self, claims: Sequence[Claim]) -> None:
        """Undo the claims of jobs that were never begun.

        Their attempts' numbers will be used again, so drop these claims even if this raises.
        """
        with self._database.transaction() as connection:
            ids = [claim.job_id for claim in fence.held(connection, claims)]
            connection.execute(_PUT_BACK, {"jobs": ids})

    def fail(
        self,
        claim: Claim,
        kind: FailureKind,
        error: str,
        seconds: Seconds | None = None,
        choices: Sequence[Choice] = (),
    ) -> JobState | None:
        """Record a failed attempt, and give the job's new state, or None if the lease was lost."""
        with suppress(LeaseLostError), self._database.transaction() as connection:
            fence.lock_project(connection, claim.project_id)
            fence.hold(connection, claim)
            return self._fail(connection, claim.job_id, kind, error, seconds, choices)
        return None

    def expire(self) -> list[int]:
        """End the attempts whose leases have run out, and give the ids of their jobs."""
        ended = []
        for claim in map(Claim._make, self._database.rows(_EXPIRED)):
            with self._database.transaction() as connection:
                fence.lock_project(connection, claim.project_id)
                if not (job := connection.execute(_STILL_EXPIRED, {"job": claim.job_id}).first()):
                    continue
                if job.was_shared:
                    why = _GROUP_CUT_SHORT
                    transitions.end_attempt(connection, claim.job_id, "handed_back", error=why)
                    transitions.queue(connection, claim.job_id)
                else:
                    error = "Its worker stopped renewing the lease: killed, out of memory or stuck."
                    self._fail(connection, claim.job_id, "crashed", error)
                ended.append(claim.job_id)
        return ended

    def _fail(
        self,
        connection: Connection,
        job_id: int,
        kind: FailureKind,
        error: str,
        seconds: Seconds | None = None,
        choices: Sequence[Choice] = (),
    ) -> JobState:
        error = transitions.shown_error(error)
        transitions.end_attempt(connection, job_id, kind, seconds, error)
        failures = 1 + connection.execute(_FAILURES, {"job": job_id}).scalar_one()
        allowed = self._settings.max_attempts
        if failures >= min(allowed, _MOST_ATTEMPTS.get(kind, allowed)):
            transitions.mark_dead(connection, job_id, kind, error, choices)
            return "dead"
        first = self._settings.retry_delay_seconds
        delay = 0 if kind == "crashed" else backoff(failures, first, _LONGEST_DELAY_SECONDS)
        transitions.queue(connection, job_id, delay, failures=failures, kind=kind, error=error)
        return "queued"


def _group_among(due: Sequence[AnyRow]) -> Sequence[AnyRow]:
    """Choose the first job, and any later ones that can run with it.

    A part is slow, and a job that was tried before may have killed a process, so both run alone.
    Only a project's first job is taken, since the next must see what that one stores.
    """
    first_of_project: dict[str, AnyRow] = {}
    for job in due:
        first_of_project.setdefault(job.project_id, job)
    new = [job for job in first_of_project.values() if job.attempt == 0 and job.parent_id is None]
    return new if due[0] in new else due[:1]
