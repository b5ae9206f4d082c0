"""Fencing: the check that keeps an attempt which has lost its lease from writing."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from tasks.store.errors import LeaseLostError
from tasks.store.tables import jobs, projects


class Claim(NamedTuple):
    """One attempt's hold on a job."""

    job_id: int
    attempt: int
    project_id: str
    # A part has the id of its event's job here.
    parent_id: int | None


_LEASED = (
    select(jobs.c.id, jobs.c.attempt)
    .where(jobs.c.id.in_(bindparam("jobs", expanding=True)), jobs.c.leased_until.is_not(None))
    .order_by(jobs.c.id)
    .with_for_update(key_share=True)
)
_PROJECT = (
    select(projects.c.revision)
    .where(projects.c.id == bindparam("project"))
    .with_for_update(key_share=True)
)


def held(connection: Connection, claims: Sequence[Claim]) -> list[Claim]:
    """Lock the jobs until the transaction ends, and give the claims that still have their lease."""
    leased = connection.execute(_LEASED, {"jobs": [claim.job_id for claim in claims]})
    attempts = dict(leased.all())
    return [claim for claim in claims if attempts.get(claim.job_id) == claim.attempt]


def hold(connection: Connection, claim: Claim) -> None:
    """Lock the job until the transaction ends, provided that this attempt still has its lease."""
    if not held(connection, [claim]):
        raise LeaseLostError


def lock_project(connection: Connection, project_id: str | None) -> int | None:
    """Lock the project until the transaction ends, and give its revision. Call it before `hold`."""
    revision: int | None = connection.scalar(_PROJECT, {"project": project_id})
    return revision
