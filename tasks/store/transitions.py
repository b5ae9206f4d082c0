"""The steps from one state of a job to the next. Each runs in its caller's transaction."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from labelscore.addresses import without_link_secrets
from labelscore.choices import Choice
from labelscore.errors import printable
from schemas.events import EvaluationFailed, FailureKind
from schemas.jobs import JobState, Outcome, Stage
from tasks.store.bulk import execute_for_each
from tasks.store.clock import NOW
from tasks.store.outbox import announce
from tasks.store.tables import (
    STAGE_SHARDS,
    STAGES,
    AnyText,
    attempts,
    block_counts,
    blocks,
    jobs,
    predictions,
    stage_totals,
)

Seconds = Mapping[Stage, float]

# The note of a job whose labels gave way to newer ones begins with this.
SUPERSEDED = "It was superseded"

_ERROR_LENGTH = 4000
_JOB = jobs.c.id == bindparam("job")
_SPENT = {f"{stage}_seconds": bindparam(stage, type_=NOW.type) for stage in STAGES}

_RECORD = insert(attempts).from_select(
    ["job_id", "number", "worker", "started_at", "finished_at", "outcome", "error", *_SPENT],
    select(
        *jobs.c["id", "attempt", "worker", "started_at"],
        NOW,
        bindparam("how", type_=AnyText),
        bindparam("why", type_=AnyText),
        *_SPENT.values(),
    ).where(_JOB),
)
_ADD_UP = (
    update(stage_totals)
    .where(stage_totals.c.shard == bindparam("row"))
    .values(attempts=stage_totals.c.attempts + bindparam("ended"))
    .values({name: stage_totals.c[name] + spent for name, spent in _SPENT.items()})
)
# Any column that is named when these run is set too.
_RELEASE = update(jobs).where(_JOB).values(leased_until=None)
_QUEUE = _RELEASE.values(
    state="queued", due_at=NOW + bindparam("delay"), finished_at=None, choices=None
)
_FINISH = _RELEASE.values(finished_at=NOW, progress=None, plan=None)


class EndedAttempt(NamedTuple):
    """What a job's history keeps of an attempt."""

    job_id: int
    outcome: Outcome
    seconds: Seconds | None = None
    error: str | None = None


def shown_error(error: str) -> str:
    """An error in the form that is kept: of bounded length, and without a link's credentials."""
    text = without_link_secrets(error[:_ERROR_LENGTH])
    return text.encode(errors="backslashreplace").decode()


def superseded_note(newer_job_id: int) -> str:
    """Word the note of a job whose event is older than that of another."""
    return f"{SUPERSEDED} by the newer event of job {newer_job_id}."


def end_attempt(
    connection: Connection,
    job_id: int,
    outcome: Outcome,
    seconds: Seconds | None = None,
    error: str | None = None,
) -> None:
    """Add the running attempt to the job's history."""
    end_attempts(connection, [EndedAttempt(job_id, outcome, seconds, error)])


def end_attempts(connection: Connection, ended: Sequence[EndedAttempt]) -> None:
    """Add the running attempts to their jobs' histories."""
    rows = (
        {"job": one.job_id, "how": one.outcome, "why": one.error} | _spent([one.seconds or {}])
        for one in ended
    )
    execute_for_each(connection, _RECORD, rows)
    if timed := [one.seconds for one in ended if one.seconds]:
        # A transaction takes only one shard, so that no two can deadlock over them.
        shard = random.randrange(STAGE_SHARDS)
        connection.execute(_ADD_UP, {"row": shard, "ended": len(timed), **_spent(timed)})


def _spent(timed: Sequence[Seconds]) -> dict[str, float]:
    return {stage: sum(seconds.get(stage, 0.0) for seconds in timed) for stage in STAGES}


def release(connection: Connection, job_id: int, **columns: object) -> None:
    """End the job's lease. Something else will move it on."""
    connection.execute(_RELEASE, {"job": job_id, "kind": None, "error": None, **columns})


def queue(connection: Connection, job_id: int, delay: float = 0, **columns: object) -> None:
    """Make the job due after `delay` seconds."""
    connection.execute(_QUEUE, {"job": job_id, "delay": float(delay), **columns})


def finish(connection: Connection, job_id: int, state: JobState, **columns: object) -> None:
    """End the job in this state."""
    connection.execute(_FINISH, {"job": job_id, "state": state, **columns})


def finish_all(connection: Connection, columns: Mapping[int, Mapping[str, object]]) -> None:
    """End several jobs as `done`, given the other columns of each by its id."""
    rows = ({"job": job_id, "state": "done", **own} for job_id, own in columns.items())
    execute_for_each(connection, _FINISH, rows)


def mark_dead(
    connection: Connection,
    job_id: int,
    kind: FailureKind,
    error: str,
    choices: Sequence[Choice] = (),
) -> None:
    """Make the job `dead` and announce that. A part takes its event's job with it.

    With `choices`, the error is a question, which the event's job keeps for an operator to answer.
    """
    job = connection.execute(
        select(*jobs.c["parent_id", "event_id", "project_id"]).where(_JOB), {"job": job_id}
    ).one()
    error = shown_error(error)
    if job.parent_id is not None:
        finish(connection, job_id, "dead", kind=kind, error=error)
        mark_dead(connection, job.parent_id, kind, error, choices)
        return
    kept = [{"label": printable(each.label), "options": each.options} for each in choices]
    finish(connection, job_id, "dead", kind=kind, error=error, choices=kept or None)
    drop_work(connection, job_id)
    failed = {
        "event_id": job.event_id,
        "project_id": job.project_id,
        "job_id": job_id,
        "kind": kind,
        "error": error,
        "choices": kept,
    }
    announce(connection, EvaluationFailed, [failed])


def drop_work(connection: Connection, job_id: int) -> None:
    """Stop the parts of a job that has made no run, and forget the labels that it read."""
    # The parts go first: once they are stopped, no more blocks can arrive.
    connection.execute(
        update(jobs)
        .where(jobs.c.parent_id == job_id, jobs.c.state.in_(["queued", "running"]))
        .values(state="discarded", leased_until=None, finished_at=NOW, progress=None)
    )
    for table in (blocks, block_counts, predictions):
        connection.execute(delete(table).where(table.c.job_id == job_id))
