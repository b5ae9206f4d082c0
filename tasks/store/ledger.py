"""Taking jobs, and what happens to one whose attempt fails."""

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
from tasks.store.database import Database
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

_JOB = jobs.c.id == bindparam("job")
_LEASE_END = NOW + bindparam("seconds")
_CLAIM_COLUMNS = jobs.c["id", "attempt", "project_id", "parent_id"]
_DUE = select(jobs.c.id).where(IS_DUE)
_TAKE = (
    update(jobs)
    .values(state="running", attempt=jobs.c.attempt + 1, started_at=NOW, leased_until=_LEASE_END)
    .returning(*_CLAIM_COLUMNS)
)
_FIRST_DUE = _DUE.limit(1).with_for_update(skip_locked=True).correlate(None)
# Events come before parts, so a small project does not wait for a large one. Large ones take turns.
_CLAIM_NEXT = _TAKE.where(
    jobs.c.id == _FIRST_DUE.order_by(jobs.c.part, jobs.c.id).scalar_subquery()
)
_OVERDUE_PART = _FIRST_DUE.where(jobs.c.part > 0, jobs.c.due_at < NOW - _EVENTS_FIRST_SECONDS)
_CLAIM_OVERDUE_PART = _TAKE.where(
    jobs.c.id == _OVERDUE_PART.order_by(jobs.c.due_at, jobs.c.id).scalar_subquery()
)
_RENEW = update(jobs).where(_JOB).values(leased_until=_LEASE_END)
_COUNT_DUE = select(func.count()).select_from(_DUE.limit(bindparam("most")).subquery())
_EXPIRED = select(*_CLAIM_COLUMNS).where(jobs.c.state == "running", jobs.c.leased_until < NOW)
_FAILURES = select(jobs.c.failures).where(_JOB)


class Ledger:
    """Gives jobs to workers under leases, and takes them back."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        # Since when this process has taken no part.
        self._events_since: float | None = None

    def claim_next(self, worker: str) -> Claim | None:
        """Begin an attempt at the first job that is due, under a lease."""
        now, claim = time.monotonic(), None
        if self._events_since is not None and now - self._events_since > _EVENTS_FIRST_SECONDS:
            self._events_since = None
            claim = self._claim(_CLAIM_OVERDUE_PART, worker)
        claim = claim or self._claim(_CLAIM_NEXT, worker)
        took_event = claim is not None and claim.parent_id is None
        self._events_since = (self._events_since or now) if took_event else None
        return claim

    def _claim(self, statement: Executable, worker: str) -> Claim | None:
        row = self._database.row(statement, worker=worker, seconds=self._settings.lease_seconds)
        return None if row is None else Claim(*row)

    def count_due(self, limit: int) -> int:
        """How many jobs are waiting for a worker, counted up to `limit`."""
        return int(self._database.value(_COUNT_DUE, most=limit))

    def renew(self, claim: Claim) -> bool:
        """Extend the attempt's lease. The answer is false if the lease is lost already."""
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
                still = _EXPIRED.where(_JOB).with_for_update(key_share=True)
                if connection.execute(still, {"job": claim.job_id}).first():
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
