"""Projects, their runs and their scores."""

from fastapi import APIRouter, Response

from labelscore.analysis.intervals import with_intervals
from labelscore.models.results import Filters, Result
from labelscore.scoring.scored_run import ScoredRun
from schemas.api import Deletion, Listing, Removal
from schemas.jobs import ProjectSummary, RunSummary
from tasks.jobs import removal
from worker.web.api.answers import FILE_RESPONSES, Answer
from worker.web.api.parameters import DEFAULT_LIMIT, Limit, Offset
from worker.web.computations import from_counts, from_labels
from worker.web.dependencies import AppStore, QueryFilters, StoredRun
from worker.web.downloads import Download, DownloadFormat, download

# An id may hold slashes, so every route ends in a word of its own: that shows where the id ends.
router = APIRouter(prefix="/projects", tags=["projects"])


@router.get("")
def list_projects(
    store: AppStore, search: str = "", limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
) -> Listing[ProjectSummary]:
    """List the projects, the last changed first."""
    projects = store.projects.page(search, limit, offset)
    return Listing(total=store.projects.count(search), offset=offset, items=projects)


@router.get("/{project_id:path}/runs")
def list_runs(
    store: AppStore, project_id: str, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
) -> Listing[RunSummary]:
    """List a project's runs, newest first."""
    runs = store.runs.page(project_id, limit, offset)
    return Listing(total=store.runs.count(project_id), offset=offset, items=runs)


@router.get("/{project_id:path}/metrics", response_model=Result)
async def get_metrics(
    answer: Answer, scored_run: StoredRun, filters: QueryFilters, intervals: bool = False
) -> Response:
    """Give the scores and the confusion matrices."""
    if intervals:
        return await answer.json(from_labels(with_intervals, scored_run, filters))
    return await answer.json(from_counts(ScoredRun.result_json, scored_run, filters))


@router.get("/{project_id:path}/download", response_class=Response, responses=FILE_RESPONSES)
async def download_metrics(
    answer: Answer,
    scored_run: StoredRun,
    filters: QueryFilters,
    format: DownloadFormat = "json",
    intervals: bool = False,
) -> Response:
    """Give the scores as a file."""
    return await answer.file(from_labels(_scores_file, scored_run, filters, format, intervals))


def _scores_file(
    scored_run: ScoredRun, filters: Filters, format: DownloadFormat, intervals: bool
) -> Download:
    result = with_intervals(scored_run, filters) if intervals else scored_run.result(filters)
    return download(format, result)


@router.post("/{project_id:path}/remove-predictions")
def remove_predictions(store: AppStore, project_id: str, labeler: str) -> Removal:
    """Forget a labeler's predictions, and score the project again without them."""
    return Removal(run_id=removal.remove_predictions(store, project_id, labeler))


@router.post("/{project_id:path}/delete")
def delete_project(store: AppStore, project_id: str) -> Deletion:
    """Delete a project's labels, predictions, runs and jobs. It cannot be undone."""
    return Deletion(**store.upkeep.delete_project(project_id)._asdict())
