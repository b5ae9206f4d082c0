"""Reading stored runs. A run never changes, and its id is never used again."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial

from sqlalchemy import Executable, bindparam, func, select

from labelscore.errors import quote
from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import AnyPredictions, Predictions, as_whole
from labelscore.models.header import Header
from labelscore.models.results import Named, Run
from labelscore.scoring.counts import Counts
from labelscore.scoring.history import History, Version
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.scorer import Scorer
from schemas.jobs import RunSummary
from tasks.store import codec
from tasks.store.database import LARGEST_ID, AnyRow, Database, paged
from tasks.store.errors import NotFoundError
from tasks.store.labels import Labels, StoredSource, placed_in
from tasks.store.large_tables import table_scorer
from tasks.store.projects import RUN_COLUMNS, Projects, run_of
from tasks.store.tables import runs
from tasks.store.text import predictions_without_text, without_outline
from tasks.store.versions import Versions, named_versions

_CACHED_RUNS = 8

_OF_PROJECT = runs.c.project_id == bindparam("project")
_EXISTS = select(runs.c.id).where(_OF_PROJECT, runs.c.id == bindparam("run"))
_SUMMARY = select(*RUN_COLUMNS).where(runs.c.id == bindparam("run"))
_RUN = select(runs.c.id.label("run_id"), runs).where(runs.c.id == bindparam("run"))


class Runs:
    """Lists and loads runs. The last few that were loaded are kept in memory."""

    def __init__(
        self, database: Database, projects: Projects, labels: Labels, versions: Versions
    ) -> None:
        self._database = database
        self._projects = projects
        self._labels = labels
        self._versions = versions
        self._loaded = lru_cache(_CACHED_RUNS)(self._read)

    def load(
        self, project_id: str, run_id: int | None = None, labelers: Iterable[str] = ()
    ) -> ScoredRun:
        """The project's current run, or an earlier one.

        Those of `labelers` that name a model's version, as MODEL@VERSION or MODEL@previous, are
        scored against the run's ground truth as further labelers. Other names are ignored.
        """
        run_id = self._find(project_id, run_id)
        scored_run = self._loaded(run_id, ())
        own = {*scored_run.counts.labelers, *scored_run.counts.labelers.values()}
        versions = named_versions(scored_run, set(labelers) - own)
        return self._loaded(run_id, tuple(sorted(versions.items()))) if versions else scored_run

    def summary(self, project_id: str, run_id: int | None = None) -> RunSummary:
        """The number, date, gate and headline scores of the current run, or of an earlier one."""
        return run_of(self._row(_SUMMARY, self._find(project_id, run_id)))

    def page(self, project_id: str, limit: int | None = None, offset: int = 0) -> list[RunSummary]:
        """The project's runs, newest first."""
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
        return None if run_id is None else self._loaded(run_id, ())

    def _find(self, project_id: str, run_id: int | None) -> int:
        if run_id is None:
            return self._projects.current_run(project_id)
        if 0 < run_id <= LARGEST_ID and self._database.row(_EXISTS, project=project_id, run=run_id):
            return run_id
        current = self._projects.current_run(project_id)
        raise NotFoundError(
            f"Project {quote(project_id)} has no run {run_id}. Its current run is {current}."
        )

    def _row(self, query: Executable, run_id: int) -> AnyRow:
        if (row := self._database.row(query, run=run_id)) is None:
            raise NotFoundError(f"Run {run_id} has just been deleted.")
        return row

    def _read(self, run_id: int, versions: Sequence[tuple[str, Version]]) -> ScoredRun:
        row = self._row(_RUN, run_id)
        summary, header = run_of(row), Header.model_validate_json(row.header)
        source = StoredSource(row.blocks_job_id, header, row.block_count, row.has_text, row.batches)
        used = sorted(row.predictions.items())
        options, counts = summary.options, codec.decode(row.counts, Counts)
        # An earlier version is read under the options that it came with.
        earlier = {id_: version.options for id_, version in versions}
        reading = counts.reading.with_agents(earlier)

        def predictions() -> list[AnyPredictions]:
            loaded = [self._labels.predictions(labeler, job_id) for labeler, job_id in used]
            for id_, version in versions:
                block = as_whole(self._labels.predictions(version.labeler, version.job_id)).block
                loaded.append(Predictions(id_, block))
            return loaded if source.has_text else list(map(predictions_without_text, loaded))

        @cache
        def scorer() -> Scorer:
            own, blocks = reading.own_options(), partial(self._labels.blocks, source)
            placed = placed_in(blocks, predictions(), options, own)
            return Scorer(header, options, placed, reading=reading)

        def load_pieces() -> Iterator[Block]:
            first, own = partial(self._labels.block, source, 0), reading.own_options()
            table = table_scorer(self._labels, source, first, predictions(), options, own, reading)
            assert table is not None
            return table.read_pieces(counts)

        def load_block(index: int) -> Block:
            block = scorer().join(self._labels.block(source, index))
            return block if source.has_text else without_outline(block, trim=options.trims)

        def with_versions(more: Sequence[Version]) -> ScoredRun:
            return self._read(run_id, [*(dict(versions) | {one.id: one for one in more}).items()])

        kept = partial(self._versions.kept, row.project_id, row.predictions)
        stored_test = partial(self._labels.stored_test, row.project_id)
        if versions:
            # The run's own warnings stay. Counted again, they would hold a model once a version.
            warnings = counts.warnings
            counts = scorer().merge(list(map(scorer().count, self._labels.blocks(source))))
            counts.warnings = warnings
            counts.labelers.update({id_: version.title for id_, version in versions})
        return ScoredRun(
            project=Named(id=row.project_id, name=row.project_name),
            run=Run(
                id=run_id, number=summary.number, created_at=summary.created_at, options=options
            ),
            header=header,
            counts=counts,
            load_block=load_block,
            labels_id=None if source.batches else source.job_id,
            history=History(kept, with_versions, stored_test, source.models_by_batch),
            load_pieces=load_pieces if counts.in_pieces else None,
        )
