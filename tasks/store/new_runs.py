"""Writing runs: for each its own row, its scores as plain rows, and its announcement."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, bindparam, func, insert, select

from labelscore.addresses import shown_address
from labelscore.errors import PredictionsError, quote, suggest
from labelscore.models.findings import Gate
from labelscore.models.options import Options
from labelscore.models.results import Named
from schemas.events import EvaluationCompleted, MainScore, Placing
from tasks.store.bulk import add_rows
from tasks.store.clock import as_datetime
from tasks.store.corrections import KeptCorrection, save_corrections
from tasks.store.labels import StoredSource, Submission
from tasks.store.outbox import announce
from tasks.store.snapshots import Assignment
from tasks.store.tables import (
    QUESTION_SCORE_COLUMNS,
    QUESTION_SECTIONS,
    class_scores,
    question_scores,
    runs,
    scores,
)

_BESIDE_SCORES = ("id", "name", "main_metric", "coverage", "shared", "gap", "versus_pool")
# The current run is never pruned and has the highest number, so no number is used twice.
_LAST_NUMBER = select(func.max(runs.c.number)).where(runs.c.project_id == bindparam("project"))
_ADD_RUN = insert(runs).values(number=func.coalesce(_LAST_NUMBER.scalar_subquery(), 0) + 1)
# With RETURNING, each group's INSERT would be a long new statement to parse and plan.
_NEWEST = (
    select(runs.c.project_id, func.max(runs.c.id), func.max(runs.c.number))
    .where(runs.c.project_id.in_(bindparam("projects", expanding=True)))
    .group_by(runs.c.project_id)
)


class Highlights(NamedTuple):
    """A run's main score, and its best labelers on the same labels."""

    main_score: MainScore
    ranked_by: str
    ranking: list[Placing]


@dataclass(frozen=True)
class NewRun:
    """A run that has been counted and scored, and is not stored yet."""

    source: StoredSource
    # The source's last blocks, encoded, which are stored along with the run.
    unsaved: Mapping[int, bytes]
    options: Options
    # Each labeler's newest submission that fits, and the reason why any newer ones do not.
    chosen: Mapping[str, Submission]
    misfits: Mapping[Submission, PredictionsError]
    encoded_counts: bytes
    # The unfiltered result's scores, as `ScoredRun.summary` gives them.
    summary: Mapping[str, Any]
    highlights: Highlights
    gate: Gate | None
    # Each labeler's name, by their id.
    labelers: Mapping[str, str]
    # What its sender should know about it, such as that it replaced all the earlier items.
    note: str | None = None
    # The corrections that it adds, and the stored ones that it changes.
    corrections: Sequence[KeptCorrection] = ()
    # What its job's own corrections and withdrawals did.
    corrections_note: str | None = None

    def why_absent(self, labeler: str) -> str | None:
        """Say so if the run has no labeler with this id or name, as when it was mistyped."""
        if labeler in self.labelers or labeler in self.labelers.values():
            return None
        return f"The source has no labeler with the id {quote(labeler)}. " + suggest(
            labeler, self.labelers
        )


class ProjectRun(NamedTuple):
    """A new run, with the project and the job that it belongs to."""

    project: Named
    run: NewRun
    # An operator's run has no job.
    job: Assignment | None


def predictions_used(chosen: Mapping[str, Submission]) -> dict[str, int]:
    """For each labeler whose submission has labels, the job that read them."""
    return {name: each.order.job_id for name, each in chosen.items() if each.has_labels}


def add_runs(connection: Connection, new: Sequence[ProjectRun]) -> dict[str, int]:
    """Store and announce runs of different, locked projects, and give their ids by project."""
    if not new:
        return {}
    connection.execute(_ADD_RUN, list(map(_run_row, new)))
    newest = connection.execute(_NEWEST, {"projects": [one.project.id for one in new]})
    added = {project_id: (run_id, number) for project_id, run_id, number in newest}
    plain_rows: dict[Table, list[Any]] = {scores: [], question_scores: [], class_scores: []}
    announcements = []
    for one in new:
        run_id, number = added[one.project.id]
        summary = one.run.summary
        plain_rows[scores] += _score_rows(run_id, summary)
        plain_rows[question_scores] += _question_rows(run_id, summary)
        plain_rows[class_scores] += [{**row, "run_id": run_id} for row in summary["class_scores"]]
        save_corrections(connection, one.project.id, one.run.corrections)
        announcements.append(_announced_fields(one) | {"run_id": run_id, "run_number": number})
    add_rows(connection, plain_rows)
    announce(connection, EvaluationCompleted, announcements)
    return {project_id: run_id for project_id, (run_id, _) in added.items()}


def _run_row(new: ProjectRun) -> dict[str, Any]:
    project, run, job = new
    now = datetime.now(UTC)
    # A date in the future is taken for a mistake.
    occurred_at = min(job.order.occurred_at, job.arrived_at) if job else now.timestamp()
    return {
        "project": project.id,
        "project_id": project.id,
        "project_name": project.name,
        "job_id": job.order.job_id if job else None,
        "created_at": now,
        "occurred_at": as_datetime(occurred_at),
        "options": _shown_options(run.options).model_dump_json(exclude_defaults=True),
        "headline": run.summary["scores"],
        "main_score": run.highlights.main_score.model_dump_json(),
        "gate": run.gate and run.gate.model_dump_json(),
        "predictions": predictions_used(run.chosen),
        "versions": {n: s.options.version for n, s in run.chosen.items() if s.options.version},
        "blocks_job_id": run.source.job_id,
        "block_count": run.source.blocks,
        "has_text": run.source.has_text,
        "header": run.source.header.model_dump_json(exclude_defaults=True),
        "counts": run.encoded_counts,
        "batches": run.source.batches,
    }


def _announced_fields(new: ProjectRun) -> dict[str, Any]:
    project, run, job = new
    return {
        "event_id": job.event.id if job else None,
        "project_id": project.id,
        "project_name": project.name,
        "job_id": job.order.job_id if job else None,
        "scores": run.summary["scores"],
        "labelers": len(run.summary["by_labeler"]),
        "gate": run.gate,
        "batch": job.event.options.batch if job else None,
        "note": run.note,
        **run.highlights._asdict(),
    }


def _shown_options(options: Options) -> Options:
    """Remove the credentials from a link in the options, which every reader of a run can see."""
    if options.truth is None:
        return options
    return options.model_copy(update={"truth": shown_address(options.truth)})


def _score_rows(run_id: int, summary: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    main_metric = {"main_metric": summary["main_metric"]}
    scoped = [
        ("overall", summary),
        *((matrix["kind"], matrix) for matrix in summary["matrices"]),
        *(("labeler", labeler | main_metric) for labeler in summary["by_labeler"]),
        *(("document", document) for document in summary["by_document"]),
    ]
    for scope, entry in scoped:
        yield {
            "run_id": run_id,
            "scope": scope,
            **{column: entry.get(column) for column in _BESIDE_SCORES},
            **entry["scores"],
        }


def _question_rows(run_id: int, summary: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    columns = ("total", "correct", *QUESTION_SCORE_COLUMNS)
    for section in QUESTION_SECTIONS:
        for question in summary[section]:
            named = {
                "run_id": run_id,
                "kind": section,
                "id": question["id"],
                "name": question["name"],
            }
            for entry in (question | {"id": None}, *question["by_labeler"]):
                whose = {"labeler": entry["id"], "coverage": entry.get("coverage")}
                yield named | whose | {name: entry["scores"].get(name) for name in columns}
