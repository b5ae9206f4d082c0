"""A person or model across projects, from each project's current run."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any

from sqlalchemy import ColumnElement, Select, case, func, literal_column, select

from labelscore.errors import InputError, quote, suggest
from labelscore.models.metrics import main_metric
from labelscore.models.results import Named, Scores
from labelscore.report.wording import shown_metric
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.totals import cells_by_labeler
from schemas.events import MainScore
from schemas.jobs import (
    Confusion,
    LabelerHistory,
    LabelerInProject,
    LabelerOnQuestion,
    LabelerSummary,
)
from tasks.store.clock import as_datetime
from tasks.store.database import AnyRow, Database, paged
from tasks.store.errors import NotFoundError
from tasks.store.runs import Runs
from tasks.store.tables import SCORE_COLUMNS, projects, question_scores, runs, scores

# Confusions need each run's counts, so only the latest projects are looked at.
_PROJECTS_LOADED = 20
_CONFUSIONS = 10
_SUGGESTED_FROM = 1000

# What is confused: the name of a question or label set, the true class and the chosen class.
_Mistake = tuple[str, str | None, str | None]

# It is no parameter, so that the database can tell that the index of labelers applies.
_IS_LABELER = scores.c.scope == literal_column("'labeler'")
# How many labelers each current run has, and their counts together. The run's overall row has the
# same counts, but no index tells it from the rows of all the run's documents.
_peers = (
    select(
        scores.c.run_id,
        func.count().label("labelers"),
        func.sum(scores.c.total).label("total"),
        func.sum(scores.c.correct).label("correct"),
    )
    .where(scores.c.run_id.in_(select(projects.c.run_id)), _IS_LABELER)
    .group_by(scores.c.run_id)
    .subquery()
)
_CURRENT = projects.join(scores, (scores.c.run_id == projects.c.run_id) & _IS_LABELER)
_ROWS = _CURRENT.join(_peers, _peers.c.run_id == projects.c.run_id)
# During an upgrade, a worker of the earlier release may still complete a project.
_DATE = func.coalesce(projects.c.first_completed_at, projects.c.completed_at)
# The others' counts are the whole run's less the labeler's own.
_OTHERS_TOTAL = _peers.c.total - scores.c.total
_OTHERS_CORRECT = _peers.c.correct - scores.c.correct
# Rows of earlier releases may not name their main score, or lack it. The plain F1 then stands in.
_MAIN_SCORE = func.coalesce(
    case({name: scores.c[name] for name in SCORE_COLUMNS}, value=scores.c.main_metric),
    case((scores.c.main_metric.is_distinct_from("positive_f1"), scores.c.f1)),
)
# Only an estimate has an interval. The rows of its run count a review that is not like the rest.
_IS_UNEVEN = scores.c.run_id.in_(
    select(runs.c.id).where(
        runs.c.id.in_(select(projects.c.run_id)), runs.c.main_score.contains('"interval":[')
    )
)
_SHARES_NOTHING = (scores.c.shared == 0) & (scores.c.total > 0) & (_peers.c.labelers > 1)
_IS_UNKNOWN = scores.c.shared.is_(None) & (scores.c.total > 0) & (_peers.c.labelers > 1)


def _if_even(count: ColumnElement[Any]) -> ColumnElement[Any]:
    """Leave out the counts of an uneven review, which would misstate any mean."""
    return case((_IS_UNEVEN, 0), else_=count)


def _mean(value: ColumnElement[Any], weight: ColumnElement[Any]) -> ColumnElement[Any]:
    """Average a column over the rows that have it."""
    return func.sum(value * weight) / func.nullif(func.sum(weight).filter(value.is_not(None)), 0)


# The labeler's ratings and rows with several answers, which are not in `scores`.
_apart = (
    select(
        *question_scores.c["run_id", "labeler"], func.sum(question_scores.c.total).label("total")
    )
    .where(question_scores.c.run_id.in_(select(projects.c.run_id)))
    .group_by(*question_scores.c["run_id", "labeler"])
    .subquery()
)
_SUMMARIES = (
    select(
        scores.c.id,
        func.max(scores.c.name).label("name"),
        func.count().label("projects"),
        func.sum(scores.c.total + func.coalesce(_apart.c.total, 0)).label("labels"),
        func.sum(scores.c.total).label("total"),
        func.sum(scores.c.correct).label("correct"),
        func.sum(_if_even(scores.c.total)).label("even_total"),
        func.sum(_if_even(scores.c.correct)).label("even_correct"),
        func.sum(_if_even(_OTHERS_TOTAL)).label("others_total"),
        func.sum(_if_even(_OTHERS_CORRECT)).label("others_correct"),
        func.avg(scores.c.coverage).filter(scores.c.total > 0).label("coverage"),
        _mean(_MAIN_SCORE, _if_even(scores.c.total)).label("main_score"),
        _mean(scores.c.gap, scores.c.shared).label("gap"),
        func.sum(scores.c.shared).label("shared"),
        func.count().filter(_SHARES_NOTHING).label("unshared_runs"),
        func.count().filter(_IS_UNKNOWN).label("unknown_runs"),
        func.count().filter(_IS_UNEVEN).label("uneven_reviews"),
        func.max(_DATE).label("last_at"),
    )
    .select_from(_ROWS)
    .outerjoin(_apart, (_apart.c.run_id == scores.c.run_id) & (_apart.c.labeler == scores.c.id))
    .group_by(scores.c.id)
    .order_by(func.max(_DATE).desc(), scores.c.id)
)
_TREND = (
    select(
        projects.c.id.label("project_id"),
        projects.c.name.label("project_name"),
        *scores.c["run_id", "coverage", "total", "correct", *SCORE_COLUMNS],
        _DATE.label("date"),
        _OTHERS_TOTAL.label("others_total"),
        _OTHERS_CORRECT.label("others_correct"),
        *scores.c["main_metric", "shared", "gap", "versus_pool"],
        _peers.c.labelers,
        _IS_UNEVEN.label("uneven_review"),
    )
    .select_from(_ROWS)
    .order_by(_DATE, projects.c.id)
)
# The API's `metric` for each kind of question. For several answers it is not the main score.
_LISTED_METRICS = {"multi_answer": "f1", "ratings": "mae"}
_own, _pooled = question_scores, question_scores.alias("pooled")
_QUESTIONS = (
    select(
        _own,
        *(
            _pooled.c[metric].label(f"overall_{metric}")
            for metric in (*_LISTED_METRICS.values(), "positive_f1")
        ),
    )
    .select_from(_CURRENT)
    .join(_own, (_own.c.run_id == scores.c.run_id) & (_own.c.labeler == scores.c.id))
    .join(_pooled, (_pooled.c.run_id == _own.c.run_id) & (_pooled.c.id == _own.c.id))
    .where(_pooled.c.labeler.is_(None))
    .order_by(_own.c.kind, _own.c.id)
)


class Labelers:
    """Reads labelers' scores across projects. Equal ids are taken to be the same labeler."""

    def __init__(self, database: Database, runs: Runs) -> None:
        self._database = database
        self._runs = runs

    def page(
        self, search: str = "", limit: int | None = None, offset: int = 0
    ) -> list[LabelerSummary]:
        """The labelers with `search` in their id or name, the most recently scored first."""
        rows = self._database.rows(paged(_matching(search), limit, offset))
        return [_summary_of(row) for row in rows]

    def count(self, search: str = "") -> int:
        """Count the labelers with `search` in their id or name."""
        query = select(func.count()).select_from(_matching(search).subquery())
        return int(self._database.value(query))

    def coverages(self, run_ids: Sequence[int]) -> dict[int, dict[str, float]]:
        """Read the coverage of each labeler who had any item, in each of these runs."""
        query = select(*scores.c["run_id", "id", "coverage"]).where(
            scores.c.run_id.in_(run_ids), _IS_LABELER, scores.c.coverage > 0
        )
        found: dict[int, dict[str, float]] = {run_id: {} for run_id in run_ids}
        for row in self._database.rows(query):
            found[row.run_id][row.id] = row.coverage
        return found

    def get(self, labeler_id: str) -> LabelerHistory:
        """A labeler's scores in each project beside the others', and their usual confusions."""
        is_theirs = scores.c.id == labeler_id
        if (row := self._database.row(_SUMMARIES.where(is_theirs))) is None:
            known = [labeler.id for labeler in self.page(limit=_SUGGESTED_FROM)]
            raise NotFoundError(
                f"No project has the labeler {quote(labeler_id)}. {suggest(labeler_id, known)}"
            )
        questions = defaultdict(list)
        for question in self._database.rows(_QUESTIONS.where(is_theirs)):
            questions[question.run_id].append(_question_of(question))
        points = self._database.rows(_TREND.where(is_theirs))
        trend = [_point_of(point, questions[point.run_id]) for point in points]
        latest = slice(-_PROJECTS_LOADED, None)
        confusions = self._confusions(labeler_id, trend[latest])
        summary = dict(_summary_of(row))
        if row.unknown_runs:
            trend[latest] = [self._from_counts(labeler_id, point) for point in trend[latest]]
            summary["gap"] = _mean_gap(trend)
        return LabelerHistory(**summary, trend=trend, confusions=confusions)

    def _from_counts(self, labeler_id: str, point: LabelerInProject) -> LabelerInProject:
        """Compare on the shared items in a run that an earlier release stored without that."""
        if point.shared is None:
            with suppress(InputError):
                everyone = self._runs.load(point.project.id, point.run_id).summary()["by_labeler"]
                for own in (one for one in everyone if one["id"] == labeler_id):
                    found = {name: own[name] for name in ("shared", "gap", "versus_pool")}
                    found["comparable"] = _is_comparable(
                        own["shared"], point.scores, point.labelers
                    )
                    return point.model_copy(update=found)
        return point

    def _confusions(self, labeler_id: str, trend: Sequence[LabelerInProject]) -> list[Confusion]:
        """List the commonest confusions, by the number of projects and then by their count."""
        counts: Counter[_Mistake] = Counter()
        found_in: defaultdict[_Mistake, set[int]] = defaultdict(set)
        for point in trend:
            # The project may have been deleted since.
            with suppress(InputError):
                scored_run = self._runs.load(point.project.id, point.run_id)
                for mistake, count in _mistakes(scored_run, labeler_id):
                    counts[mistake] += count
                    found_in[mistake].add(point.run_id)
        order = sorted(counts, key=lambda key: (-len(found_in[key]), -counts[key], str(key)))
        return [
            Confusion(
                matrix=key[0],
                truth=key[1],
                predicted=key[2],
                count=counts[key],
                projects=len(found_in[key]),
            )
            for key in order[:_CONFUSIONS]
        ]


