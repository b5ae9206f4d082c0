"""The one commit in which a job changes its project: run, predictions, announcement and `done`.

The jobs of several projects can share it, and then share its statements too.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from labelscore.labels.names import fold
from labelscore.models.results import Named
from schemas.events import AgentFinished, ProjectCompleted, RescoreRequested
from schemas.settings import Settings
from tasks.store import fence, transitions
from tasks.store.batches import Completion, SentBatch, assign_predictions, save_batches
from tasks.store.bulk import execute_for_each
from tasks.store.clock import NOW
from tasks.store.database import AnyRow, Database
from tasks.store.fence import Claim
from tasks.store.inbox import add_follow_up
from tasks.store.labels import EventOrder, Submission, add_submissions
from tasks.store.new_runs import NewRun, ProjectRun, add_runs
from tasks.store.projects import update_projects
from tasks.store.purges import Purger
from tasks.store.retention import forget_text_of_ended_jobs
from tasks.store.snapshots import Assignment, ProjectSnapshot
from tasks.store.tables import block_counts, blocks, jobs, predictions, projects
from tasks.store.transitions import EndedAttempt, Seconds

_TO_LOCK = select(*projects.c["id", "revision", "turn_job_id", "turn_attempt"]).where(
    projects.c.id.in_(bindparam("projects", expanding=True))
)
_LOCK = _TO_LOCK.with_for_update(key_share=True)
_LOCK_IF_FREE = _TO_LOCK.with_for_update(key_share=True, skip_locked=True)
_TAKE_TURN = update(projects).where(projects.c.id == bindparam("project"))
_ADD_BLOCKS = insert(blocks)
_DROP_BLOCKS = delete(blocks).where(blocks.c.job_id == bindparam("job"))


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


class JobChange(NamedTuple):
    """A change, with the attempt that wants to commit it."""

    claim: Claim
    job: Assignment
    change: Change
    seconds: Seconds
    # If the project has changed, the job claims its next commit, so that a stream of quicker jobs
    # cannot keep it out for ever.
    take_turn: bool


class CommitOutcome(Enum):
    """How a commit ended. Nothing is stored unless it is `COMMITTED`."""

    COMMITTED = auto()
    # The project is no longer as the snapshot had it, or is being changed just now. So the change
    # must be worked out again.
    PROJECT_CHANGED = auto()
    # Another job has claimed the project's next commit.
    NOT_ITS_TURN = auto()
    LEASE_LOST = auto()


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

    def commit(self, wanted: Sequence[JobChange], *, wait: bool) -> list[CommitOutcome]:
        """Store the changes of jobs of different projects, and end their attempts.

        Each has an outcome of its own. Only a lone job may `wait` for its project's lock. So a
        locked project holds up no other, and no two commits can deadlock over their projects.
        """
        assert len({one.claim.project_id for one in wanted}) == len(wanted)
        assert len(wanted) == 1 or not wait
        began = time.perf_counter()
        with self._database.transaction() as connection:
            outcomes = _lock_and_check(connection, wanted, wait=wait)
            paired = zip(wanted, outcomes, strict=True)
            accepted = [one for one, outcome in paired if outcome is CommitOutcome.COMMITTED]
            if not accepted:
                return outcomes
            _keep_labels(connection, accepted)
            changes = {one.claim.project_id: (one.change, one.job) for one in accepted}
            _end_jobs(connection, accepted, run_ids=_apply(connection, changes))
            if not self._store_text:
                for project_id in changes:
                    forget_text_of_ended_jobs(connection, project_id)
            share = (time.perf_counter() - began) / len(accepted)
            transitions.end_attempts(connection, [_ended(one, share) for one in accepted])
        if not self._store_text:
            self._purger.run_briefly()
        return outcomes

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
            return Removed(_apply(connection, {project_id: (change, None)}).get(project_id))

    def remove_batch(self, project_id: str, change: Change) -> Removed | None:
        """Store the run that was made without a batch. As with `remove`, None is for a retry."""
        with self._database.transaction() as connection:
            if fence.lock_project(connection, project_id) != change.snapshot.revision:
                return None
            return Removed(_apply(connection, {project_id: (change, None)}).get(project_id))


def _lock_and_check(
    connection: Connection, wanted: Sequence[JobChange], *, wait: bool
) -> list[CommitOutcome]:
    """Lock the projects and then their jobs, and tell which changes can be committed."""
    ids = {"projects": [one.claim.project_id for one in wanted]}
    locked = {row.id: row for row in connection.execute(_LOCK if wait else _LOCK_IF_FREE, ids)}
    held = fence.held(connection, [one.claim for one in wanted if one.claim.project_id in locked])

    def outcome(one: JobChange) -> CommitOutcome:
        claim = one.claim
        if (project := locked.get(claim.project_id)) is None:
            return CommitOutcome.PROJECT_CHANGED
        if claim not in held:
            return CommitOutcome.LEASE_LOST
        if _is_anothers_turn(connection, project, claim):
            return CommitOutcome.NOT_ITS_TURN
        if project.revision == one.change.snapshot.revision:
            return CommitOutcome.COMMITTED
        if one.take_turn:
            turn = {"turn_job_id": claim.job_id, "turn_attempt": claim.attempt}
            connection.execute(_TAKE_TURN, {"project": claim.project_id, **turn})
        return CommitOutcome.PROJECT_CHANGED

    return list(map(outcome, wanted))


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


def _keep_labels(connection: Connection, accepted: Sequence[JobChange]) -> None:
    """Store the sources and predictions that the changes use, and drop the rest that was read."""
    unsaved, unused = [], []
    for claim, job, change, *_ in accepted:
        if change.run and claim.job_id in change.run.source.job_ids:
            for position, labels in change.run.unsaved.items():
                unsaved.append({"job_id": claim.job_id, "position": position, "labels": labels})
        else:
            unused.append({"job": claim.job_id})
        if job.plan is None:
            add_submissions(connection, claim.project_id, change.submissions, "remembered")
        else:
            _keep_pending(connection, claim, change)
    execute_for_each(connection, _ADD_BLOCKS, unsaved)
    execute_for_each(connection, _DROP_BLOCKS, unused)


def _keep_pending(connection: Connection, claim: Claim, change: Change) -> None:
    """Keep the submissions that a split job stored for its parts, and drop the parts' counts."""
    own = predictions.c.job_id == claim.job_id
    kept = predictions.c.labeler.in_([submission.labeler for submission in change.submissions])
    connection.execute(delete(predictions).where(own, ~kept))
    batch = next((submission.batch for submission in change.submissions), None)
    connection.execute(update(predictions).where(own).values(state="remembered", batch=batch))
    connection.execute(delete(block_counts).where(block_counts.c.job_id == claim.job_id))


