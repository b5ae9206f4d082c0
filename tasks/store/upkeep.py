"""Deleting: a project's data, and old runs and jobs."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, update

from labelscore.errors import OutageError
from schemas.settings import Settings
from tasks.store import fence, retention
from tasks.store.batch_labels import stored_batches
from tasks.store.clock import NOW
from tasks.store.database import AnyRow, Database
from tasks.store.deliveries import forget_project
from tasks.store.errors import LabelsGoneError, NotFoundError
from tasks.store.inbox import MESSAGE_PREFIX
from tasks.store.jobs import IS_EVENT
from tasks.store.projects import Projects, raise_revision
from tasks.store.purges import Purger, purge_blocks, purge_log
from tasks.store.runs import Runs
from tasks.store.tables import (
    batches,
    corrections,
    jobs,
    predictions,
    projects,
    receipts,
    runs,
    sessions,
    upload_uses,
    workers,
)
from tasks.store.versions import needed_versions

# Jobs are deleted in batches, so that no transaction keeps the workers waiting.
_JOBS_AT_ONCE = 500
# Redis may still hold the latest messages, so their receipts stay although their jobs are gone.
_LATEST_MESSAGES = 1000
_SOURCE = runs.c["blocks_job_id", "batches"]


class Deleted(NamedTuple):
    """How many runs and jobs were deleted."""

    runs: int
    jobs: int


class Upkeep:
    """Deletes projects, and prunes what is old."""

    def __init__(
        self, database: Database, projects: Projects, runs: Runs, purger: Purger, settings: Settings
    ) -> None:
        self._database = database
        self._projects = projects
        self._runs = runs
        self._purger = purger
        self._store_text = settings.store_text

    def delete_project(self, project_id: str) -> Deleted:
        """Delete its labels, uploads, runs and jobs, and return once their data is purged.

        A job that is running will store nothing, and no receiver hears of the project again.
        """
        self._projects.get(project_id)
        with self._database.transaction() as connection:
            fence.lock_project(connection, project_id)
            its_jobs = delete(jobs).where(jobs.c.project_id == project_id)
            # The parts go first, since one that is writing needs its job's row.
            connection.execute(its_jobs.where(~IS_EVENT))
            job_ids = connection.scalars(its_jobs.returning(jobs.c.id)).all()
            its_runs = delete(runs).where(runs.c.project_id == project_id)
            sources = connection.execute(its_runs.returning(*_SOURCE)).all()
            purge_blocks(connection, {*job_ids, *_readers(sources)})
            connection.execute(delete(batches).where(batches.c.project_id == project_id))
            for table in (predictions, upload_uses, receipts):
                # An event may have arrived just now. Its job starts the project anew.
                has_job = exists().where(jobs.c.id == table.c.job_id)
                connection.execute(delete(table).where(table.c.project_id == project_id, ~has_job))
            retention.delete_unneeded_uploads(connection, store_text=self._store_text)
            forget_project(connection, project_id)
            connection.execute(delete(corrections).where(corrections.c.project_id == project_id))
            connection.execute(delete(projects).where(projects.c.id == project_id))
            purge_log(connection)
        self._purge()
        return Deleted(len(sources), len(job_ids))

    def prunable(self, age: timedelta) -> Deleted:
        """How many runs and jobs `prune` would delete."""
        counts = (select(func.count()).where(old) for old in (_old_runs(age), _old_jobs(age)))
        return Deleted(*map(self._database.value, counts))

    def prune(self, age: timedelta) -> Deleted:
        """Delete old runs, ended jobs and uploads. Current runs, baselines and dead jobs stay."""
        old_runs, old_jobs = _old_runs(age), _old_jobs(age)
        deleted: Counter[str] = Counter()
        for (project_id,) in self._database.rows(
            select(runs.c.project_id).where(old_runs).distinct()
        ):
            # A project may be deleted meanwhile.
            with suppress(NotFoundError, LabelsGoneError):
                needed = self._needed_versions(project_id, old_runs)
                with self._database.transaction() as connection:
                    deleted["runs"] += _prune_runs(connection, project_id, old_runs, needed)
        while found := self._database.rows(select(jobs.c.id).where(old_jobs).limit(_JOBS_AT_ONCE)):
            batch = delete(jobs).where(old_jobs, jobs.c.id.in_([row.id for row in found]))
            with self._database.transaction() as connection:
                deleted["jobs"] += connection.execute(batch).rowcount
        with self._database.transaction() as connection:
            retention.delete_old_uploads(connection, age.total_seconds())
            retention.delete_unneeded_uploads(connection, store_text=self._store_text)
        self._tidy()
        self._purge()
        return Deleted(deleted["runs"], deleted["jobs"])

    def _needed_versions(self, project_id: str, old: ColumnElement[bool]) -> set[tuple[str, int]]:
        """Find the versions that gates need. That may score them, so no lock is held."""
        staying = select(runs.c.predictions).where(runs.c.project_id == project_id, ~old)
        used = {one for run in self._database.rows(staying) for one in run.predictions.items()}
        return needed_versions(self._runs.load(project_id), used)

    def _purge(self) -> None:
        self._purger.run()
        # A rewrite needs room for a copy, and a full disk is a likely reason for deleting.
        with suppress(OutageError):
            self._database.rewrite_if_small()
        with self._database.transaction() as connection:
            purge_log(connection)
        self._purger.run_to_the_end()

    def _tidy(self) -> None:
        """Drop the message receipts of deleted jobs, and workers and sessions that are gone."""
        has_job = exists().where(jobs.c.id == receipts.c.job_id)
        is_of_message = receipts.c.key.startswith(MESSAGE_PREFIX)
        latest = select(receipts.c.key).where(is_of_message).order_by(receipts.c.job_id.desc())
        is_latest = receipts.c.key.in_(latest.limit(_LATEST_MESSAGES).correlate(None))
        with self._database.transaction() as connection:
            connection.execute(delete(receipts).where(is_of_message, ~has_job, ~is_latest))
            connection.execute(delete(workers).where(workers.c.live_until < NOW))
            connection.execute(delete(sessions).where(sessions.c.expires_at < NOW))


def _old_runs(age: timedelta) -> ColumnElement[bool]:
    is_current = exists().where(projects.c.id == runs.c.project_id, projects.c.run_id == runs.c.id)
    return (runs.c.created_at <= datetime.now(UTC) - age) & ~is_current


def _old_jobs(age: timedelta) -> ColumnElement[bool]:
    ended = jobs.c.state.in_(["done", "discarded"])
    return IS_EVENT & ended & (jobs.c.finished_at <= NOW - age.total_seconds())


def _prune_runs(
    connection: Connection, project_id: str, old: ColumnElement[bool], needed: set[tuple[str, int]]
) -> int:
    """Delete a project's old runs, and the labels that only they used and no gate needs."""
    fence.lock_project(connection, project_id)
    its_own = runs.c.project_id == project_id
    pruned = delete(runs).where(its_own, old).returning(*_SOURCE)
    sources = connection.execute(pruned).all()
    kept = connection.execute(select(*_SOURCE, runs.c.predictions).where(its_own)).all()
    purge_blocks(connection, _readers(sources) - _readers(kept))
    used = {one for run in kept for one in run.predictions.items()}
    for batch in (batch for run in kept for batch in stored_batches(run.batches)):
        used |= {(labeler, own.job_id) for labeler, own in batch.predictions.items()}
    _prune_predictions(connection, project_id, used | needed)
    raise_revision(connection, project_id)
    return len(sources)


def _readers(sources: Sequence[AnyRow]) -> set[int]:
    """The jobs that read the blocks of these runs."""
    of_batches = {batch.job_id for run in sources for batch in stored_batches(run.batches)}
    return of_batches | {run.blocks_job_id for run in sources}


def _prune_predictions(connection: Connection, project_id: str, used: set[tuple[str, int]]) -> None:
    """Delete old predictions, but keep a labeler's newest for each batch, to outrank others."""
    stored = connection.execute(
        select(*predictions.c["labeler", "batch", "job_id", "state"])
        .where(predictions.c.project_id == project_id, predictions.c.state != "pending")
        .order_by(predictions.c.occurred_at, predictions.c.job_id)
    ).all()
    newest = {(labeler, batch): job_id for labeler, batch, job_id, _ in stored}
    for labeler, batch, job_id, state in stored:
        row = (predictions.c.job_id == job_id) & (predictions.c.labeler == labeler)
        if (labeler, job_id) in used:
            continue
        if newest[labeler, batch] != job_id:
            connection.execute(delete(predictions).where(row))
        elif state == "removed":
            connection.execute(update(predictions).where(row).values(labels=None))
