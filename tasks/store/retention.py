"""Deciding when an upload can be deleted, and deleting errors that quote it if no text is stored.

Everyone who sends the same file gets the same address, and their events come later. So an upload
counts how many events it still expects: one for each time that it was sent. While it expects any,
nothing deletes it.
"""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, case, delete, exists, insert, select, update

from tasks.store.clock import NOW
from tasks.store.purges import purge_log
from tasks.store.tables import attempts, batches, jobs, projects, purges, upload_uses, uploads

_EXPECTED_SECONDS = 24 * 60 * 60
_AFTER_REPEAT_SECONDS = 10 * 60
# After this long without a chunk, an unfinished upload's server is taken to have died.
_UNFINISHED_SECONDS = 60 * 60

_FORGOTTEN = "The input was refused. The reason is not kept, since LABELSCORE_STORE_TEXT is false."

_HAS_ENDED = jobs.c.state.in_(["done", "discarded"])
_ITS_USES = upload_uses.c.key == uploads.c.key
_IS_USED = exists().where(_ITS_USES)
# A job that has not ended may still read it.
_IS_AWAITED = exists().where(_ITS_USES, jobs.c.id == upload_uses.c.job_id, ~_HAS_ENDED)
# The files of a project's completion or batches are read again when a reading option changes.
_IS_CURRENT = exists().where(
    _ITS_USES,
    projects.c.id == upload_uses.c.project_id,
    (upload_uses.c.job_id == projects.c.completion_job_id)
    | projects.c.options.contains(uploads.c.key),
) | exists().where(
    _ITS_USES,
    batches.c.project_id == upload_uses.c.project_id,
    (upload_uses.c.job_id == batches.c.job_id) | batches.c.options.contains(uploads.c.key),
)
_IS_EXPECTED = (uploads.c.expected_events > 0) & (uploads.c.expected_until > NOW)
_MAY_GO = uploads.c.key.is_not(None) & ~_IS_EXPECTED

# A deleted upload has no name while its chunks are being purged.
IS_KEPT = uploads.c.name != ""
IS_UNFINISHED = IS_KEPT & uploads.c.key.is_(None)
# The columns of an upload that has just been sent, for the first time or again.
SENT = {
    "touched_at": NOW,
    "expected_events": case((_IS_EXPECTED, uploads.c.expected_events + 1), else_=1),
    "expected_until": NOW + _EXPECTED_SECONDS,
}


def record_uses(
    connection: Connection, project_id: str, job_id: int, keys: Collection[str]
) -> None:
    """Link uploads to a new event's job and project, and expect one event fewer for each."""
    for key in sorted(keys):
        expecting = update(uploads).where(uploads.c.key == key, _IS_EXPECTED)
        connection.execute(expecting.values(expected_events=uploads.c.expected_events - 1))
        connection.execute(
            insert(upload_uses), {"key": key, "job_id": job_id, "project_id": project_id}
        )


def record_repeat(connection: Connection, keys: Collection[str]) -> None:
    """Shorten the wait of uploads that a repeated event names.

    They were probably sent again for that event, so no other will come. That is not certain,
    so they wait a little longer for the event of another sender.
    """
    until = NOW + _AFTER_REPEAT_SECONDS
    waits_for_one = (uploads.c.expected_events == 1) & (uploads.c.expected_until > until)
    for key in sorted(keys):
        waiting = update(uploads).where(uploads.c.key == key, waits_for_one)
        connection.execute(waiting.values(expected_until=until))


def outlives(project_id: str) -> ColumnElement[bool]:
    """Whether an upload is one of the project's, and would stay if the project were deleted."""
    by_project = upload_uses.c.project_id == project_id
    return _IS_USED.where(by_project) & (_IS_EXPECTED | _IS_USED.where(~by_project))


def delete_unneeded_uploads(connection: Connection, *, store_text: bool) -> None:
    """Delete the uploads that no project names or, if no text is stored, that no job awaits."""
    abandoned = IS_UNFINISHED & (uploads.c.touched_at < NOW - _UNFINISHED_SECONDS)
    delete_uploads(connection, abandoned | (_MAY_GO & ~(_IS_USED if store_text else _IS_AWAITED)))


def forget_text_of_ended_jobs(connection: Connection, project_id: str) -> None:
    """Delete the uploads of a project's ended jobs, and their errors, which may quote the input."""
    delete_unneeded_uploads(connection, store_text=False)
    ended = select(jobs.c.id).where(jobs.c.project_id == project_id, _HAS_ENDED).correlate(None)
    theirs = (jobs.c.project_id == project_id) & (
        jobs.c.id.in_(ended) | jobs.c.parent_id.in_(ended)
    )
    in_jobs = update(jobs).where(theirs, jobs.c.kind == "bad_input", jobs.c.error != _FORGOTTEN)
    in_attempts = update(attempts).where(
        attempts.c.job_id.in_(select(jobs.c.id).where(theirs)),
        attempts.c.outcome == "bad_input",
        attempts.c.error != _FORGOTTEN,
    )
    forgotten = connection.execute(in_jobs.values(error=_FORGOTTEN, choices=None)).rowcount
    forgotten += connection.execute(in_attempts.values(error=_FORGOTTEN)).rowcount
    if forgotten:
        purge_log(connection)


def delete_old_uploads(connection: Connection, seconds: float) -> None:
    """Delete the old uploads that no job awaits and no current completion names."""
    is_old = uploads.c.touched_at <= NOW - seconds
    delete_uploads(connection, _MAY_GO & is_old & ~_IS_AWAITED & ~_IS_CURRENT)
    # A job that lost its file keeps its use, since the file may be sent again for a retry.
    has_job = exists().where(jobs.c.id == upload_uses.c.job_id)
    connection.execute(delete(upload_uses).where(~exists().where(_ITS_USES), ~has_job))


def delete_uploads(connection: Connection, which: ColumnElement[bool]) -> None:
    """Take away these uploads' addresses and names, and leave their chunks to be purged."""
    # One that is locked is being sent, named or deleted by someone else.
    free = select(uploads.c.id).where(which).with_for_update(skip_locked=True, of=uploads)
    for upload_id in connection.scalars(free).all():
        # Asking again, now under the lock, finds an event that has named it in the meantime.
        chosen = update(uploads).where(uploads.c.id == upload_id, which)
        if connection.execute(chosen.values(key=None, name="")).rowcount:
            connection.execute(insert(purges), {"upload_id": upload_id})
