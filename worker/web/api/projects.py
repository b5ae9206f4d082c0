"""Projects, their runs and their scores."""

from fastapi import APIRouter, Request, Response

from labelscore import limits
from labelscore.analysis.definition import ITEMS_IN_A_FILE
from labelscore.analysis.overview import scores_in_json
from labelscore.analysis.review.unreviewed import is_uneven
from labelscore.models.remarks import ResultWithFindings
from schemas.api import ChangedOptions, Deletion, Listing, Removal
from schemas.jobs import BatchSummary, Job, ModelVersion, ProjectStatus, ProjectSummary, RunSummary
from tasks.jobs import removal
from worker.queue import deletion
from worker.web import actions
from worker.web.api.responder import FILE_RESPONSES, Respond
from worker.web.computations import from_counts, from_labels
from worker.web.dependencies import AppStore, QueryFilters, RunWithVersions, SliceFields, StoredRun
from worker.web.downloads import DownloadFormat, download_scores
from worker.web.paging import ApiPage
from worker.web.run_history import download_runs
from worker.web.threads import loading_threads

# An id may hold slashes, so every route ends in a word of its own: that shows where the id ends.
router = APIRouter(prefix="/projects", tags=["projects"])


@router.get("")
def list_projects(store: AppStore, page: ApiPage, search: str = "") -> Listing[ProjectSummary]:
    """List the projects, the last changed first."""
    return page.load(store.projects, search)


@router.get("/{project_id:path}/status")
def get_project_status(store: AppStore, project_id: str) -> ProjectStatus:
    """Say whether a project's scores are current, and if not, why."""
    return store.projects.get(project_id).status


@router.get("/{project_id:path}/runs")
def list_runs(store: AppStore, page: ApiPage, project_id: str) -> Listing[RunSummary]:
    """List a project's runs, newest first."""
    return page.load(store.runs, project_id)


@router.get("/{project_id:path}/runs.{format}", response_class=Response, responses=FILE_RESPONSES)
async def download_run_history(
    respond: Respond,
    store: AppStore,
    scored_run: StoredRun,
    filters: QueryFilters,
    format: DownloadFormat,
) -> Response:
    """Give a project's runs as a file, with what changed in one run under the filters."""
    runs = await loading_threads(store.runs.page)(scored_run.project.id, ITEMS_IN_A_FILE)
    before = await loading_threads(store.runs.before)(scored_run)
    return await respond.file(from_labels(download_runs, scored_run, before, filters, runs, format))


@router.get("/{project_id:path}/metrics", response_model=ResultWithFindings)
async def get_metrics(
    respond: Respond,
    scored_run: RunWithVersions,
    filters: QueryFilters,
    by: SliceFields,
    intervals: bool = False,
) -> Response:
    """Give the scores and the confusion matrices, and any `estimates` that should lead them."""
    computed = from_labels if intervals or is_uneven(scored_run) else from_counts
    return await respond.json(
        computed(scores_in_json, scored_run, filters, by=by, intervals=intervals)
    )


@router.get("/{project_id:path}/download", response_class=Response, responses=FILE_RESPONSES)
async def download_metrics(
    respond: Respond,
    store: AppStore,
    scored_run: RunWithVersions,
    filters: QueryFilters,
    by: SliceFields,
    format: DownloadFormat = "json",
    intervals: bool = False,
) -> Response:
    """Give the scores as a file."""
    run = await loading_threads(store.runs.summary)(scored_run.project.id, scored_run.run.id)
    return await respond.file(
        from_labels(
            download_scores,
            scored_run,
            filters,
            format,
            by=by,
            intervals=intervals,
            stored_gate=run.gate,
        )
    )


@router.get("/{project_id:path}/versions")
def list_versions(
    store: AppStore, page: ApiPage, project_id: str, labeler: str | None = None
) -> Listing[ModelVersion]:
    """List the kept versions of a project's models, newest first. An `id` can be compared."""
    versions = store.versions.page(project_id, labeler)
    return Listing(total=len(versions), offset=page.offset, items=[*page.of(versions)])


@router.get("/{project_id:path}/batches")
def list_batches(store: AppStore, page: ApiPage, project_id: str) -> Listing[BatchSummary]:
    """List the batches that a project has now, in order."""
    batches = store.snapshots.batches(project_id)
    return Listing(total=len(batches), offset=page.offset, items=[*page.of(batches)])


@router.post("/{project_id:path}/rescore", status_code=202, max_body_size=limits.EVENT_BYTES)
def rescore_project(
    request: Request, response: Response, project_id: str, options: ChangedOptions
) -> Job:
    """Score the stored labels again. The options in the body are laid over the project's own."""
    job = actions.rescore(request, project_id, options.model_dump(exclude_unset=True))
    response.headers["Location"] = f"/api/jobs/{job.id}"
    return job


@router.post("/{project_id:path}/remove-predictions")
def remove_predictions(store: AppStore, project_id: str, labeler: str) -> Removal:
    """Forget a labeler's predictions, and score the project again without them."""
    return Removal(run_id=removal.remove_predictions(store, project_id, labeler))


@router.post("/{project_id:path}/remove-batch")
def remove_batch(store: AppStore, project_id: str, batch: str) -> Removal:
    """Take a batch out of a project, and score the rest again."""
    return Removal(run_id=removal.remove_batch(store, project_id, batch))


@router.post("/{project_id:path}/delete")
def delete_project(request: Request, store: AppStore, project_id: str) -> Deletion:
    """Delete a project's labels, predictions, runs and jobs. It cannot be undone."""
    deleted = deletion.delete_project(request.app.state.settings, store, project_id)
    return Deletion(**deleted._asdict())
