"""Events, and the jobs that they become."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from schemas.api import Listing
from schemas.jobs import Job, JobDetail, JobState, QueueStatus
from worker.monitoring.status import queue_status
from worker.web import actions
from worker.web.dependencies import AppStore, RawBody
from worker.web.paging import ApiPage
from worker.web.threads import intake_threads

router = APIRouter(tags=["jobs"])

# The body is read as bytes, as it is from Redis, so OpenAPI must be told of it.
_EVENT = {
    "required": True,
    "content": {
        "application/json": {
            "schema": {"type": "object", "required": ["type", "project_id"]},
            "example": {"type": "project.completed", "project_id": "p1", "source": "p1.zip"},
        }
    },
}


@router.post("/events", status_code=202, openapi_extra={"requestBody": _EVENT})
@intake_threads
def post_event(request: Request, response: Response, body: RawBody) -> Job:
    """Take an event, and answer once its job is committed. An id seen before gives the same job."""
    job = actions.submit(request, body)
    response.headers["Location"] = f"/api/jobs/{job.id}"
    return job


@router.get("/jobs")
def list_jobs(
    store: AppStore, page: ApiPage, state: JobState | None = None, project_id: str | None = None
) -> Listing[Job]:
    """List the jobs, newest first."""
    return page.load(store.jobs, state, project_id)


@router.get("/jobs/{job_id}")
def get_job(store: AppStore, job_id: int) -> JobDetail:
    """Give a job with its event and its attempts."""
    return store.jobs.get(job_id)


@router.post("/jobs/retry")
def retry_dead_jobs(request: Request, project_id: str | None = None) -> list[Job]:
    """Queue all dead jobs again, or those of one project."""
    return actions.retry_dead(request, project_id)


@router.post("/jobs/{job_id}/retry")
def retry_job(
    request: Request,
    job_id: int,
    choice: Annotated[
        int | None, Query(description="Answers the job's question with this choice, from 1.")
    ] = None,
    attempts: Annotated[
        int | None, Query(description="The job's `attempts` when its question was read.")
    ] = None,
) -> Job:
    """Queue a dead job again. The options of a `choice` join those of its event."""
    return actions.retry(request, job_id, choice, attempts)


@router.post("/jobs/{job_id}/discard")
def discard_job(store: AppStore, job_id: int) -> Job:
    """Give a job up."""
    return store.admin.discard(job_id)


@router.get("/status")
def get_status(request: Request, store: AppStore) -> QueueStatus:
    """Give the events in Redis, the jobs by state, the oldest due job and the live workers."""
    return queue_status(request.app.state.settings, store)
