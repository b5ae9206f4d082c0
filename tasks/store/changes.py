"""The one commit in which a job changes its project: run, predictions, announcement and `done`."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, update

from labelscore.labels.names import fold
from labelscore.models.results import Named
from schemas.events import AgentFinished, ProjectCompleted, RescoreRequested
from schemas.settings import Settings
from tasks.store import fence, transitions
from tasks.store.batches import Completion, SentBatch, assign_predictions, save_batches
from tasks.store.clock import NOW
from tasks.store.database import AnyRow, Database
from tasks.store.fence import Claim
from tasks.store.inbox import add_follow_up
from tasks.store.labels import EventOrder, Submission, add_blocks, add_submissions
from tasks.store.new_runs import NewRun, add_run
from tasks.store.projects import raise_revision
from tasks.store.purges import Purger
from tasks.store.retention import forget_text_of_ended_jobs
from tasks.store.snapshots import Assignment, ProjectSnapshot
from tasks.store.tables import block_counts, blocks, jobs, predictions, projects
from tasks.store.transitions import Seconds

_PROJECT = projects.c.id == bindparam("project")
_LOCK = (
    select(*projects.c["revision", "turn_job_id", "turn_attempt"])
    .where(_PROJECT)
    .with_for_update(key_share=True)
)
_TAKE_TURN = update(projects).where(_PROJECT)


@dataclass(frozen=True)
class Change:
    """What a job, or an operator, wants to do to a project."""

    # What the change was worked out from.
    snapshot: ProjectSnapshot
    state: Literal["done", "waiting"] = "done"
    note: str | None = None
    submissions: Sequence[Submission] = ()
    run: NewRun | None = None
    # The project's new source or options.
    completion: Completion | None = None
    reopening: EventOrder | None = None
    given_name: str | None = None
    # When the reading of the run's source began, if this job read it.
    read_at: float | None = None
    # When an agent that wrote into the source was heard of.
    written_at: float = 0
    # The project's batches, if they change.
    batches: list[SentBatch] | None = None
    # By the name of a batch, the jobs whose predictions are for it alone from now on.
    assigned: Mapping[str, Sequence[int]] = field(default_factory=dict)

    def with_batches(self, submissions: Sequence[Submission]) -> list[Submission]:
        """These submissions, each with the batch that this change assigns it to."""
        by_job = {job_id: name for name, job_ids in self.assigned.items() for job_id in job_ids}
        return [replace(one, batch=by_job.get(one.order.job_id, one.batch)) for one in submissions]


class CommitOutcome(Enum):
    """How a commit ended. Nothing is stored unless it is `COMMITTED`."""

    COMMITTED = auto()
    # The project is no longer as the snapshot had it, so the change must be worked out again.
    PROJECT_CHANGED = auto()
    # Another job has claimed the project's next commit.
    NOT_ITS_TURN = auto()


class Removed(NamedTuple):
    """The run that was made without a labeler's predictions, or without a batch."""

    # It is None if the project is not completed.
    run_id: int | None


