"""The one commit in which a job changes its project: run, predictions, announcement and `done`."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from labelscore.errors import quote
from labelscore.models.options import Options
from schemas.events import EvaluationCompleted
from tasks.store import fence, transitions
from tasks.store.database import Database
from tasks.store.fence import Claim
from tasks.store.labels import StoredSource, Submission, add_blocks, add_submissions
from tasks.store.outbox import announce
from tasks.store.projects import revise
from tasks.store.snapshots import Completion, ProjectSnapshot
from tasks.store.tables import block_counts, blocks, jobs, predictions, runs, scores
from tasks.store.transitions import Seconds

_ADD_RUN = insert(runs).returning(runs.c.id)
_ADD_SCORES = insert(scores)
# Between two statements, a transaction must not seem idle for long.
_SCORES_AT_ONCE = 5000


@dataclass(frozen=True)
class NewRun:
    copy: StoredSource
    # The copy's last blocks, encoded, which are stored along with the run.
    unsaved: Mapping[int, bytes]
    options: Options
    # Each labeler's newest offer that fits, the jobs of those that have labels, and why any
    # newer ones do not fit.
    chosen: Mapping[str, Submission]
    used: Mapping[str, int]
    misfits: Mapping[Submission, str]
    # Encoded.
    counts: bytes
    # As `score_slice` gives them.
    scores: dict[str, Any]


@dataclass(frozen=True)
class Change:
    # What the change was worked out from.
    snapshot: ProjectSnapshot
    event_id: str | None = None
    state: Literal["done", "waiting"] = "done"
    note: str | None = None
    submissions: Sequence[Submission] = ()
    # The job was split, so its offers are stored already, as pending.
    was_split: bool = False
    run: NewRun | None = None
    completion: Completion | None = None
    # When an agent that wrote into the source was heard of.
    written_at: float = 0


class Removed(NamedTuple):
    # None if the project is not completed.
    run_id: int | None


def superseded(by: int) -> str:
    return f"It was superseded by the newer event of job {by}."


class Changes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def commit(self, claim: Claim, change: Change, seconds: Seconds) -> bool:
        """False, and nothing is written, if the project has changed since its standing was read."""
        began = time.perf_counter()
        with self._database.transaction() as connection:
            revision = fence.lock_project(connection, claim.project_id)
            fence.hold(connection, claim)
            if revision != change.snapshot.revision:
                return False
            _keep_labels(connection, claim, change)
            run_id = _apply(connection, claim.project_id, claim.job_id, change)
            if change.state == "waiting":
                transitions.release(connection, claim.job_id, state="waiting")
            else:
                ending = {"run_id": run_id, "note": change.note, "kind": None, "error": None}
                transitions.finish(connection, claim.job_id, "done", **ending)
            storing = seconds.get("store", 0) + time.perf_counter() - began
            transitions.end_attempt(
                connection, claim.job_id, change.state, {**seconds, "store": storing}
            )
        return True

    def remove(self, project_id: str, labeler: str, change: Change) -> Removed | None:
        """Forget a labeler's predictions, and store the run that was made without them."""
        theirs = (predictions.c.project_id == project_id) & (predictions.c.labeler == labeler)
        with self._database.transaction() as connection:
            if fence.lock_project(connection, project_id) != change.snapshot.revision:
                return None
            for job_id, name in _waiting(connection, project_id):
                if name == labeler:
                    note = "Its predictions were removed."
                    transitions.finish(connection, job_id, "discarded", note=note)
                    transitions.drop_work(connection, job_id)
            # The rest stay for the earlier runs that were made with them.
            remembered = update(predictions).where(theirs, predictions.c.state == "remembered")
            connection.execute(remembered.values(state="removed"))
            return Removed(_apply(connection, project_id, None, change))


