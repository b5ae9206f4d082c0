"""The analyses whose routes are not made from the catalog, since their names or shapes differ."""

from fastapi import APIRouter, Response

from labelscore.analysis.changes import changes_between
from labelscore.analysis.mistakes.items import list_items
from labelscore.analysis.mistakes.span_errors import break_down
from labelscore.models.findings import (
    Changes,
    Items,
    SpanBreakdown,
    SpanError,
)
from worker.web.api.responder import Respond
from worker.web.computations import from_labels
from worker.web.dependencies import (
    AppStore,
    QueryFilters,
    RunWithVersions,
    StoredRun,
)
from worker.web.paging import PAGE_SIZE, Limit, Offset
from worker.web.threads import loading_threads

router = APIRouter(prefix="/projects/{project_id:path}", tags=["analyses"])


@router.get("/items", response_model=Items)
async def get_items(
    respond: Respond,
    scored_run: RunWithVersions,
    filters: QueryFilters,
    truth: str | None = None,
    predicted: str | None = None,
    kind: SpanError | None = None,
    limit: Limit = PAGE_SIZE,
    offset: Offset = 0,
) -> Response:
    """List the errors, or with `truth` and `predicted` one cell. A blank is the empty class."""
    return await respond.json(
        from_labels(
            list_items,
            scored_run,
            filters,
            truth=truth,
            predicted=predicted,
            kind=kind,
            offset=offset,
            limit=limit,
        )
    )


@router.get("/span-errors", response_model=SpanBreakdown | None)
async def get_span_errors(
    respond: Respond, scored_run: RunWithVersions, filters: QueryFilters
) -> Response:
    """Count the span errors by kind. The answer is null where no label set is selected."""
    return await respond.json(from_labels(break_down, scored_run, filters))


@router.get("/changes", response_model=Changes | None)
async def get_changes(
    respond: Respond, store: AppStore, scored_run: StoredRun, filters: QueryFilters
) -> Response | None:
    """Say what changed since the run before. The answer is null for the earliest run kept."""
    if before := await loading_threads(store.runs.before)(scored_run):
        return await respond.json(from_labels(changes_between, before, scored_run, filters))
    return None