class Changes:
    """Applies a change if, and only if, the project is still as its snapshot had it."""

    def __init__(self, database: Database, purger: Purger, settings: Settings) -> None:
        self._database = database
        self._purger = purger
        self._store_text = settings.store_text

    def commit(
        self, claim: Claim, job: Assignment, change: Change, seconds: Seconds, *, take_turn: bool
    ) -> CommitOutcome:
        """Store a job's change and end its attempt.

        With `take_turn`, a job that finds the project changed claims its next commit, so that a
        stream of quicker jobs cannot keep it out for ever.
        """
        began = time.perf_counter()
        with self._database.transaction() as connection:
            project = connection.execute(_LOCK, {"project": claim.project_id}).first()
            fence.hold(connection, claim)
            if project is None:
                return CommitOutcome.PROJECT_CHANGED
            if _is_anothers_turn(connection, project, claim):
                return CommitOutcome.NOT_ITS_TURN
            if project.revision != change.snapshot.revision:
                if take_turn:
                    turn = {"turn_job_id": claim.job_id, "turn_attempt": claim.attempt}
                    connection.execute(_TAKE_TURN, {"project": claim.project_id, **turn})
                return CommitOutcome.PROJECT_CHANGED
            _keep_labels(connection, claim, change, was_split=job.plan is not None)
            run_id = _apply(connection, claim.project_id, change, job)
            if change.state == "waiting":
                transitions.release(connection, claim.job_id, state="waiting", note=change.note)
            else:
                columns = {"run_id": run_id, "note": change.note, "kind": None, "error": None}
                if change.run and isinstance(job.event, AgentFinished):
                    columns |= _if_absent(change.run, job.event.labeler)
                transitions.finish(connection, claim.job_id, "done", **columns)
            if not self._store_text:
                forget_text_of_ended_jobs(connection, claim.project_id)
            storing = seconds.get("store", 0) + time.perf_counter() - began
            transitions.end_attempt(
                connection, claim.job_id, change.state, {**seconds, "store": storing}
            )
        if not self._store_text:
            self._purger.run_briefly()
        return CommitOutcome.COMMITTED

    def remove(self, project_id: str, labeler: str, change: Change) -> Removed | None:
        """Forget a labeler's predictions, and store the run that was made without them.

        The answer is None, and nothing is written, if the project has changed since the snapshot.
        """
        theirs = (predictions.c.project_id == project_id) & (predictions.c.labeler == labeler)
        with self._database.transaction() as connection:
            if fence.lock_project(connection, project_id) != change.snapshot.revision:
                return None
            for job in _waiting(connection, project_id):
                if job.labeler == labeler:
                    note = "Its predictions were removed."
                    transitions.finish(connection, job.id, "discarded", note=note)
                    transitions.drop_work(connection, job.id)
            # The rest stay for the earlier runs that were made with them.
            remembered = update(predictions).where(theirs, predictions.c.state == "remembered")
            connection.execute(remembered.values(state="removed"))
            return Removed(_apply(connection, project_id, change, job=None))

    def remove_batch(self, project_id: str, change: Change) -> Removed | None:
        """Store the run that was made without a batch. As with `remove`, None is for a retry."""
        with self._database.transaction() as connection:
            if fence.lock_project(connection, project_id) != change.snapshot.revision:
                return None
            return Removed(_apply(connection, project_id, change, job=None))


def _is_anothers_turn(connection: Connection, project: AnyRow, claim: Claim) -> bool:
    """Tell whether another job has reserved the next commit, and still holds its lease."""
    if project.turn_job_id in (None, claim.job_id):
        return False
    holder = select(jobs.c.id).where(
        jobs.c.id == project.turn_job_id,
        jobs.c.attempt == project.turn_attempt,
        jobs.c.leased_until > NOW,
    )
    return connection.scalar(holder) is not None


def _keep_labels(connection: Connection, claim: Claim, change: Change, *, was_split: bool) -> None:
    """Store the source and predictions that the change uses, and drop the rest that it read."""
    if change.run and claim.job_id in change.run.source.job_ids:
        add_blocks(connection, claim.job_id, change.run.unsaved)
    else:
        connection.execute(delete(blocks).where(blocks.c.job_id == claim.job_id))
    if was_split:
        # Its submissions were stored as pending, for its parts.
        own = predictions.c.job_id == claim.job_id
        kept = predictions.c.labeler.in_([submission.labeler for submission in change.submissions])
        connection.execute(delete(predictions).where(own, ~kept))
        batch = next((submission.batch for submission in change.submissions), None)
        connection.execute(update(predictions).where(own).values(state="remembered", batch=batch))
        connection.execute(delete(block_counts).where(block_counts.c.job_id == claim.job_id))
    else:
        add_submissions(connection, claim.project_id, change.submissions, "remembered")