def _keep_labels(connection: Connection, claim: Claim, change: Change) -> None:
    if change.run and change.run.copy.job_id == claim.job_id:
        add_blocks(connection, claim.job_id, change.run.unsaved)
    else:
        connection.execute(delete(blocks).where(blocks.c.job_id == claim.job_id))
    if change.was_split:
        own = predictions.c.job_id == claim.job_id
        kept = predictions.c.labeler.in_([submission.labeler for submission in change.submissions])
        connection.execute(delete(predictions).where(own, ~kept))
        connection.execute(update(predictions).where(own).values(state="remembered"))
        connection.execute(delete(block_counts).where(block_counts.c.job_id == claim.job_id))
    else:
        add_submissions(connection, claim.project_id, change.submissions, "remembered")


def _apply(
    connection: Connection, project_id: str, job_id: int | None, change: Change
) -> int | None:
    columns: dict[str, Any] = {"written_at": max(change.written_at, change.snapshot.written_at)}
    if completion := change.completion:
        columns |= {
            "completed_at": completion.position.occurred_at,
            "completion_job_id": completion.position.job_id,
            "source": completion.source,
            "options": completion.options.model_dump_json(exclude_defaults=True),
        }
    run_id = None
    if run := change.run:
        name = run.copy.header.name or project_id
        run_id = _add_run(connection, project_id, name, job_id, run)
        columns |= {"run_id": run_id, "name": name}
        announce(
            connection,
            EvaluationCompleted,
            event_id=change.event_id,
            project_id=project_id,
            job_id=job_id,
            run_id=run_id,
            scores=run.scores["scores"],
        )
        if change.snapshot.completion is None and change.snapshot.submissions:
            _end_waiting(connection, project_id, run, run_id)
    revise(connection, project_id, **columns)
    return run_id


def _add_run(
    connection: Connection, project_id: str, name: str, job_id: int | None, run: NewRun
) -> int:
    run_id: int = connection.execute(
        _ADD_RUN,
        {
            "project_id": project_id,
            "project_name": name,
            "job_id": job_id,
            "created_at": datetime.now(UTC),
            "options": run.options.model_dump_json(exclude_defaults=True),
            "headline": run.scores["scores"],
            "predictions": run.used,
            "blocks_job_id": run.copy.job_id,
            "block_count": run.copy.blocks,
            "has_text": run.copy.has_text,
            "header": run.copy.header.model_dump_json(exclude_defaults=True),
            "counts": run.counts,
        },
    ).scalar_one()
    rows = [{"run_id": run_id} | row for row in _score_rows(run.scores)]
    for first in range(0, len(rows), _SCORES_AT_ONCE):
        connection.execute(_ADD_SCORES, rows[first : first + _SCORES_AT_ONCE])
    return run_id


def _score_rows(fields: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield {"scope": "overall", "id": None, "name": None} | fields["scores"]
    for key, scope in (("matrices", None), ("by_labeler", "labeler"), ("by_document", "document")):
        for entry in fields[key]:
            named = {"scope": scope or entry["kind"], "id": entry["id"], "name": entry["name"]}
            yield named | entry["scores"]


def _waiting(connection: Connection, project_id: str) -> list[tuple[int, str]]:
    query = select(jobs.c.id, jobs.c.labeler).where(
        jobs.c.project_id == project_id, jobs.c.state == "waiting"
    )
    return [(job_id, labeler) for job_id, labeler in connection.execute(query)]


def _end_waiting(connection: Connection, project_id: str, run: NewRun, run_id: int) -> None:
    """The first run settles the agents that finished before it."""
    misfits = {submission.position.job_id: why for submission, why in run.misfits.items()}
    for job_id, labeler in _waiting(connection, project_id):
        if job_id in misfits:
            why = f"The predictions of {quote(labeler)}: {misfits[job_id]}"
            transitions.bury(connection, job_id, "bad_input", why)
        elif (newest := run.chosen[labeler].position.job_id) == job_id:
            transitions.finish(connection, job_id, "done", run_id=run_id)
        else:
            transitions.finish(connection, job_id, "done", note=superseded(newest))
