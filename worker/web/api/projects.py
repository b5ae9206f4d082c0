"""Projects, their runs and their scores."""

from fastapi import APIRouter, Response

from labelscore.analysis.intervals import with_intervals
from labelscore.models.results import Result
from schemas.api import Deletion, Listing, Removal
from schemas.jobs import ProjectSummary, RunSummary
from tasks.jobs import removal
from worker.web.api.parameters import Limit, Offset
from worker.web.dependencies import AppStore, ProjectEvaluation, QueryFilters
from worker.web.downloads import DownloadFormat, download

# An id may hold slashes, so every route ends in a word of its own: that shows where the id ends.
router = APIRouter(prefix="/projects", tags=["projects"])


@router.get("")
def list_projects(
    store: AppStore, search: str = "", limit: Limit = 50, offset: Offset = 0
) -> Listing[ProjectSummary]:
    """The last changed first."""
    projects = store.projects.page(search, limit, offset)
    return Listing(total=store.projects.count(search), offset=offset, items=projects)


@router.get("/{project_id:path}/runs")
def list_runs(
    store: AppStore, project_id: str, limit: Limit = 50, offset: Offset = 0
) -> Listing[RunSummary]:
    """Newest first."""
    runs = store.runs.page(project_id, limit, offset)
    return Listing(total=store.runs.count(project_id), offset=offset, items=runs)


@router.get("/{project_id:path}/metrics", response_model=Result)
def get_metrics(
    scored_run: ProjectEvaluation, filters: QueryFilters, intervals: bool = False
) -> Result | Response:
    if intervals:
        return with_intervals(scored_run, filters)
    return Response(scored_run.result_json(filters), media_type="application/json")


@router.get("/{project_id:path}/download", response_class=Response)
def download_metrics(
    scored_run: ProjectEvaluation,
    filters: QueryFilters,
    format: DownloadFormat = "json",
    intervals: bool = False,
) -> Response:
    result = with_intervals(scored_run, filters) if intervals else scored_run.result(filters)
    file = download(format, result)
    headers = {"Content-Disposition": f'attachment; filename="{file.file_name}"'}
    return Response(file.content, headers=headers, media_type=file.media_type)


@router.post("/{project_id:path}/remove-predictions")
def remove_predictions(store: AppStore, project_id: str, labeler: str) -> Removal:
    """Forget a labeler's predictions, and score the project again without them."""
    return Removal(run_id=removal.remove_predictions(store, project_id, labeler))


@router.post("/{project_id:path}/delete")
def delete_project(store: AppStore, project_id: str) -> Deletion:
    """Delete its labels, predictions, runs and jobs. It cannot be undone."""
    return Deletion(**store.upkeep.delete_project(project_id)._asdict())
