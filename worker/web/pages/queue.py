"""The queue's pages and actions."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from schemas.jobs import JobState
from tasks.store.errors import JobStateError, NotFoundError
from worker.web import actions
from worker.web.dependencies import AppStore
from worker.web.pages.paging import Page, PageNumber
from worker.web.pages.responses import address_of, follow_job, respond

router = APIRouter()

_DELIVERIES_SHOWN = 20


@router.get("/queue")
def jobs(
    request: Request,
    store: AppStore,
    state: JobState | None = None,
    page: PageNumber = 1,
    retried: int | None = None,
) -> HTMLResponse:
    """`retried` is the answer to "Retry all"."""
    shown = Page(page)
    return respond(
        request,
        "queue.html",
        here=address_of(request, "/queue").but(retried=None),
        state=state,
        retried=retried,
        counts=store.jobs.status().jobs,
        page=shown,
        jobs=store.jobs.page(state, limit=shown.size, offset=shown.offset),
        deliveries=store.deliveries.failed(_DELIVERIES_SHOWN),
        failed_deliveries=store.deliveries.count_failed(),
    )


@router.get("/queue/{job_id}")
def job(request: Request, store: AppStore, job_id: int) -> HTMLResponse:
    return respond(request, "job.html", job=store.jobs.get(job_id))


@router.post("/queue/retry-dead")
def retry_dead(request: Request) -> RedirectResponse:
    return RedirectResponse(f"/queue?retried={len(actions.retry_dead(request))}", 303)


@router.post("/queue/{job_id}/retry")
def retry(request: Request, store: AppStore, job_id: int) -> RedirectResponse:
    # The job may be done by the time of a second click, and that is what the click was for.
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
    """Answer the question that a job asked after so many attempts, and wait for its scores."""
    job = actions.retry(request, job_id, choice, attempts)
    assert job.project_id is not None
    return follow_job(job.project_id, job.id)


@router.get("/queue/{job_id}/discard")
def confirm_discard(request: Request, store: AppStore, job_id: int) -> HTMLResponse:
    """Name the job and its project first, since a click in a list can miss its row."""
    return respond(request, "discard.html", job=store.jobs.summary(job_id))


@router.post("/queue/{job_id}/discard")
def discard(store: AppStore, job_id: int) -> RedirectResponse:
    store.admin.discard(job_id)
    return RedirectResponse(f"/queue/{job_id}", 303)


@router.post("/deliveries/{delivery_id}/retry")
def retry_delivery(store: AppStore, delivery_id: int) -> RedirectResponse:
    # One that has arrived meanwhile is gone.
    with suppress(NotFoundError):
        store.deliveries.retry(delivery_id)
    return RedirectResponse("/queue#deliveries", 303)


@router.post("/deliveries/{delivery_id}/discard")
def discard_delivery(store: AppStore, delivery_id: int) -> RedirectResponse:
    with suppress(NotFoundError):
        store.deliveries.discard(delivery_id)
    return RedirectResponse("/queue#deliveries", 303)