def _apply(
    connection: Connection, project_id: str, change: Change, job: Assignment | None
) -> int | None:
    """Update the project's row, and store the change's run if it has one."""
    snapshot, run_id = change.snapshot, None
    given_name = change.given_name or snapshot.given_name
    columns: dict[str, Any] = {
        "written_at": max(change.written_at, snapshot.written_at),
        "read_at": change.read_at or snapshot.read_at,
        "given_name": given_name,
    }
    if given_name:
        columns["name"] = given_name
    if completion := change.completion:
        columns |= {
            "completed_at": completion.order.occurred_at,
            "completion_job_id": completion.order.job_id,
            "source": completion.source,
            "prediction_addresses": completion.predictions,
            "options": completion.options.model_dump_json(exclude_defaults=True),
        }
        if snapshot.completion is None:
            # A mistyped date in the future must not stretch the timeline.
            occurred_at = completion.order.occurred_at
            columns["first_completed_at"] = min(occurred_at, job.arrived_at) if job else occurred_at
    if change.batches is not None:
        assign_predictions(connection, project_id, change.assigned)
        save_batches(connection, project_id, change.batches, snapshot.batches)
    if reopening := change.reopening:
        columns |= {"reopened_at": reopening.occurred_at, "reopening_job_id": reopening.job_id}
    if run := change.run:
        name = given_name or run.source.header.name or project_id
        run_id = add_run(connection, Named(id=project_id, name=name), run, job)
        columns |= {"run_id": run_id, "name": name}
        is_completion = job and isinstance(job.event, ProjectCompleted) and change.completion
        if is_completion and snapshot.submissions:
            _settle_waiting(connection, project_id, change, run_id, columns["read_at"])
        if snapshot.completion and columns["read_at"] < snapshot.written_at and change.read_at:
            # An agent wrote into the source while it was read. A newer run will have its labels.
            add_follow_up(connection, RescoreRequested(project_id=project_id, reread=True))
    raise_revision(connection, project_id, **columns)
    return run_id


def _waiting(connection: Connection, project_id: str) -> Sequence[AnyRow]:
    query = select(*jobs.c["id", "labeler", "created_at"])
    query = query.where(jobs.c.project_id == project_id, jobs.c.state == "waiting")
    return connection.execute(query).all()


def _settle_waiting(
    connection: Connection, project_id: str, change: Change, run_id: int, read_at: float
) -> None:
    """End or requeue the agents' jobs that waited for the project's completion, or a batch's."""
    run = change.run
    assert run is not None
    sent = {fold(batch.name) for batch in change.batches or ()}
    submissions = change.with_batches(change.snapshot.submissions)
    by_job = {one.order.job_id: one for one in submissions}
    misfits = {submission.order.job_id: why for submission, why in run.misfits.items()}
    for job in _waiting(connection, project_id):
        if job.id in misfits:
            error = misfits[job.id]
            transitions.mark_dead(connection, job.id, "bad_input", error.message, error.choices)
            continue
        batch = by_job[job.id].batch if job.id in by_job else None
        if batch is None:
            newest = run.chosen[job.labeler]
        elif fold(batch) in sent:
            rivals = [one for one in [*submissions, *change.submissions] if one.is_for(batch)]
            own = (one for one in rivals if one.labeler == job.labeler and one not in run.misfits)
            newest = max(own, key=lambda one: one.order)
        else:
            continue
        if newest.order.job_id != job.id:
            note = transitions.superseded_note(newest.order.job_id)
            transitions.finish(connection, job.id, "done", note=note)
        elif not newest.has_labels and job.created_at > read_at:
            # It wrote into the source after the reading began, so it must read the source itself.
            transitions.queue(connection, job.id)
        else:
            columns = {"run_id": run_id, "note": None} | _if_absent(run, job.labeler)
            transitions.finish(connection, job.id, "done", **columns)


def _if_absent(run: NewRun, agent: str) -> dict[str, Any]:
    """End the job of an agent that a run lacks with no run, so that no wait takes it as scored."""
    return {"run_id": None, "note": why} if (why := run.why_absent(agent)) else {}
