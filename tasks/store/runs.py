"""Reading stored runs. A run never changes, and its id is never used again."""

from functools import cache, lru_cache

from sqlalchemy import bindparam, func, select

from labelscore.errors import quote
from labelscore.labels.block import Block
from labelscore.models.header import Header
from labelscore.models.results import Named, Run
from labelscore.scoring.counts import Counts
from labelscore.scoring.scored_run import ScoredRun, Scorer
from schemas.jobs import RunSummary
from tasks.store import codec
from tasks.store.database import LARGEST_ID, Database, paged
from tasks.store.errors import NotFoundError
from tasks.store.labels import Labels
from tasks.store.projects import RUN_COLUMNS, Projects, run_of
from tasks.store.tables import runs
from tasks.store.text import without_outline

_CACHED_RUNS = 8

_OF_PROJECT = runs.c.project_id == bindparam("project")
_EXISTS = select(runs.c.id).where(_OF_PROJECT, runs.c.id == bindparam("run"))
_RUN = select(runs.c.id.label("run_id"), runs).where(runs.c.id == bindparam("run"))


class Runs:
    def __init__(self, database: Database, projects: Projects, labels: Labels) -> None:
        self._database = database
        self._projects = projects
        self._labels = labels
        self._evaluation = lru_cache(_CACHED_RUNS)(self._read)

    def load(self, project_id: str, run_id: int | None = None) -> ScoredRun:
        """The project's current run, or an earlier one."""
        if run_id is None:
            return self._evaluation(self._projects.current_run(project_id))
        if 0 < run_id <= LARGEST_ID and self._database.row(_EXISTS, project=project_id, run=run_id):
            return self._evaluation(run_id)
        current = self._projects.current_run(project_id)
        raise NotFoundError(
            f"Project {quote(project_id)} has no run {run_id}. Its current run is {current}."
        )

    def page(self, project_id: str, limit: int | None = None, offset: int = 0) -> list[RunSummary]:
        """Newest first."""
        query = paged(
            select(*RUN_COLUMNS).where(_OF_PROJECT).order_by(runs.c.id.desc()), limit, offset
        )
        rows = self._database.rows(query, project=project_id)
        if not rows:
            # An unknown project is an error, and not an empty list.
            self._projects.get(project_id)
        return [run_of(row) for row in rows]

    def count(self, project_id: str) -> int:
        query = select(func.count()).select_from(runs).where(_OF_PROJECT)
        return int(self._database.value(query, project=project_id))

    def before(self, scored_run: ScoredRun) -> ScoredRun | None:
        """The run before a stored one, unless that is the earliest kept."""
        query = select(func.max(runs.c.id)).where(_OF_PROJECT, runs.c.id < scored_run.run.id)
        run_id = self._database.value(query, project=scored_run.project.id)
        return None if run_id is None else self._evaluation(run_id)

    def _read(self, run_id: int) -> ScoredRun:
        if (row := self._database.row(_RUN, run=run_id)) is None:
            raise NotFoundError(f"Run {run_id} has just been deleted.")
        summary, header = run_of(row), Header.model_validate_json(row.header)
        used, blocks_job_id, has_text = row.predictions, row.blocks_job_id, row.has_text

        @cache
        def scorer() -> Scorer:
            predictions = [self._labels.predictions(*used_) for used_ in sorted(used.items())]
            return Scorer(header, summary.options, predictions)

        def load_block(index: int) -> Block:
            block = scorer().join(self._labels.block(blocks_job_id, index))
            return block if has_text else without_outline(block, trim=summary.options.trim)

        return ScoredRun(
            project=Named(id=row.project_id, name=row.project_name),
            run=Run(id=run_id, created_at=summary.created_at, options=summary.options),
            header=header,
            counts=codec.decode(row.counts, Counts),
            load_block=load_block,
        )
