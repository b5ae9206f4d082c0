"""Fencing: the check that keeps an attempt which has lost its lease from writing."""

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


_HELD = (
    select(jobs.c.id)
    .where(
        jobs.c.id == bindparam("job"),
        jobs.c.attempt == bindparam("number"),
        jobs.c.leased_until.is_not(None),
    )
    .with_for_update(key_share=True)
)
_PROJECT = (
    select(projects.c.revision)
    .where(projects.c.id == bindparam("project"))
    .with_for_update(key_share=True)
)


def hold(connection: Connection, claim: Claim) -> None:
    """Lock the job until the transaction ends, provided that this attempt still has its lease."""
    if connection.scalar(_HELD, {"job": claim.job_id, "number": claim.attempt}) is None:
        raise LeaseLostError


def lock_project(connection: Connection, project_id: str | None) -> int | None:
    """Lock the project until the transaction ends, and give its revision. Call it before `hold`."""
    revision: int | None = connection.scalar(_PROJECT, {"project": project_id})
    return revision
