"""The projects that events have named."""

from collections.abc import Sequence
from datetime import UTC

from sqlalchemy import ColumnElement, Connection, bindparam, func, select, update

from labelscore.errors import quote, suggest
from labelscore.models.options import Options
from schemas.jobs import ProjectSummary, RunSummary
from tasks.store.clock import NOW, as_datetime
from tasks.store.database import AnyRow, Database, paged
from tasks.store.errors import NoResultError, NotFoundError
from tasks.store.jobs import IS_EVENT
from tasks.store.tables import jobs, projects, runs

RUN_COLUMNS = [runs.c.id.label("run_id"), *runs.c["job_id", "created_at", "options", "headline"]]

_SUGGESTED_FROM = 1000
_PROJECT = projects.c.id == bindparam("project")
_REVISE = update(projects).where(_PROJECT).values(revision=projects.c.revision + 1)
_TOUCH = _REVISE.values(updated_at=NOW)
_CURRENT_RUN = select(projects.c.run_id).where(_PROJECT)
# The completion that tells most about why a project has no result.
_COMPLETION = (
    select(jobs.c.state)
    .where(IS_EVENT, jobs.c.type == "project.completed")
    .where(jobs.c.state.in_(["running", "queued", "dead"]))
    .order_by(jobs.c.state.desc(), jobs.c.id.desc())
    .limit(1)
)
_SUMMARIES = select(
    *projects.c["id", "name", "updated_at"],
    _COMPLETION.where(jobs.c.project_id == projects.c.id, projects.c.run_id.is_(None))
    .scalar_subquery()
    .label("state"),
    *RUN_COLUMNS,
).outerjoin_from(projects, runs, runs.c.id == projects.c.run_id)


def revise(connection: Connection, project_id: str, **columns: object) -> None:
    """Make every job that is scoring the project look at it again before it commits."""
    connection.execute(_TOUCH if columns else _REVISE, {"project": project_id, **columns})


def run_of(row: AnyRow) -> RunSummary:
    created_at = row.created_at
    return RunSummary(
        id=row.run_id,
        job_id=row.job_id,
        # SQLite keeps no zone.
        created_at=created_at.replace(tzinfo=created_at.tzinfo or UTC).astimezone(UTC),
        options=Options.model_validate_json(row.options),
        scores=row.headline,
    )


class Projects:
    def __init__(self, database: Database) -> None:
        self._database = database
        new = database.upsert(projects).values(revision=0, updated_at=NOW)
        self._introduce = new.on_conflict_do_nothing()

    def introduce(self, connection: Connection, project_id: str) -> None:
        connection.execute(self._introduce, {"id": project_id, "name": project_id})

    def page(
        self, search: str = "", limit: int | None = None, offset: int = 0
    ) -> list[ProjectSummary]:
        """Those with `search` in their id or name, the last changed first."""
        query = _SUMMARIES.where(*_matching(search))
        query = query.order_by(projects.c.updated_at.desc(), projects.c.id)
        return [_summary_of(row) for row in self._database.rows(paged(query, limit, offset))]

    def count(self, search: str = "") -> int:
        query = select(func.count()).select_from(projects).where(*_matching(search))
        return int(self._database.value(query))

    def get(self, project_id: str) -> ProjectSummary:
        if (row := self._database.row(_SUMMARIES.where(_PROJECT), project=project_id)) is None:
            raise self._unknown(project_id)
        return _summary_of(row)

    def current_run(self, project_id: str) -> int:
        if (row := self._database.row(_CURRENT_RUN, project=project_id)) is None:
            raise self._unknown(project_id)
        if row.run_id is not None:
            return int(row.run_id)
        why = self._why_no_result(project_id)
        # Its run may have been stored while the reason was sought.
        if run_id := self._database.value(_CURRENT_RUN, project=project_id):
            return int(run_id)
        raise why

    def _unknown(self, project_id: str) -> NotFoundError:
        recent = select(projects.c.id).order_by(projects.c.updated_at.desc())
        known = [row.id for row in self._database.rows(recent.limit(_SUGGESTED_FROM))]
        return NotFoundError(
            f"Unknown project {quote(project_id)}: no event has named it, or it was deleted. "
            + (suggest(project_id, known) if known else "Send one with `labelscore notify`.")
        )

    def _why_no_result(self, project_id: str) -> NoResultError:
        query = _COMPLETION.add_columns(jobs.c.id, jobs.c.error)
        job = self._database.row(query.where(jobs.c.project_id == project_id))
        start = f"Project {quote(project_id)} has no result yet:"
        if job is None:
            return NoResultError(f"{start} it is waiting to be completed.", "waiting")
        error = f" {job.error}" if job.error else ""
        return NoResultError(f"{start} job {job.id} is {job.state}.{error}", job.state)


def _matching(search: str) -> Sequence[ColumnElement[bool]]:
    id_, name = (column.icontains(search.strip(), autoescape=True) for column in projects.c[:2])
    return [id_ | name] if search.strip() else []


def _summary_of(row: AnyRow) -> ProjectSummary:
    return ProjectSummary(
        id=row.id,
        name=row.name,
        state="done" if row.run_id else row.state or "waiting",
        updated_at=as_datetime(row.updated_at),
        run=run_of(row) if row.run_id else None,
    )
