"""Jobs, projects and the queue's status, for a terminal."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import TypeVar

from pydantic_core import to_json
from rich.console import RenderableType
from rich.table import Column
from rich.text import Text

from labelscore.errors import printable
from labelscore.report.text.console import numbers, styled, table
from labelscore.report.wording import counted, percent
from schemas.jobs import (
    Attempt,
    BatchSummary,
    Job,
    JobDetail,
    ProjectSummary,
    QueueStatus,
    RunSummary,
)
from tasks.store.upkeep import Deleted
from worker.terminal.console import show
from worker.terminal.output import write_output
from worker.terminal.questions import choice_lines

Lines = list[RenderableType]
T = TypeVar("T")

_STYLES = {
    "done": "green",
    "dead": "red",
    "waiting": "yellow",
    "stalled": "yellow",
    "reopened": "yellow",
    "discarded": "dim",
}
_SCORE_WIDTH = 18
_UNITS = (("d", 86400), ("h", 3600), ("min", 60))
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){4}[0-9a-f]{8}")
_NO_WORKER = "No worker is running. Start one with `labelscore up` or `labelscore worker`."


def print_as(value: T, format_: str, describe: Callable[[T], Lines]) -> None:
    """Print a value as JSON, or as `describe` lays it out."""
    if format_ == "json":
        write_output(to_json(value, indent=2) + b"\n")
    else:
        show(*describe(value))


def job_list(jobs: list[Job]) -> Lines:
    if not jobs:
        return ["No jobs."]
    rows = table(numbers("Job"), _whole("State"), "Project", "Event", numbers("Age"), "Details")
    for job in jobs:
        event, age = _shortened(job.event_id or ""), _since(job.created_at)
        rows.add_row(str(job.id), _state(job), job.project_id, event, age, _details(job))
    if any(job.state == "dead" and job.choices for job in jobs):
        return [rows, "", "`labelscore jobs show JOB` lists the choices of a question."]
    return [rows]


def job_detail(job: JobDetail) -> Lines:
    event = job.event if isinstance(job.event, str) else json.dumps(job.event, ensure_ascii=False)
    facts = {
        "Project": job.project_id,
        "Part of job": job.parent_id,
        "Accepted": _time(job.created_at),
        "Due": job.due_at and _time(job.due_at),
        "Ended": job.finished_at and _time(job.finished_at),
        "Run": job.run_id,
        "Note": job.note,
        "Error": f"({job.kind}) {job.error}" if job.error and not job.choices else None,
        "Event": event,
    }
    lines: Lines = [Text.assemble(styled(f"Job {job.id}: ", "bold"), _state(job)), _facts(facts)]
    if job.choices:
        lines += ["", printable(f"Question: {job.error}"), *choice_lines(job.id, job.choices)]
    if job.history:
        lines += ["", _history(job.history)]
    if job.parts:
        rows = table(numbers("Part's job"), _whole("State"), numbers("Attempts"), "Error")
        for part in job.parts:
            rows.add_row(str(part.id), _state(part), str(part.attempts), part.error)
        lines += ["", rows]
    return lines


def retried(jobs: list[Job], *, idle: bool, bad_events: int = 0) -> Lines:
    """What `jobs retry` did, and what still stands in the way."""
    queued = [job for job in jobs if job.state == "queued"]
    lines: Lines = [f"Queued {_ids(queued)} again."] if queued else []
    lines += [f"Job {job.id} is {job.state} already." for job in jobs if job.state != "queued"]
    if not jobs:
        lines.append("No dead job can be retried.")
    if bad_events:
        lines.append(
            f"Left {counted(bad_events, 'job')} dead, since the event itself was refused: "
            "send a corrected one."
        )
    return [*lines, _NO_WORKER] if queued and idle else lines


def discarded(jobs: list[Job]) -> Lines:
    return [f"Discarded {_ids(jobs)}."]


def status(now: QueueStatus) -> Lines:
    redis = now.redis_error or (
        f"{counted(now.events_in_redis or 0, 'event')} not yet taken in, "
        f"{counted(now.tasks_in_redis or 0, 'task message')}"
    )
    oldest = f"; the oldest, job {now.oldest_due_job}, for {_length(now.oldest_due_seconds or 0)}"
    facts = {
        "Redis": redis,
        "Jobs": ", ".join(f"{count:,} {state}" for state, count in now.jobs.items()),
        "Due now": f"{now.due:,}{oldest if now.oldest_due_job else ''}",
    }
    rows = table("Worker", numbers("Concurrency"), numbers("Up for"), numbers("Last heard"))
    for worker in now.workers:
        heard = f"{_since(worker.seen_at)} ago"
        rows.add_row(worker.name, str(worker.concurrency), _since(worker.started_at), heard)
    return [_facts(facts), "", rows if now.workers else _NO_WORKER]


def project_list(projects: list[ProjectSummary]) -> Lines:
    if not projects:
        return ["No projects."]
    # An estimate is long, with its interval, so it wraps and leaves room for the names.
    main_score = Column("Main score", justify="right", max_width=_SCORE_WIDTH)
    figures = numbers("Run"), main_score, numbers("Accuracy"), numbers("Changed")
    rows = table("Project", "Name", "Status", *figures)
    for project in projects:
        run = project.run
        scored = _figures(run) if run else [""] * 3
        state = styled(project.status.title, _STYLES.get(project.status.state, ""))
        if run and run.gate and not run.gate.passed:
            state.append(", gate failed", "red")
        changed = f"{_since(project.updated_at)} ago"
        rows.add_row(project.id, project.name, state, *scored, changed)
    return [rows]


def batch_list(batches: list[BatchSummary]) -> Lines:
    if not batches:
        return ["No batches. A completion with --batch NAME adds one."]
    rows = table(
        "Batch", *map(numbers, ("Items", "Sent again later", "Job", "Sent")), "Predictions"
    )
    for batch in batches:
        figures = (f"{batch.items:,}", f"{batch.repeated:,}", str(batch.job_id))
        sent = f"{_since(batch.occurred_at)} ago"
        rows.add_row(batch.name, *figures, sent, ", ".join(batch.predictions))
    return [rows]


def _figures(run: RunSummary) -> list[str]:
    has_accuracy = run.main_score.question is None and not run.main_score.interval
    accuracy = percent(run.scores.accuracy) if has_accuracy else ""
    return [str(run.id), run.main_score.text, accuracy]


def amounts(deleted: Deleted) -> str:
    return f"{counted(deleted.runs, 'run')} and {counted(deleted.jobs, 'job')}"


def left_by_deletion(shared_uploads: int, *, is_purged: bool) -> Lines:
    """What is not gone yet after a project's deletion, and when it will be."""
    lines: Lines = []
    if shared_uploads:
        lines.append(
            f"Kept {counted(shared_uploads, 'upload')} that another project names, or that was "
            "sent again for one. An upload that no project names is deleted within a day."
        )
    if not is_purged:
        lines.append(
            "Something is still reading the database, so its log may hold copies of the data. "
            "A worker, or the next `labelscore prune`, empties it."
        )
    return lines