def _end_jobs(
    connection: Connection, accepted: Sequence[JobChange], run_ids: Mapping[str, int]
) -> None:
    done = {}
    for claim, job, change, *_ in accepted:
        if change.state == "waiting":
            transitions.release(connection, claim.job_id, state="waiting", note=change.note)
            continue
        run_id = run_ids.get(claim.project_id)
        done[claim.job_id] = {"run_id": run_id, "note": change.note, "kind": None, "error": None}
        if change.run and isinstance(job.event, AgentFinished):
            done[claim.job_id] |= _if_absent(change.run, job.event.labeler)
    transitions.finish_all(connection, done)


def _ended(one: JobChange, commit_seconds: float) -> EndedAttempt:
    storing = one.seconds.get("store", 0) + commit_seconds
    return EndedAttempt(one.claim.job_id, one.change.state, {**one.seconds, "store": storing})


def _apply(
    connection: Connection, changes: Mapping[str, tuple[Change, Assignment | None]]
) -> dict[str, int]:
    """Update each project's row and store its run, if it has one. Give the runs' ids by project."""
    columns, new_runs = {}, []
    for project_id, (change, job) in changes.items():
        columns[project_id] = own = _project_columns(change, job)
        if change.batches is not None:
            assign_predictions(connection, project_id, change.assigned)
            save_batches(connection, project_id, change.batches, change.snapshot.batches)
        if run := change.run:
            own["name"] = own["given_name"] or run.source.header.name or project_id
            new_runs.append(ProjectRun(Named(id=project_id, name=own["name"]), run, job))
    run_ids = add_runs(connection, new_runs)
    for project_id, run_id in run_ids.items():
        change, job = changes[project_id]
        snapshot, read_at = change.snapshot, columns[project_id]["read_at"]
        columns[project_id]["run_id"] = run_id
        is_completion = job and isinstance(job.event, ProjectCompleted) and change.completion
        if is_completion and snapshot.submissions:
            _settle_waiting(connection, project_id, change, run_id, read_at)
        if snapshot.completion and read_at < snapshot.written_at and change.read_at:
            # An agent wrote into the source while it was read. A newer run will have its labels.
            add_follow_up(connection, RescoreRequested(project_id=project_id, reread=True))
    update_projects(connection, columns)
    return run_ids


def _project_columns(change: Change, job: Assignment | None) -> dict[str, Any]:
    """What a change sets in its project's row, apart from the run."""
    snapshot = change.snapshot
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
    if reopening := change.reopening:
        columns |= {"reopened_at": reopening.occurred_at, "reopening_job_id": reopening.job_id}
    return columns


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
