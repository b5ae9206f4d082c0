"""The projects that events have named."""

from collections.abc import Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, bindparam, func, select, update

from labelscore.errors import quote, suggest
from labelscore.models.findings import Gate
from labelscore.models.options import Options
from schemas.events import MainScore
from schemas.jobs import ProjectSummary, RunSummary
from tasks.store.bulk import execute_for_each
from tasks.store.clock import NOW, as_datetime, in_utc
from tasks.store.database import AnyRow, Database, paged
from tasks.store.errors import NoResultError, NotFoundError
from tasks.store.jobs import IS_EVENT
from tasks.store.status import IS_REOPENED, status_of, unsettled_jobs
from tasks.store.tables import jobs, projects, runs

RUN_COLUMNS = [
    runs.c.id.label("run_id"),
    *runs.c["job_id", "created_at", "options", "headline"],
    *runs.c["number", "occurred_at", "gate", "versions", "main_score"],
]

_SUGGESTED_FROM = 1000
# A statement can have only so many parameters.
_AT_ONCE = 1000
_ORDER = projects.c.updated_at.desc(), projects.c.id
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
    IS_REOPENED.label("reopened"),
    *RUN_COLUMNS,
).outerjoin_from(projects, runs, runs.c.id == projects.c.run_id)


def raise_revision(connection: Connection, project_id: str) -> None:
    """Raise the project's revision, so that any job that is scoring it must look again."""
    connection.execute(_REVISE, {"project": project_id})


def update_projects(connection: Connection, columns: Mapping[str, Mapping[str, object]]) -> None:
    """Set columns of several projects, given by each one's id, and raise their revisions."""
    rows = ({"project": project_id, **own} for project_id, own in columns.items())
    execute_for_each(connection, _TOUCH, rows)


def run_of(row: AnyRow) -> RunSummary:
    """The run in a row of `RUN_COLUMNS`."""
    if row.main_score:
        main_score = MainScore.model_validate_json(row.main_score)
    else:
        main_score = MainScore(metric="f1", value=row.headline["f1"], total=row.headline["total"])
    return RunSummary(
        id=row.run_id,
        job_id=row.job_id,
        number=row.number,
        created_at=in_utc(row.created_at),
        occurred_at=in_utc(row.occurred_at or row.created_at),
        options=Options.model_validate_json(row.options),
        scores=row.headline,
        main_score=main_score,
        gate=row.gate and Gate.model_validate_json(row.gate),
        versions=row.versions or {},
    )


class Projects:
    """Lists projects, and finds their current runs."""

    def __init__(self, database: Database) -> None:
        self._database = database
        new = database.upsert(projects).values(revision=0, updated_at=NOW)
        self._add_if_new = new.on_conflict_do_nothing()

    def add_new(self, connection: Connection, names: Mapping[str, str | None]) -> None:
        """Add those of these projects that are not known yet. One with no name goes by its id."""
        # In one order, two transactions that add the same projects cannot deadlock.
        rows = ({"id": id_, "name": names[id_] or id_} for id_ in sorted(names))
        execute_for_each(connection, self._add_if_new, rows)

    def page(
        self, search: str = "", limit: int | None = None, offset: int = 0
    ) -> list[ProjectSummary]:
        """The projects with `search` in their id or name, the last changed first."""
        query = select(projects.c.id).where(*_matching(search)).order_by(*_ORDER)
        ids = [row.id for row in self._database.rows(paged(query, limit, offset))]
        batches = (ids[first : first + _AT_ONCE] for first in range(0, len(ids), _AT_ONCE))
        return [summary for batch in batches for summary in self._summaries(batch)]

    def count(self, search: str = "") -> int:
        """Count the projects with `search` in their id or name."""
        query = select(func.count()).select_from(projects).where(*_matching(search))
        return int(self._database.value(query))

    def get(self, project_id: str) -> ProjectSummary:
        """One project. An unknown id is a NotFoundError that suggests the nearest."""
        if not (found := self._summaries([project_id])):
            raise self._unknown(project_id)
        return found[0]

    def current_run(self, project_id: str) -> int:
        """The id of the project's current run. With none, a NoResultError says why."""
        if run_id := self._database.value(_CURRENT_RUN, project=project_id):
            return int(run_id)
        project = self.get(project_id)
        # Its run may have been stored in the meantime.
        if project.run:
            return project.run.id
        why = f"Project {quote(project_id)} has no result yet. {project.status.message}"
        raise NoResultError(why, project.state, project.status)

    def _summaries(self, ids: Sequence[str]) -> list[ProjectSummary]:
        # The jobs are read first. If one ends meanwhile, new scores are said to be pending for a
        # moment, whereas the other order could pass old scores off as current.
        unsettled = unsettled_jobs(self._database, ids)
        rows = self._database.rows(_SUMMARIES.where(projects.c.id.in_(ids)).order_by(*_ORDER))
        return [_summary_of(row, unsettled[row.id]) for row in rows]

    def _unknown(self, project_id: str) -> NotFoundError:
        recent = select(projects.c.id).order_by(projects.c.updated_at.desc())
        known = [row.id for row in self._database.rows(recent.limit(_SUGGESTED_FROM))]
        return NotFoundError(
            f"Unknown project {quote(project_id)}: no event has named it, or it was deleted. "
            + (suggest(project_id, known) if known else "There are no projects yet.")
        )


def _matching(search: str) -> Sequence[ColumnElement[bool]]:
    id_, name = (column.icontains(search.strip(), autoescape=True) for column in projects.c[:2])
    return [id_ | name] if search.strip() else []


def _summary_of(row: AnyRow, unsettled: Sequence[AnyRow]) -> ProjectSummary:
    return ProjectSummary(
        id=row.id,
        name=row.name,
        state="done" if row.run_id else row.state or "waiting",
        updated_at=as_datetime(row.updated_at),
        run=run_of(row) if row.run_id else None,
        status=status_of(unsettled, has_scores=row.run_id is not None, reopened=bool(row.reopened)),
    )