def _mistakes(scored_run: ScoredRun, labeler_id: str) -> Iterator[tuple[_Mistake, int]]:
    """Count a labeler's confusions in a run. A whole result would also score every document."""
    counts = scored_run.counts
    versions = counts.version_labeler == scored_run.selector.labelers.require(labeler_id)
    for target, matrix in zip(scored_run.targets, counts.matrices, strict=True):
        if target.in_headline:
            cells = cells_by_labeler(target, counts, matrix, versions)
            details = target.details(matrix.found, cells.pooled())
            names = {class_["id"]: class_["name"] for class_ in details["classes"]}
            for cell in details["cells"]:
                if cell.truth != cell.predicted:
                    yield (target.name, names[cell.truth], names[cell.predicted]), cell.count


def _matching(search: str) -> Select[*tuple[Any, ...]]:
    if not (text := search.strip()):
        return _SUMMARIES
    id_, name = (column.icontains(text, autoescape=True) for column in scores.c["id", "name"])
    return _SUMMARIES.where(id_ | name)


def _share(part: int, whole: int) -> float | None:
    return int(part) / int(whole) if whole else None


def _is_comparable(shared: int | None, own: Scores, labelers: int) -> bool:
    return not (shared == 0 and own.total > 0 and labelers > 1)


def _mean_gap(trend: Sequence[LabelerInProject]) -> float | None:
    known = [(point.gap, point.shared) for point in trend if point.gap is not None and point.shared]
    return fmean([gap for gap, _ in known], [shared for _, shared in known]) if known else None


