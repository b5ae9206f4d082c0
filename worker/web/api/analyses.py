"""What lies behind a run's scores, under the same filters."""

from typing import Annotated

from fastapi import APIRouter, Query

from labelscore.analysis.changes import changes_between
from labelscore.analysis.compare import compare
from labelscore.analysis.gate import check_gate, parse_thresholds
from labelscore.analysis.items import list_items
from labelscore.analysis.ranking import rank
from labelscore.analysis.span_errors import break_down
from labelscore.analysis.suspects import list_suspects
from labelscore.models.findings import (
    Changes,
    Gate,
    Items,
    PairedComparison,
    Ranking,
    SpanBreakdown,
    SpanError,
    Suspects,
)
from labelscore.models.metrics import Metric
from worker.web.api.parameters import Limit, Offset
from worker.web.dependencies import AppStore, ProjectEvaluation, QueryFilters

router = APIRouter(prefix="/projects/{project_id:path}", tags=["analyses"])


@router.get("/items")
def get_items(
    scored_run: ProjectEvaluation,
    filters: QueryFilters,
    truth: str | None = None,
    predicted: str | None = None,
    kind: SpanError | None = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Items:
    """With `truth` and `predicted`, that cell's; otherwise the errors. Blank is the empty class."""
    return list_items(
        scored_run, filters, truth=truth, predicted=predicted, kind=kind, offset=offset, limit=limit
    )


@router.get("/span-errors")
def get_span_errors(scored_run: ProjectEvaluation, filters: QueryFilters) -> SpanBreakdown | None:
    """Null where no label set is selected."""
    return break_down(scored_run, filters)


@router.get("/ranking")
def get_ranking(
    scored_run: ProjectEvaluation, filters: QueryFilters, metric: Metric = "f1"
) -> Ranking:
    return rank(scored_run, filters, metric=metric)


@router.get("/comparison")
def get_comparison(
    scored_run: ProjectEvaluation,
    filters: QueryFilters,
    a: str,
    b: str,
    metric: Metric = "f1",
    limit: Limit = 50,
    offset: Offset = 0,
) -> PairedComparison:
    return compare(scored_run, filters, a, b, metric=metric, offset=offset, limit=limit)


@router.get("/suspects")
def get_suspects(
    scored_run: ProjectEvaluation, filters: QueryFilters, limit: Limit = 50, offset: Offset = 0
) -> Suspects:
    return list_suspects(scored_run, filters, offset=offset, limit=limit)


@router.get("/gate")
def get_gate(
    scored_run: ProjectEvaluation,
    filters: QueryFilters,
    fail_under: Annotated[list[str], Query(description="Such as f1=0.85. Repeatable.")],
) -> Gate:
    return check_gate(scored_run.result(filters), parse_thresholds(fail_under))


@router.get("/changes")
def get_changes(
    store: AppStore, scored_run: ProjectEvaluation, filters: QueryFilters
) -> Changes | None:
    """Since the run before. Null for the earliest run that is kept."""
    before = store.runs.before(scored_run)
    return changes_between(before, scored_run, filters) if before else None
