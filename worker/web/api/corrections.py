"""A project's corrections."""

from fastapi import APIRouter, Request, Response

from labelscore import limits
from labelscore.errors import InputError
from schemas.api import Listing
from schemas.corrections import Decisions, StoredCorrection, Withdrawal
from schemas.jobs import Job
from worker.web import correcting
from worker.web.api.responder import FILE_RESPONSES
from worker.web.dependencies import AppStore
from worker.web.downloads import DownloadFormat
from worker.web.paging import ApiPage
from worker.web.threads import loading_threads

router = APIRouter(prefix="/projects", tags=["corrections"])


@router.get("/{project_id:path}/corrections")
def list_corrections(store: AppStore, page: ApiPage, project_id: str) -> Listing[StoredCorrection]:
    """List a project's corrections in every state, newest first."""
    return page.load(store.corrections, project_id)


@router.get(
    "/{project_id:path}/corrections.{format}", response_class=Response, responses=FILE_RESPONSES
)
@loading_threads
def download_corrections(store: AppStore, project_id: str, format: DownloadFormat) -> Response:
    """Give the corrections that are applied, each with its old and new label and its time."""
    file = correcting.download(store, project_id, format)
    headers = {"Content-Disposition": file.content_disposition}
    return Response(file.content, media_type=file.media_type, headers=headers)


@router.post("/{project_id:path}/corrections", status_code=202, max_body_size=limits.EVENT_BYTES)
@loading_threads
def save_corrections(
    request: Request, response: Response, project_id: str, decisions: Decisions
) -> Job:
    """Save corrections, in one new run. Those in the body are checked at once, and a file later."""
    if bool(decisions.corrections) == bool(decisions.source):
        raise InputError('Give either a list of "corrections", or a file\'s address as "source".')
    if decisions.source:
        job = correcting.save_file(request, project_id, decisions.source)
    else:
        job = correcting.save_decisions(request, project_id, decisions.corrections)
    response.headers["Location"] = f"/api/jobs/{job.id}"
    return job


@router.post(
    "/{project_id:path}/withdraw-corrections", status_code=202, max_body_size=limits.EVENT_BYTES
)
def withdraw_corrections(
    request: Request, response: Response, project_id: str, withdrawal: Withdrawal
) -> Job:
    """Withdraw corrections, in one new run. Their items get the source's labels back."""
    numbers = None if withdrawal.numbers == "all" else withdrawal.numbers
    job = correcting.withdraw(request, project_id, numbers)
    response.headers["Location"] = f"/api/jobs/{job.id}"
    return job