def _facts(facts: Mapping[str, object]) -> RenderableType:
    grid = table(_whole(""), "")
    grid.show_header = False
    for name, fact in facts.items():
        if fact is not None:
            grid.add_row(styled(name, "bold"), printable(str(fact)))
    return grid


def _history(attempts: list[Attempt]) -> RenderableType:
    rows = table(numbers("Attempt"), "Worker", "Started", numbers("Took"), "Outcome")
    for attempt in attempts:
        took = (attempt.finished_at or datetime.now(UTC)) - attempt.started_at
        stages = ", ".join(f"{name} {_length(spent)}" for name, spent in attempt.seconds.items())
        outcome = "\n".join(filter(None, [attempt.outcome or "running", attempt.error, stages]))
        started, length = _time(attempt.started_at), _length(took.total_seconds())
        part = f" of part {attempt.part_job_id}" if attempt.part_job_id else ""
        rows.add_row(f"{attempt.number}{part}", attempt.worker, started, length, outcome)
    return rows


def _state(job: Job) -> Text:
    progress = "" if job.progress is None else f" {job.progress:.0%}"
    if job.stalled:
        return styled(f"{job.state}{progress}, no worker", _STYLES["stalled"])
    return styled(job.state + progress, _STYLES.get(job.state, ""))


def _details(job: Job) -> str:
    facts = [
        job.labeler and f"agent {job.labeler}",
        job.run_id and f"run {job.run_id}",
        job.attempts > 1 and counted(job.attempts, "attempt"),
        f"question: {job.error}" if job.choices else job.note or job.error,
    ]
    return "; ".join(str(fact) for fact in facts if fact)


def _shortened(event_id: str) -> str:
    """A whole UUID would leave little room for why a job is dead. `jobs show` has all of it."""
    return f"{event_id[:8]}..." if _UUID.fullmatch(event_id) else event_id


def _ids(jobs: list[Job]) -> str:
    return f"job {jobs[0].id}" if len(jobs) == 1 else counted(len(jobs), "job")


def _whole(header: str) -> Column:
    return Column(header, no_wrap=True)


def _time(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S} UTC"


def _since(time: datetime) -> str:
    return _length(max(1, (datetime.now(UTC) - time).total_seconds() // 1))


def _length(seconds: float) -> str:
    for unit, size in _UNITS:
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"
