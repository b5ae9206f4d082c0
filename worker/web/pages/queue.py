"""The queue's pages and actions."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from schemas.jobs import JobState
from tasks.store.errors import JobStateError, NotFoundError
from worker.web import actions
from worker.web.dependencies import AppStore
from worker.web.pages.responses import address_of, follow_job, respond
from worker.web.paging import NumberedPage

router = APIRouter()

_DELIVERIES_SHOWN = 20


@router.get("/queue")
def jobs(
    request: Request,
    store: AppStore,
    page: NumberedPage,
    state: JobState | None = None,
    retried: int | None = None,
) -> HTMLResponse:
    """List the jobs and the failed deliveries. `retried` says how many "Retry all" queued."""
    return respond(
        request,
        "queue.html",
        here=address_of(request, "/queue").but(retried=None),
        state=state,
        retried=retried,
        counts=store.jobs.status().jobs,
        page=page,
        jobs=page.load(store.jobs, state),
        deliveries=store.deliveries.failed(_DELIVERIES_SHOWN),
        failed_deliveries=store.deliveries.count_failed(),
    )


@router.get("/queue/{job_id}")
def job(request: Request, store: AppStore, job_id: int) -> HTMLResponse:
    """Show a job with its attempts and its event."""
    return respond(request, "job.html", job=store.jobs.get(job_id))


@router.post("/queue/retry-dead")
def retry_dead(request: Request) -> RedirectResponse:
    """Queue all dead jobs again."""
    return RedirectResponse(f"/queue?retried={len(actions.retry_dead(request))}", 303)


@router.post("/queue/{job_id}/retry")
def retry(request: Request, store: AppStore, job_id: int) -> RedirectResponse:
    """Queue a job again. A second click, which may find it done already, is no error."""
    try:
        actions.retry(request, job_id)
    except JobStateError:
        if store.jobs.summary(job_id).state not in ("done", "waiting"):
            raise
    return RedirectResponse(f"/queue/{job_id}", 303)


@router.post("/queue/{job_id}/answer")
def answer(
    request: Request, job_id: int, choice: Annotated[int, Form()], attempts: Annotated[int, Form()]
) -> RedirectResponse:
    """Answer a job's question and wait for its scores. `attempts` says which question it was."""
    job = actions.retry(request, job_id, choice, attempts)
    assert job.project_id is not None
    return follow_job(job.project_id, job.id)


@router.get("/queue/{job_id}/discard")
def confirm_discard(request: Request, store: AppStore, job_id: int) -> HTMLResponse:
    """Ask before discarding a job, since a click in a list can land on the wrong row."""
    return respond(request, "discard.html", job=store.jobs.summary(job_id))


@router.post("/queue/{job_id}/discard")
def discard(store: AppStore, job_id: int) -> RedirectResponse:
    """Give a job up."""
    store.admin.discard(job_id)
    return RedirectResponse(f"/queue/{job_id}", 303)


@router.post("/deliveries/{delivery_id}/retry")
def retry_delivery(store: AppStore, delivery_id: int) -> RedirectResponse:
    """Try a delivery again now, unless it has arrived meanwhile."""
    with suppress(NotFoundError):
        store.deliveries.retry(delivery_id)
    return RedirectResponse("/queue#deliveries", 303)


@router.post("/deliveries/{delivery_id}/discard")
def discard_delivery(store: AppStore, delivery_id: int) -> RedirectResponse:
    """Give a delivery up."""
    with suppress(NotFoundError):
        store.deliveries.discard(delivery_id)
    return RedirectResponse("/queue#deliveries", 303)