def _summary_of(row: AnyRow) -> LabelerSummary:
    return LabelerSummary(
        id=row.id,
        name=row.name,
        projects=row.projects,
        labels=row.labels,
        total=row.total,
        correct=row.correct,
        accuracy=_share(row.even_correct, row.even_total),
        others_accuracy=_share(row.others_correct, row.others_total),
        coverage=row.coverage,
        main_score=row.main_score,
        uneven_reviews=row.uneven_reviews,
        shared=None if row.unknown_runs else row.shared or 0,
        gap=None if row.unknown_runs else row.gap,
        comparable=not row.unshared_runs,
        last_at=as_datetime(row.last_at),
    )


def _question_of(row: AnyRow) -> LabelerOnQuestion:
    # Several answers have a positive class only if it was named.
    main = main_metric(row.kind, positive=row.overall_positive_f1 is not None)
    metric = _LISTED_METRICS[row.kind]
    return LabelerOnQuestion(
        question=row.name,
        metric=metric,
        value=getattr(row, metric),
        total=row.total,
        overall=getattr(row, f"overall_{metric}"),
        main_score=MainScore(metric=main, value=getattr(row, main), total=row.total),
    )


def _point_of(row: AnyRow, questions: list[LabelerOnQuestion]) -> LabelerInProject:
    own = Scores.model_validate(row, from_attributes=True)
    metric = row.main_metric or "f1"
    # A run from before the supported F1 existed has only the plain one.
    is_missing = metric == "supported_f1" and own.supported_f1 is None
    metric = "f1" if is_missing else shown_metric(metric, [own])
    value = None if row.uneven_review else getattr(own, metric)
    return LabelerInProject(
        project=Named(id=row.project_id, name=row.project_name),
        run_id=row.run_id,
        occurred_at=as_datetime(row.date),
        scores=own,
        main_score=MainScore(metric=metric, value=value, total=own.total),
        uneven_review=row.uneven_review,
        coverage=row.coverage,
        others_accuracy=_share(row.others_correct, row.others_total),
        shared=row.shared,
        gap=row.gap,
        versus_pool=row.versus_pool or "unclear",
        comparable=_is_comparable(row.shared, own, row.labelers),
        labelers=row.labelers,
        questions=questions,
    )
