"""Changes to the queue, for the API, the page and the webhooks. Each wakes a worker."""

from collections.abc import Mapping
from typing import Any

from fastapi import Request
from pydantic_core import to_json

from schemas.events import parse_event
from schemas.jobs import Job
from tasks.store.errors import JobStateError, NotFoundError
from tasks.store.store import Store
from worker.queue import producer


def submit(request: Request, body: bytes) -> Job:
    """Commit an event as a job. An invalid one raises, since its sender is waiting to be told."""
    parse_event(body)
    store: Store = request.app.state.store
    accepted = producer.submit(request.app.state.settings, store, body)
    try:
        job = store.jobs.summary(accepted.job_id)
    except NotFoundError:
        raise JobStateError(
            "This event was handled before, and its job has been deleted since. To score again, "
            "send an event with a new id."
        ) from None
    if job.kind == "bad_event":
        raise JobStateError(job.error or "The event was refused.")
    return job


def rescore(request: Request, project_id: str, options: Mapping[str, Any]) -> Job:
    """Score a stored project again, with these options laid over its own."""
    store: Store = request.app.state.store
    # This raises for a project that is unknown or has no result, which an event would create.
    store.projects.current_run(project_id)
    event = {"type": "rescore.requested", "project_id": project_id, "options": options}
    return submit(request, to_json(event))


def retry(
    request: Request, job_id: int, choice: int | None = None, attempts: int | None = None
) -> Job:
    """Queue a dead job again, with an answer to its question if `choice` is given."""
    store: Store = request.app.state.store
    job = store.admin.retry(job_id, choice, attempts)
    producer.wake_workers(request.app.state.settings)
    return job


def retry_dead(request: Request, project_id: str | None = None) -> list[Job]:
    """Queue all dead jobs again, or those of one project."""
    store: Store = request.app.state.store
    jobs = store.admin.retry_dead(project_id)
    if jobs:
        producer.wake_workers(request.app.state.settings)
    return jobs
